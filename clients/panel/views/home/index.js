// The first screen: what is known about one project.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { chosenProject, loadProjects, projectName, projects } from "../../place.js";
import { href } from "../../route.js";
import { button, card, heading } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { changed, statement } from "./statement.js";
import { trial } from "./trial.js";

const TOPICS = ["memory.changed", "draft.changed", "session.changed"];
const FOLDED = 5;
const MOST = 100;

export function home() {
  const [top, asking] = [h("div"), h("div")];
  /** @type {Set<string>} */
  const unfolded = new Set();
  // Once shown it stays, so that another project's turn cannot change what the next click acts on.
  let project = chosenProject();

  /** @param {string} name @param {string} title @param {string} none @param {any[]} items @param {(item: any) => HTMLElement} draw */
  const list = (name, title, none, items, draw) => {
    const open = unfolded.has(name);
    const fold = () => {
      if (!unfolded.delete(name)) unfolded.add(name);
      return body.redraw();
    };
    const rest = Math.min(items.length, MOST) - FOLDED;
    const count = items.length > MOST ? `${MOST}+` : items.length;
    const label = open ? t("Fewer", "收起") : t(`${rest} more`, `还有 ${rest} 条`);
    return h(
      "section.card",
      { "aria-label": title },
      h("h2", null, title, " ", items.length > 0 && h("small", null, count)),
      items.length > 0
        ? h(".list", null, items.slice(0, open ? MOST : FOLDED).map(draw))
        : h("p.muted", null, none),
      rest > 0 && button(label, fold, { look: "quiet", key: `fold:${name}` }),
    );
  };

  /** @type {ReturnType<typeof live>} */
  const body = live(TOPICS, async () => {
    if (!project) project = await latestProject();
    const where = project ? { project } : {};
    const known = await call("project.overview", { ...where, limit: MOST + 1 });
    const isEmpty = Object.values(known).every((items) => items.length === 0);
    put(top, title(project, isEmpty));
    // Outside the live part, which would take the request and its answer away.
    if (!isEmpty && asking.dataset.project !== project) {
      asking.dataset.project = project;
      put(asking, trial(where));
    }
    asking.hidden = isEmpty;
    if (isEmpty) return beginning(Boolean(project));
    const rules = list(
      "rules",
      t("Rules", "规则"),
      t("None yet. Tell an agent how you want things done.", "还没有。告诉智能体你希望怎么做即可。"),
      known.rules,
      (each) => statement(each),
    );
    const work = list(
      "open_work",
      t("Open work", "未完成的工作"),
      t("Nothing was left open.", "没有未完成的工作。"),
      known.open_work,
      (each) => statement(each),
    );
    const changes = list(
      "changes",
      t("What changed", "变动"),
      t("Nothing has been replaced.", "还没有被取代的说法。"),
      known.changes,
      changed,
    );
    const lately = list(
      "lately",
      t("Learned lately", "最近学到的"),
      t("No facts, decisions or fixes yet.", "还没有事实、决定或解决办法。"),
      known.lately,
      (each) => statement(each, { labelled: true }),
    );
    return h(".columns.overview", null, h(".stack", null, rules, work), h(".stack", null, changes, lately));
  });
  return [top, asking, body];
}

async function latestProject() {
  const [{ sessions }] = await Promise.all([
    call("session.list", { scope: "all", limit: 1 }),
    loadProjects(),
  ]);
  const latest = projects.find(({ id }) => id === sessions[0]?.project);
  return (latest ?? projects.find(({ memories }) => memories > 0) ?? projects[0])?.id ?? "";
}

/** @param {string} project @param {boolean} isEmpty */
function title(project, isEmpty) {
  if (!project) {
    return heading(isEmpty ? t("Welcome", "欢迎") : t("Known in every project", "所有项目通用的记忆"), null);
  }
  const name = projectName(project);
  const lead = projects.find(({ id }) => id === project)?.off
    ? t(
        "Memory is switched off here, so agents are told none of this.",
        "此项目的记忆已关闭，智能体不会得知这些内容。",
      )
    : t(
        "All of this is in use already. Step in only where it is wrong.",
        "这些内容已经生效，有误时再处理即可。",
      );
  const guessed =
    !chosenProject() &&
    projects.length > 1 &&
    t(" Pick another project in the menu.", "可在菜单中切换项目。");
  return heading(t(`What agents know about ${name}`, `智能体对 ${name} 的了解`), [!isEmpty && lead, guessed]);
}

/** @param {boolean} inProject */
function beginning(inProject) {
  const command = (/** @type {string} */ text) => h("code", null, text);
  const steps = [
    [
      t("Connect your agents, and bring in earlier conversations: ", "连接你的智能体，并导入以前的对话："),
      command("memoryd setup"),
    ],
    [
      t(
        "Work as usual. Say “we use pnpm here” or “the broker moved to 5680” in passing, and it appears on this page and in the next conversation.",
        "照常工作。随口说一句“这个仓库用 pnpm”或“端口改成 5680 了”，它就会出现在这里，下一次对话也会知道。",
      ),
    ],
  ];
  return card(
    inProject ? t("Nothing has been learned here yet", "这里还没有学到内容") : t("How to begin", "如何开始"),
    h(
      "ol.beginning",
      null,
      steps.map((step) => h("li", null, step)),
    ),
    h("p", null, h("a.button", { href: href("new") }, t("Write a memory yourself", "自己写一条记忆"))),
  );
}
