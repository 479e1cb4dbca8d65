// "Tidy now": a refinement and then a forgetting pass, with what each did.

import { announce, call } from "../../daemon.js";
import { t } from "../../language.js";
import { badge, button, warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { ask, toast } from "../../ui/feedback.js";
import { number } from "../../words.js";
import { named, RUN_KINDS, STATES, tally } from "./names.js";
import { finished, panel, setback, stepRow } from "./parts.js";

/** @typedef {import("./parts.js").Run} Run */

const STAGES = ["refine", "forget"];
const LISTED = 5;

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
    if (!(await isAgreed())) return;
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

/** Asks only if a pass would take something away. */
async function isAgreed() {
  /** @type {[{steps: any[], counts: Record<string, number>}, Record<string, unknown>]} */
  const [{ steps, counts }, settings] = await Promise.all([
    call("forget.forecast", { days: 0, limit: LISTED }),
    call("settings.get"),
  ]);
  if (!(steps.length && settings.enabled && settings["forget.enabled"])) return true;
  const danger = steps.some((step) => step.is_message);
  const more = Object.values(counts).reduce((sum, count) => sum + count, -steps.length);
  const body = h(
    ".stack.activity",
    null,
    h(".row", null, tally(counts)),
    h(
      "ul.list",
      null,
      steps.map((step) => stepRow(step, step.why)),
    ),
    more > 0 && h("small", null, t(`And ${number(more)} more.`, `另有 ${number(more)} 项。`)),
    danger
      ? warning(
          t(
            "Expired messages are deleted for good: Undo does not bring them back.",
            "过期的消息会被永久删除，撤销也无法找回。",
          ),
        )
      : h("p", null, t("This can be undone under Runs.", "之后可以在“运行记录”中撤销。")),
  );
  return ask(t("Tidy now?", "立即整理？"), body, { accept: t("Tidy", "整理"), danger });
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
