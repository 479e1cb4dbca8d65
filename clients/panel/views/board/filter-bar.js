// The filters, which are also where tiles and groups are dropped.

import { memoryCount } from "../../changes.js";
import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { addTag, moveToScope } from "../../memories/actions.js";
import { askName } from "../../memories/moving.js";
import { button, chip, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { dropTarget } from "../../ui/drag.js";
import { icon } from "../../ui/icons.js";
import { KINDS, number, SCOPES, tagName, term, termed, zoneName } from "../../words.js";
import { shelf } from "./filters.js";
import { moveGroup } from "./groups.js";

/** @typedef {import("./filters.js").Filters} Filters */

const TYPING_MS = 150;
const TAGS_SHOWN = 14;

/** It is drawn once, so that nothing interrupts typing or an open list. @param {Filters} filters */
export function searchBar(filters) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && filters.set("q", input.value.trim()), TYPING_MS);
  };
  const label = t("Search memories", "搜索记忆");
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, oninput });
  const kind = select(
    t("Kind", "类型"),
    [["", t("Any kind", "所有类型")], ...termed([...KINDS, "episode"])],
    "",
    (value) => filters.set("kind", value),
  );
  /** @type {[string, string][]} */
  const groupings = [
    ["group", t("By group", "按记忆组")],
    ["tag", t("By tag", "按标签")],
    ["none", t("Ungrouped", "不分组")],
  ];
  const by = select(t("Grouping", "分组方式"), groupings, filters.grouping, (value) =>
    filters.set("by", value),
  );
  const date = h("input", {
    type: "date",
    min: "1000-01-01",
    max: "8999-12-31",
    onchange: () => date.validity.valid && filters.set("as_of", date.value),
  });
  const asOf = h("label.row", null, h("span.muted", null, t("As of", "回看至")), date);
  const follow = () => {
    if (document.activeElement !== date) date.value = filters.get("as_of");
    if (document.activeElement !== input) input.value = filters.get("q");
    kind.value = filters.get("kind");
    input.disabled = date.disabled = kind.disabled = filters.get("show") === "deleted";
  };
  follow();
  const search = h("label.search.grow", null, icon("search"), input, h("kbd", null, "/"));
  return Object.assign(h(".row", { role: "search" }, search, kind, by, asOf), { follow });
}

/** @param {Filters} filters */
export async function filterChips(filters) {
  /** @param {string} name @param {string} value @param {import("../../ui/dom.js").Child} label */
  const choice = (name, value, label) =>
    chip(label, filters.get(name) === value, () => filters.toggle(name, value), `${name}:${value}`);
  const states = [
    choice("show", "hidden", t("Hidden", "已隐藏")),
    choice("show", "archived", t("Archived", "已归档")),
    choice("show", "deleted", t("Deleted", "已删除")),
  ];
  // Snapshots are not searched or filtered.
  const tally = filters.narrowed ? (await filters.find({ limit: 1, tally: true })).tally : undefined;
  const total =
    tally &&
    h(
      "span.muted.total",
      { role: "status" },
      tally.is_more && t("At least ", "至少 "),
      memoryCount(tally.total),
    );
  if (filters.get("show") === "deleted") return h(".row", null, states, total);
  const then = filters.get("as_of");
  const scopes = SCOPES.map((scope) =>
    dropTarget(choice("scope", scope, term(scope)), {
      memories: (ids) => moveToScope(ids, scope),
      group: (name) => moveGroup(name, scope),
    }),
  );
  const group = filters.get("group");
  return [
    h(
      ".row",
      null,
      scopes,
      h("span.divider"),
      choice("core", "1", [icon("pin"), term("core")]),
      states,
      group && choice("group", group, [icon("folder"), group, icon("close")]),
      filters.get("untagged") && choice("untagged", "1", [t("No tags", "无标签"), icon("close")]),
      filters.narrowed && button(t("Clear filters", "清除筛选"), () => filters.clear(), { look: "quiet" }),
      total,
    ),
    await tagChips(filters, tally),
    then &&
      h(
        "p.muted",
        null,
        t(
          `What held at the end of ${then} (${zoneName()}), in the words that it had then.`,
          `截至 ${then} 结束时（${zoneName()}）有效的内容，按当时的原文显示。`,
        ),
      ),
  ];
}

/** @param {Filters} filters @param {{tags: Record<string, number>, is_more?: boolean}} [tally] Of what passes the filters. */
async function tagChips(filters, tally) {
  /** @type {{tag: string, count: number, system: boolean}[]} */
  const all = tally
    ? Object.entries(tally.tags)
        .map(([tag, count]) => ({ tag, count, system: tag.startsWith("origin:") }))
        .sort((one, other) => other.count - one.count)
    : (await call("tag.list", shelf())).tags;
  const own = all.filter(({ system }) => !system);
  const shown = [...own.slice(0, TAGS_SHOWN), ...all.filter(({ system }) => system)].map(({ tag }) => tag);
  const chips = [...new Set([...shown, ...filters.tags])].map((tag) => {
    const known = all.find((each) => each.tag === tag);
    const label = [tagName(tag), known && h("small", null, number(known.count), tally?.is_more && "+")];
    const element = chip(label, filters.tags.includes(tag), () => filters.toggleTag(tag), `tag:${tag}`);
    element.classList.toggle("system", Boolean(known?.system));
    return known?.system ? element : dropTarget(element, { memories: (ids) => addTag(ids, tag) });
  });
  const another = () => askName("tag", t("Filter by tag", "按标签筛选"), (tag) => filters.toggleTag(tag));
  const more = own.length > TAGS_SHOWN && button(t("More tags…", "更多标签…"), another, { look: "quiet" });
  return chips.length > 0 && h(".row.tags", { role: "group", "aria-label": t("Tags", "标签") }, chips, more);
}
