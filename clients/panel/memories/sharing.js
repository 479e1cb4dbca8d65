// Sharing with the team, which first shows every word that will leave.

import { call } from "../daemon.js";
import { t } from "../language.js";
import { h } from "../ui/dom.js";
import { ask, toast } from "../ui/feedback.js";

/** @param {string[]} ids Of memories or drafts. @param {string} project */
export async function share(ids, project) {
  /** @type {{path: string, content: string, replaces: boolean}[]} */
  const files = (await call("memory.share", { ids, project, dry_run: true })).files;
  const lead = t(
    "This is written into the checkout. Once you commit and push it, everyone who can read the repository sees it.",
    "以下内容将写入工作目录。提交并推送之后，所有能读取该仓库的人都能看到。",
  );
  const shown = files.map(({ path, content, replaces }) => [
    h("small.verbatim", null, path, replaces && t(" (replaces the file there)", "（将覆盖现有文件）")),
    h("pre.verbatim.leaving", null, content),
  ]);
  const action = async () => {
    const written = (await call("memory.share", { ids, project })).files;
    const names = written
      .map((/** @type {any} */ { path }) => path.split("/").slice(-2).join("/"))
      .join(", ");
    toast(
      t(
        `Wrote ${names}. Commit and push it to tell your team.`,
        `已写入 ${names}。提交并推送后团队即可看到。`,
      ),
    );
  };
  const accept = t("Write the file", "写入文件");
  return ask(t("Share with your team?", "分享给团队？"), [h("p", null, lead), ...shown], { accept, action });
}
