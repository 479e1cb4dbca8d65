// Carrying what was typed over to a version that arrived meanwhile.

import { merged } from "../../ui/diff.js";
import { splitList } from "../../words.js";
import { fields, inWords } from "./fields.js";

/**
 * @param {any} base What the typing started from.
 * @param {Record<string, any>} typed
 * @param {any} latest
 * @returns {{typed: Record<string, any>, clashes: string[]}} With the labels of fields where the other change is lost.
 */
export function rebase(base, typed, latest) {
  const [carried, clashes] = [{ ...typed }, /** @type {string[]} */ ([])];
  for (const [name, field] of Object.entries(fields())) {
    const [old, theirs] = [base[name], latest[name]];
    if (!(name in typed) || inWords(field, old) === inWords(field, theirs)) continue;
    if (field.type === "list") {
      const mine = splitList(typed[name], old);
      const kept = theirs.filter((/** @type {string} */ item) => mine.includes(item) || !old.includes(item));
      carried[name] = [...new Set([...kept, ...mine.filter((item) => !old.includes(item))])].join(", ");
    } else if (String(theirs) !== String(typed[name])) {
      const both = name === "text" ? merged(old, typed[name], theirs) : undefined;
      if (both === undefined) clashes.push(field.label);
      else carried[name] = both;
    }
  }
  return { typed: carried, clashes };
}
