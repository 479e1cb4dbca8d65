// Every change to a memory, newest first.

import { apply } from "../../changes.js";
import { t } from "../../language.js";
import { sentence } from "../../sentences.js";
import { button, card } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { change } from "../../ui/feedback.js";
import { minute, term } from "../../words.js";
import { differences } from "./fields.js";

/** @param {any} memory @param {any[]} revisions @param {Set<number>} opened */
export function history(memory, revisions, opened) {
  const rows = revisions.map((revision, index) => {
    const { action, at, origin } = revision;
    const body = h(".stack");
    // Compared only when opened, since a memory may have hundreds.
    const ontoggle = () => {
      if (row.open) put(body, comparison(memory, revision));
      opened[row.open ? "add" : "delete"](index);
    };
    const who = [term(origin.by), origin.agent, minute(at)].filter(Boolean).join(" · ");
    const summary = h("summary", { key: `revision:${index}` }, term(action), h("small", null, who));
    const row = h("details.revision", { open: opened.has(index), ontoggle }, summary, body);
    return row;
  });
  return rows.length > 0 && card(t("History", "历史"), h(".list", null, rows.toReversed()));
}

/** @param {any} memory @param {any} revision */
function comparison(memory, { before, after, origin }) {
  const restore = () =>
    change(() =>
      apply(
        [["memory.restore", { id: memory.id, version: after.version }]],
        t("That version is back", "已恢复此版本"),
      ),
    );
  return [
    origin.reason && h("p.muted", null, sentence(origin.reason)),
    before && after ? differences(before, after) : h("p.verbatim", null, (after ?? before).text),
    after &&
      after.version !== memory.version &&
      h(".row", null, button(t("Restore this version", "恢复此版本"), restore, { icon: "undo" })),
  ];
}
