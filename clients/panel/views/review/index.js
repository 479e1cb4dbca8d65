// What a person may look over: drafts, possible conflicts, what was outdated and newly made memories.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { place } from "../../place.js";
import { remember } from "../../route.js";
import { chip, heading, select } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { Pager } from "../../ui/pager.js";
import { number } from "../../words.js";
import { conflicts, outdated } from "./conflicts.js";
import { draftStates, drafts } from "./drafts.js";
import { PAGE } from "./item.js";
import { listUnconfirmed, unconfirmed } from "./unconfirmed.js";

// Conflicts have no total, so they are counted only this far.
const MOST_COUNTED = 100;

/** @param {import("../../route.js").Route} route */
export function review({ query }) {
  const pager = new Pager("review", PAGE);
  /** @param {string} name @param {string} value */
  const choose = (name, value) => {
    query.set(name, value);
    remember(query);
    pager.offset = 0;
    return body.redraw();
  };
  const conflictCount = h("small");
  const redraw = () => body.redraw();
  /** @type {ReturnType<typeof live>} */
  const body = live(["draft.changed", "memory.changed"], async () => {
    const finding = call("conflict.list", { ...place(), limit: MOST_COUNTED });
    // It takes many searches, which the other lists do not wait for.
    finding.then(
      (found) => put(conflictCount, counted([...found.edited_twice, ...found.conflicts])),
      () => put(conflictCount),
    );
    const recent = await listUnconfirmed({ limit: 1 });
    const state = query.get("state") ?? "pending";
    const lists = [
      {
        name: "drafts",
        label: t("Drafts", "草稿"),
        advice: t(
          "Quotations count as they are; keeping one makes it a memory. A proposed change waits for you.",
          "引文本身已经生效，保留后会成为记忆。修改建议则要等你决定。",
        ),
        draw: () => drafts(state, pager, redraw),
      },
      {
        name: "conflicts",
        label: t("Possible conflicts", "疑似冲突"),
        count: conflictCount,
        advice: t(
          "These are alike but not equal, so one may be out of date.",
          "它们相似却不相同，其中一条可能已过时。",
        ),
        draw: async () => conflicts(await finding, pager, redraw),
      },
      {
        name: "outdated",
        label: t("Outdated", "已过时"),
        advice: t(
          "Something later replaced these, so agents are no longer told them.",
          "它们已被后来的说法取代，不再告诉智能体。",
        ),
        draw: async () => outdated((await finding).outdated, pager, redraw),
      },
      {
        name: "new",
        label: t("New memories", "新记忆"),
        count: h("small", null, number(recent.total)),
        advice: t(
          "These are in use already. Once you keep one, refinement asks before it merges or rewrites it.",
          "这些记忆已在使用。保留之后，凝练要合并或改写它时会先征求你的同意。",
        ),
        draw: () => unconfirmed(pager, redraw),
      },
    ];
    const shown = lists.find(({ name }) => name === query.get("list")) ?? lists[0];
    const content = await shown?.draw();
    const tabs = lists.map(({ name, label, count }) =>
      chip([label, count], name === shown?.name, () => choose("list", name), name),
    );
    const states =
      shown?.name === "drafts" &&
      select(t("Which drafts", "草稿状态"), draftStates(), state, (value) => choose("state", value));
    return [
      h(".row", { role: "group", "aria-label": t("Lists", "列表") }, tabs),
      h(".row.spread.review-advice", null, h("p.muted", null, shown?.advice), states),
      h(".review-list", null, content),
    ];
  });
  const lead = t("Decide what is worth remembering.", "决定哪些内容值得记住。");
  return [heading(t("Review", "待审"), lead), body];
}

/** @param {unknown[]} found */
function counted(found) {
  return found.length < MOST_COUNTED ? number(found.length) : `${MOST_COUNTED - 1}+`;
}
