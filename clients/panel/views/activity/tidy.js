// "Tidy now": a refinement and then a forgetting pass, with what each did.

import { announce, call } from "../../daemon.js";
import { t } from "../../language.js";
import { badge, button } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { toast } from "../../ui/feedback.js";
import { named, RUN_KINDS, STATES, tally } from "./names.js";
import { finished, panel, setback } from "./parts.js";

/** @typedef {import("./parts.js").Run} Run */

const STAGES = ["refine", "forget"];

export function tidying() {
  const report = h(".slot", { role: "status" });

  const show = (/** @type {Run[]} */ done) => {
    const over = done.length === STAGES.length;
    const pending = (/** @type {number} */ position) =>
      h("span.muted", null, position === done.length ? t("Working…", "进行中…") : t("Waiting", "等待中"));
    const rows = STAGES.map((kind, position) => [
      h("dt", null, named(RUN_KINDS, kind)),
      h("dd", null, done[position] ? result(done[position]) : pending(position)),
    ]);
    const close = button(t("Close", "关闭"), () => put(report), { look: "quiet", icon: "close", bare: true });
    const title = over ? t("Tidied", "整理结果") : t("Tidying", "正在整理");
    put(report, panel(title, over && close, h("dl.facts", null, rows)));
  };

  const start = async () => {
    /** @type {Run[]} */
    const done = [];
    try {
      for (const kind of STAGES) {
        show(done);
        const begun = await call(`${kind}.run`, { wait: 0 });
        announce("run.finished");
        done.push(await finished(begun));
      }
    } catch (error) {
      put(report);
      throw error;
    }
    show(done);
    announce("changed");
    if (!report.isConnected)
      toast(t("Tidying is over. Activity shows what it did.", "整理已结束，结果见“活动”。"));
  };
  return { report, start };
}

/** @param {Run} run */
function result(run) {
  const done = run.state === "done";
  const counts =
    done && run.kind === "forget" ? { unpinned: 0, archived: 0, deleted: 0, ...run.counts } : run.counts;
  const idle = done && !Object.keys(counts).length && h("span.muted", null, t("Nothing to do", "无事可做"));
  const state = !done && badge(named(STATES, run.state), run.state === "failed" ? "danger" : "warm");
  return [h(".row", null, state, idle, tally(counts)), setback(run)];
}
