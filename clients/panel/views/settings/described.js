// Settings as `settings.describe` gives them.

import { t } from "../../language.js";

/** @typedef {{key: string, title: string, description: string, title_zh: string, description_zh: string}} Section */
/**
 * @typedef {Section & {value: any, default: any, schema: Record<string, any>, common: boolean,
 *   choices: Record<string, [string, string]>}} Setting
 */
/** @typedef {{provider: string, model: string, agent?: string, paused?: string}} Model */

/** @param {Section} described */
export function titleOf({ key, title, title_zh }) {
  return t(title, title_zh) || key;
}

/** @param {Section} described */
export function meaningOf({ description, description_zh }) {
  return t(description, description_zh || description);
}

/** @param {Setting} setting */
export function sectionOf({ key }) {
  return key.split(".").slice(0, -1).join(".");
}

/** Every word must be in its key or its texts, in either language. @param {Section[]} described @param {string} search */
export function matches(described, search) {
  const texts = described.flatMap((each) => [
    each.key,
    each.title,
    each.title_zh,
    each.description,
    each.description_zh,
  ]);
  const all = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
