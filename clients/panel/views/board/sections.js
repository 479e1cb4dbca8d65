// The tiles, in sections. Only a page of them is ever loaded.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { addTag, moveToGroup } from "../../memories/actions.js";
import { place } from "../../place.js";
import { href } from "../../route.js";
import { badge, button, empty, warning } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { draggable, dropTarget } from "../../ui/drag.js";
import { change } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { Pager } from "../../ui/pager.js";
import { number } from "../../words.js";
import { shelf } from "./filters.js";
import { editGroup } from "./groups.js";
import { draftTile, tile } from "./tile.js";

/** @typedef {import("./filters.js").Filters} Filters */
/** @typedef {import("./selection.js").Selection} Selection */
/** A group, a tag, or with no name the memories without tags. @typedef {{name: string, count?: number, group?: any}} Heading */

const TILES_A_PAGE = 48;
const SECTIONS_A_PAGE = 12;
const TILES_A_SECTION = 12;
const folded = new Set(JSON.parse(localStorage.getItem("memoryd.folded") ?? "[]"));

/** @param {Filters} filters @param {Selection} selection */
export async function sections(filters, selection) {
  if (filters.get("as_of") && [...filters.query.keys()].every((name) => ["as_of", "by"].includes(name))) {
    const [memories, drafts] = await Promise.all([results(filters, selection), draftsThen(filters)]);
    // One element stands for "nothing matches".
    return drafts ? [...(Array.isArray(memories) ? memories : []), drafts] : memories;
  }
  return filters.narrowed || filters.grouping === "none"
    ? results(filters, selection)
    : overview(filters, selection);
}

/** With no model, most of what was known is quotations. @param {Filters} filters */
async function draftsThen(filters) {
  const as_of = filters.get("as_of");
  const { drafts, total } = await call("draft.list", { ...place(), as_of, limit: TILES_A_PAGE });
  const title = t("Quotations from conversations", "对话中的引文");
  const count = total > drafts.length ? `${drafts.length} / ${number(total)}` : number(total);
  const header = h("header", null, h("h2", null, title), h("span.muted", null, count));
  return (
    total > 0 && h("section.shelf", { "aria-label": title }, header, h(".tiles", null, drafts.map(draftTile)))
  );
}

/** The newest of each group or tag. @param {Filters} filters @param {Selection} selection */
async function overview(filters, selection) {
  const [all, any] = await Promise.all([headings(filters), filters.find({ limit: 1 })]);
  if (!any.hits.length && all.every(({ name, group }) => !name || group?.built_in)) return nothingYet();
  const { items, buttons } = await page(filters, SECTIONS_A_PAGE, async ({ offset, limit }) => ({
    items: all.slice(offset, offset + limit),
    total: all.length,
  }));
  const drawn = items.map(async (heading) => {
    const { name, group } = heading;
    if (folded.has(foldKey(filters, heading))) return section(filters, heading, []);
    const narrowing = group ? { group: name } : name ? { tags: [name] } : { untagged: true };
    const { hits } = await filters.find({ limit: TILES_A_SECTION + 1, ...narrowing });
    if (!hits.length && !name) return null;
    const open = () =>
      group ? filters.set("group", name) : name ? filters.toggleTag(name) : filters.set("untagged", "1");
    const more = button(t("Show all", "查看全部"), open, { look: "quiet", icon: "next", key: `all:${name}` });
    const tiles = hits.slice(0, TILES_A_SECTION).map((hit) => tile(hit, [], selection));
    return section(filters, heading, tiles, hits.length > TILES_A_SECTION && more);
  });
  return [...(await Promise.all(drawn)), buttons];
}

/** One page of what passes the filters, best or newest first. @param {Filters} filters @param {Selection} selection */
async function results(filters, selection) {
  /** @type {Awaited<ReturnType<Filters["find"]>>} */
  let found = { hits: [], matched: [] };
  const [all, { items: hits, buttons: paging }] = await Promise.all([
    headings(filters),
    page(filters, TILES_A_PAGE, async (range) => {
      found = await filters.find(range);
      return { items: found.hits };
    }),
  ]);
  const opened = all.find(({ group }) => group?.name === filters.get("group"));
  if (!hits.length && opened?.count === 0 && !filters.get("show")) return section(filters, opened, []);
  if (!hits.length) return filters.narrowed ? noMatch(filters, found.archived_matches) : nothingYet();
  const tiles = (/** @type {any[]} */ some) => some.map((hit) => tile(hit, found.matched, selection));
  const partial =
    found.partial &&
    warning(
      t(
        "The index is being rebuilt, so older memories may be missing.",
        "索引正在重建，较早的记忆可能暂时搜不到。",
      ),
    );
  if (filters.grouping === "none") return [partial, h(".tiles", null, tiles(hits)), paging];
  const namesOf = (/** @type {any} */ hit) =>
    filters.grouping === "group" ? [hit.group] : hit.tags.length ? hit.tags : [""];
  const drawn = [...new Set(hits.flatMap(namesOf))].map((name) => {
    const within = hits.filter((hit) => namesOf(hit).includes(name));
    const group = all.find((heading) => heading.name === name)?.group;
    return section(filters, { name, group }, tiles(within));
  });
  return [partial, ...drawn, paging];
}

