// Sharing with a team: memories and drafts become files in the repository.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { projectName } from "../../place.js";
import { badge } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { ask, toast } from "../../ui/feedback.js";
import { live } from "../../ui/live.js";
import { gist, number } from "../../words.js";

const OFFERED = 30;
const DRAFTS_READ = 1_000;
/** The sorts of draft that the daemon lets into a file. */
const LASTING = [
  "remember",
  "rule",
  "correction",
  "emphasis",
  "decision",
  "fact",
  "root_cause",
  "fix",
  "change",
  "lesson",
];

/** It shows the files first. @param {string[]} ids @param {string} project */
export async function share(ids, project) {
  /** @type {{path: string, content: string, replaces: boolean}[]} */
  const files = (await call("memory.share", { ids, project, dry_run: true })).files;
  const shown = files.map(({ path, content, replaces }) =>
    h(
      ".shared-file",
      null,
      h("small", null, path, " ", replaces && badge(t("Replaces the file there", "将覆盖原文件"), "warm")),
      h("pre.verbatim", null, content),
    ),
  );
  const action = async () => {
    const count = number((await call("memory.share", { ids, project })).files.length);
    toast(
      t(
        `Files written: ${count}. Commit .memory/ and push it to tell your team.`,
        `已写入 ${count} 个文件。提交并推送 .memory/ 后，团队即可看到。`,
      ),
    );
  };
  const meaning = t(
    "Everyone who can read the repository sees this, once you commit and push it.",
    "提交并推送后，所有能读取该仓库的人都会看到这些内容。",
  );
  const options = { accept: t("Write the files", "写入文件"), action };
  return ask(t("Share with your team?", "与团队共享？"), [h("p", null, meaning), ...shown], options);
}

/** @param {{id: string}} project */
export function chooseAndShare({ id: project }) {
  /** What is ticked stays in view through a search. @type {Map<string, {id: string, text: string}>} */
  const ticked = new Map();
  const label = t("Search this project", "在此项目中搜索");
  const search = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: () => list.redraw(),
  });
  const row = (/** @type {{id: string, text: string}} */ each) => {
    const onchange = () => ticked.delete(each.id) || ticked.set(each.id, each);
    const box = h("input", { type: "checkbox", checked: ticked.has(each.id), onchange });
    return h("label", null, box, h("span", null, gist(each.text)));
  };
  const list = live([], async () => {
    const found = await shareable(project, search.value.trim());
    const rows = [...ticked.values(), ...found.filter(({ id }) => !ticked.has(id))].map(row);
    return rows.length
      ? h(".list.offered", null, rows)
      : h("p.muted", null, t("Nothing here can be shared.", "没有可共享的内容。"));
  });
  const action = async () => {
    if (!ticked.size) throw new Error(t("Tick what to share.", "请勾选要共享的内容。"));
    await share([...ticked.keys()], project);
  };
  const title = t(`Share from ${projectName(project)}`, `共享 ${projectName(project)} 的记忆`);
  return ask(title, [search, list], { accept: t("Preview", "预览"), action });
}

/** @param {string} project @param {string} query @returns {Promise<{id: string, text: string}[]>} */
async function shareable(project, query) {
  const wanted = { sources: ["memories"], own_scope: "project", limit: OFFERED, touch: false };
  /** @type {[{drafts: any[]}, {hits: any[]}]} */
  const [{ drafts }, { hits }] = await Promise.all([
    call("draft.list", { project, limit: DRAFTS_READ }),
    call("recall", { project, query: query || undefined, ...wanted }),
  ]);
  const said = drafts.filter(
    (draft) =>
      draft.project === project &&
      LASTING.includes(draft.signal) &&
      !(draft.outdated_by || draft.about_user) &&
      draft.text.toLowerCase().includes(query.toLowerCase()),
  );
  const own = hits.filter((hit) => !hit.about_user && (hit.origin.by !== "repository" || hit.confirmed));
  return [...said.slice(0, OFFERED), ...own];
}
