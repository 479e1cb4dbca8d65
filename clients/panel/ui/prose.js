import { call } from "../daemon.js";
import { h } from "./dom.js";

/**
 * Markdown, as the daemon renders and cleans it. This is the one place where a string becomes markup.
 * @param {string} text
 * @returns {Promise<HTMLElement>}
 */
export async function prose(text) {
  const element = h(".prose");
  element.innerHTML = (await call("memory.render", { text })).html;
  return element;
}
