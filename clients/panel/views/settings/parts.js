// What the tabs of this view have in common.

import { h } from "../../ui/dom.js";

/** @typedef {import("../../ui/dom.js").Child} Child */

/** @param {string} title @param {Child} meaning @param {Child} actions @param {Child} [rest] */
export function card(title, meaning, actions, rest) {
  const words = h("div", null, h("h2", null, title), h("small", null, meaning));
  return h("section.card", { "aria-label": title }, words, actions && h(".row", null, actions), rest);
}

/** A row of a list. @param {string} name @param {Child} marks @param {Child} details @param {Child} actions */
export function entry(name, marks, details, actions) {
  const words = h(".entry-words", null, h(".row", null, h("strong", null, name), marks), details);
  return h(".entry", { role: "group", "aria-label": name }, words, h(".row", null, actions));
}

/** For a name, a path or a key, which a browser should leave as typed. @param {Record<string, any>} [props] */
export function literalInput(props) {
  return h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...props });
}
