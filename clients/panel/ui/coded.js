import { h } from "./dom.js";

/** One of the daemon's sentences, with what it puts in backticks shown as code. @param {string} text */
export function coded(text) {
  return h(
    "span",
    null,
    text.split(/`([^`]+)`/).map((part, position) => (position % 2 ? h("code", null, part) : part)),
  );
}
