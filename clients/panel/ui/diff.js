// What changed between two texts, word by word.

import { h } from "./dom.js";

const MOST_CELLS = 2_000_000;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @param {string} before @param {string} after */
export function diff(before, after) {
  /** @type {[string, string][]} */
  const runs = [];
  for (const [tag, word] of edits(words(before), words(after))) {
    const last = runs.at(-1);
    if (last?.[0] === tag) last[1] += word;
    else if (word) runs.push([tag, word]);
  }
  return h(
    "p.verbatim.diff",
    null,
    runs.map(([tag, text]) => h(tag, null, text)),
  );
}

/** Both changes to `base`, or undefined if they meet. @param {string} base @param {string} mine @param {string} theirs */
export function merged(base, mine, theirs) {
  // A text box has only one kind of line end.
  const [old = "", ...changed] = [base, mine, theirs].map((text) => text.replace(/\r\n?/g, "\n"));
  const all = changed.flatMap((text) => hunks(old, text)).sort((one, other) => one.start - other.start);
  let [result, last] = ["", { start: -1, end: -1, text: "" }];
  for (const hunk of all) {
    if (hunk.start === last.start && hunk.end === last.end && hunk.text === last.text) continue;
    if (hunk.start <= last.end) return undefined;
    result += old.slice(Math.max(last.end, 0), hunk.start) + hunk.text;
    last = hunk;
  }
  return result + old.slice(Math.max(last.end, 0));
}

/** The stretches of `before` that were replaced. @param {string} before @param {string} after */
function hunks(before, after) {
  /** @type {{start: number, end: number, text: string}[]} */
  const found = [];
  let at = 0;
  for (const [tag, word] of edits(words(before), words(after))) {
    if (tag !== "span" && word) {
      const last = found.at(-1);
      const hunk = last?.end === at ? last : { start: at, end: at, text: "" };
      if (hunk !== last) found.push(hunk);
      if (tag === "ins") hunk.text += word;
      else hunk.end += word.length;
    }
    if (tag !== "ins") at += word.length;
  }
  return found;
}

/** @param {string} text */
function words(text) {
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** By the longest common subsequence. @param {string[]} old @param {string[]} fresh @returns {Generator<[string, string]>} */
function* edits(old, fresh) {
  let [start, tail] = [0, ""];
  while (start < old.length && old[start] === fresh[start]) start++;
  yield ["span", old.splice(0, start).join("")];
  fresh.splice(0, start);
  while (old.length && old.at(-1) === fresh.at(-1)) {
    tail = old.pop() + tail;
    fresh.pop();
  }
  const width = fresh.length + 1;
  let [i, j] = [0, 0];
  if (old.length * width <= MOST_CELLS) {
    const table = new Uint16Array((old.length + 1) * width);
    const common = (/** @type {number} */ row, /** @type {number} */ column) =>
      table[row * width + column] ?? 0;
    for (let row = old.length - 1; row >= 0; row--) {
      for (let column = fresh.length - 1; column >= 0; column--) {
        table[row * width + column] =
          old[row] === fresh[column]
            ? common(row + 1, column + 1) + 1
            : Math.max(common(row + 1, column), common(row, column + 1));
      }
    }
    while (i < old.length && j < fresh.length) {
      if (old[i] === fresh[j]) {
        yield ["span", old[i++] ?? ""];
        j++;
      } else if (common(i + 1, j) >= common(i, j + 1)) yield ["del", old[i++] ?? ""];
      else yield ["ins", fresh[j++] ?? ""];
    }
  }
  yield ["del", old.slice(i).join("")];
  yield ["ins", fresh.slice(j).join("")];
  yield ["span", tail];
}