/** @param {Filters} filters @returns {Promise<Heading[]>} */
async function headings(filters) {
  if (filters.grouping === "none") return [];
  if (filters.grouping === "tag") {
    /** @type {{tag: string, count: number, system: boolean}[]} */
    const tags = (await call("tag.list", shelf())).tags;
    return [
      ...tags.filter(({ system }) => !system).map(({ tag, count }) => ({ name: tag, count })),
      { name: "" },
    ];
  }
  const { groups } = await call("group.list", shelf());
  return groups.map((/** @type {any} */ group) => ({ name: group.name, count: group.count, group }));
}

/** @param {Filters} filters @param {Heading} heading @param {HTMLElement[]} tiles @param {HTMLElement | false} [more] */
function section(filters, heading, tiles, more) {
  const { name, count, group } = heading;
  const key = foldKey(filters, heading);
  const open = !folded.has(key);
  const onclick = () => {
    if (!folded.delete(key)) folded.add(key);
    localStorage.setItem("memoryd.folded", JSON.stringify([...folded]));
    return filters.apply(true);
  };
  const title = name || t("No tags", "无标签");
  const edit = () =>
    change(() => editGroup(group, (renamed) => filters.get("group") && filters.set("group", renamed)));
  const header = h(
    "header",
    null,
    h(
      "h2",
      null,
      h("button.fold", { type: "button", "aria-expanded": open, onclick, key }, icon("next"), title),
    ),
    count !== undefined && h("span.muted", null, number(count)),
    group?.priority > 0 && badge(t(`Priority ${group.priority}`, `优先级 ${group.priority}`), "accent"),
    h("span.muted.grow", null, group?.description),
    more,
    group &&
      button(t(`Edit group ${name}`, `编辑记忆组 ${name}`), edit, {
        look: "quiet",
        icon: "edit",
        bare: true,
      }),
  );
  const body = tiles.length
    ? h(".tiles", null, tiles)
    : h("p.vacant", null, t("Empty. Drag memories here.", "暂无记忆，可拖入。"));
  const element = h("section.shelf", { "aria-label": title }, header, open && body);
  if (group) draggable(header, "group", () => name);
  const take = filters.grouping === "group" ? moveToGroup : addTag;
  return name ? dropTarget(element, { memories: (ids) => take(ids, name) }) : element;
}

/** @param {Filters} filters @param {Heading} heading */
function foldKey(filters, { name }) {
  // What is folded away in the overview is still shown when it is searched for.
  return `${filters.narrowed ? "found" : "all"}:${filters.grouping}:${name}`;
}

/** @param {Filters} filters @param {number} size @param {Parameters<Pager["load"]>[0]} fetch */
function page(filters, size, fetch) {
  const pager = new Pager("board", size);
  pager.offset = filters.page * size;
  return pager.load(fetch, async () => {
    await filters.set("page", String(pager.offset / size || ""));
    scrollTo(0, 0);
  });
}

function nothingYet() {
  return empty(
    "board",
    t("No memories yet", "还没有记忆"),
    t(
      "Tell an agent to remember something, write one here, or bring what you have with “memoryd import”.",
      "让智能体记住一件事，在这里新建一条，或用「memoryd import」导入已有的记忆。",
    ),
    h("a.button", { href: href("new") }, t("Write the first", "写下第一条")),
  );
}

/** @param {Filters} filters @param {number} [archived] */
function noMatch(filters, archived) {
  return empty(
    "search",
    t("Nothing matches", "没有匹配的记忆"),
    t("Try other words, fewer filters or another project.", "试试换个说法、减少筛选条件，或切换项目。"),
    Boolean(archived) &&
      button(t(`Show ${archived} in the archive`, `查看归档中的 ${archived} 条`), () =>
        filters.set("show", "archived"),
      ),
  );
}
