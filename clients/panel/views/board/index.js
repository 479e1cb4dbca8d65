// Every memory, as tiles to search, filter, drag and act on.

import { t } from "../../language.js";
import { unsaved } from "../../memories/unsaved.js";
import { href } from "../../route.js";
import { button, heading } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { change } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { live } from "../../ui/live.js";
import { filterChips, searchBar } from "./filter-bar.js";
import { Filters } from "./filters.js";
import { editGroup } from "./groups.js";
import { sections } from "./sections.js";
import { Selection } from "./selection.js";

/** @param {import("../../route.js").Route} route */
export function board({ query }) {
  let shown = query.get("show");
  /** @type {Filters} */
  const filters = new Filters(query, () => {
    search.follow();
    // What can be done to a selection depends on the state that its memories are in.
    if (shown !== query.get("show")) selection.clear();
    shown = query.get("show");
    return Promise.all([chips.redraw(), tiles.redraw()]);
  });
  const selection = new Selection(filters);
  const search = searchBar(filters);
  // If the daemon is away, the tiles say so.
  const chips = live(["memory.changed"], () => filterChips(filters).catch(() => null));
  const tiles = live(["memory.changed"], () => sections(filters, selection));
  new MutationObserver(() => selection.keepToShown()).observe(tiles, { childList: true });
  chips.classList.add("filters");
  return [
    heading(
      t("Board", "看板"),
      null,
      h("a.button", { href: href("activity", { curate_group: "" }) }, t("Curate", "AI 整理")),
      button(
        t("New group", "新建记忆组"),
        () => change(() => editGroup(undefined, (name) => filters.set("group", name))),
        { icon: "folder" },
      ),
      h(
        "a.button.primary",
        { href: href("new") },
        icon("plus"),
        unsaved.has("") ? t("Unsaved memory", "未保存的记忆") : t("New memory", "新建记忆"),
      ),
    ),
    search,
    chips,
    tiles,
    selection.bar,
  ];
}
