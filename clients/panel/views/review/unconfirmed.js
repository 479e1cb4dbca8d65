// Memories that agents and models wrote, and that no person has looked at yet.

import { apply } from "../../changes.js";
import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { place } from "../../place.js";
import { badge, button, empty } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { change } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { prose } from "../../ui/prose.js";
import { term } from "../../words.js";
import { details, editMemory, item, PAGE, provenance, verdict, wording, writer } from "./item.js";

/** @type {Map<string, HTMLElement>} By text, since every decision draws the whole page again. */
const renderings = new Map();

/** @param {{limit: number, offset?: number}} page @returns {Promise<{items: any[], total: number}>} */
export async function listUnconfirmed(page) {
  const filters = { sources: ["memories"], confirmed: false, every_session: true, tally: true };
  const { hits, tally } = await call("recall", { ...place(), ...filters, ...page });
  return { items: hits, total: tally.total };
}

/** @param {import("../../ui/pager.js").Pager} pager @param {() => unknown} redraw */
export async function unconfirmed(pager, redraw) {
  const { items, buttons } = await pager.load(listUnconfirmed, redraw);
  if (items.length === 0) {
    return empty(
      "check",
      t("Nothing new to look at", "没有待查看的新记忆"),
      t(
        "What agents and refinement write appears here until you keep, edit or drop it.",
        "智能体和凝练写下的记忆会列在这里，直到你保留、编辑或丢弃。",
      ),
    );
  }
  const all = t(`Keep these ${items.length}`, `保留这 ${items.length} 条`);
  const keepAll = button(all, () => change(() => keep(items.map(({ id }) => id))), { key: "keep-all" });
  return [
    ...(await Promise.all(items.map(memoryItem))),
    h(".row.spread", null, items.length > 1 && keepAll, buttons),
  ];
}

/** @param {{text: string}} memory */
async function rendered({ text }) {
  const element = renderings.get(text) ?? (await prose(text));
  if (renderings.size > 2 * PAGE) renderings.clear();
  renderings.set(text, element);
  return /** @type {HTMLElement} */ (element.cloneNode(true));
}

/** @param {string[]} ids */
function keep(ids) {
  return apply([["memory.update_many", { ids, confirmed: true }]], t("Kept", "已保留"));
}

/** @param {any} memory */
async function memoryItem(memory) {
  const { id } = memory;
  const drop = () => apply([["memory.forget", { id }]], t("Dropped into the archive.", "已丢弃并归档。"));
  return item(
    id,
    h(
      ".row",
      null,
      badge(term(memory.kind), "accent"),
      memory.pin && badge(term(memory.pin), "warm"),
      badge([icon("folder"), memory.group]),
      provenance(memory, writer(memory)),
      details(id),
    ),
    wording(memory, await rendered(memory)),
    h(
      ".row",
      null,
      verdict(t("Keep", "保留"), id, () => keep([id]), { look: "primary", icon: "check" }),
      verdict(t("Edit", "编辑"), id, () => editMemory(id), { icon: "edit" }),
      verdict(t("Drop", "丢弃"), id, drop, { icon: "close" }),
    ),
  );
}
