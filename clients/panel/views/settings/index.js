// Settings, the identity files, projects, agents, sync, and the store as a whole.

import { t } from "../../language.js";
import { remember } from "../../route.js";
import { heading } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { agentsTab } from "./agents.js";
import { data } from "./data.js";
import { instructions } from "./instructions.js";
import { options } from "./options.js";
import { projectsTab } from "./projects.js";
import { syncTab } from "./sync.js";

/** @param {import("../../route.js").Route} route `tab` names a tab, and `q` is searched for. */
export function settings({ query }) {
  /** @type {{name: string, label: string, draw: () => Node}[]} */
  const pages = [
    { name: "options", label: t("Options", "选项"), draw: () => options(query.get("q") ?? "") },
    { name: "instructions", label: t("Instructions", "身份与指令"), draw: instructions },
    { name: "projects", label: t("Projects", "项目"), draw: projectsTab },
    { name: "agents", label: t("Agents", "智能体"), draw: agentsTab },
    { name: "sync", label: t("Sync", "同步"), draw: syncTab },
    { name: "data", label: t("Data", "数据"), draw: data },
  ];
  const tabs = pages.map(({ name, label }, position) =>
    h("button", { type: "button", role: "tab", id: `tab-${name}`, onclick: () => choose(position) }, label),
  );
  const panes = pages.map(({ name }) => h("div", { role: "tabpanel", "aria-labelledby": `tab-${name}` }));

  // A pane is only hidden, so that it keeps what was typed into it.
  const show = (/** @type {number} */ chosen) => {
    pages.forEach(({ draw }, position) => {
      const shown = position === chosen;
      Object.assign(tabs[position], { ariaSelected: `${shown}`, tabIndex: shown ? 0 : -1 });
      panes[position].hidden = !shown;
      if (shown && !panes[position].firstChild) panes[position].append(draw());
    });
  };
  const choose = (/** @type {number} */ position) => {
    show(position);
    tabs[position].focus();
    remember(new URLSearchParams({ tab: pages[position]?.name ?? "" }));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ { key, target }) => {
    const move = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[key];
    if (move) choose((tabs.indexOf(target) + move) % tabs.length);
  };

  show(
    Math.max(
      pages.findIndex(({ name }) => name === query.get("tab")),
      0,
    ),
  );
  return h(
    ".stack.settings",
    null,
    heading(t("Settings", "设置"), t("A change takes effect at once.", "修改立即生效。")),
    h(".settings-tabs", { role: "tablist", onkeydown }, tabs),
    panes,
  );
}
