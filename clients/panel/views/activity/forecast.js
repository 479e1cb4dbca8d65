// What forgetting is going to do.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { empty, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { Pager } from "../../ui/pager.js";
import { day, number, relative } from "../../words.js";
import { tally } from "./names.js";
import { panel, settingsLink, stepRow } from "./parts.js";

const STEPS = 8;
const MOST_STEPS = 1_000;

export function forecast() {
  let days = 30;
  const pager = new Pager("forecast", STEPS);
  /** @type {Promise<{steps: any[], counts: Record<string, number>}>} */
  let forecasting;
  let onlyTurned = false;
  const turn = () => {
    onlyTurned = true;
    return list.redraw();
  };
  // Not on every change to a memory, nor for each page: a forecast reads the whole store.
  const list = live(["run.finished", "settings.changed"], async () => {
    if (!onlyTurned) forecasting = call("forget.forecast", { days, limit: MOST_STEPS });
    onlyTurned = false;
    const [{ steps, counts }, settings] = await Promise.all([forecasting, call("settings.get")]);
    const { items, buttons } = await pager.through(steps, turn);
    const off = ["enabled", "forget.enabled"].find((key) => !settings[key]);
    if (!items.length) {
      const advice = t("No memory goes cold enough in this time.", "这段时间内没有记忆会冷却到被遗忘。");
      return empty("check", t("Nothing will be forgotten", "不会遗忘任何记忆"), advice);
    }
    const rows = items.map((step) => stepRow(step, step.why, when(step.at)));
    const premise = off
      ? [
          t("Forgetting is off, so none of this happens for now. ", "遗忘已关闭，这些暂时不会发生。"),
          settingsLink(off),
        ]
      : t("Assuming that nothing is used meanwhile.", "前提是期间没有被使用。");
    return [
      h(".row", null, h("small.grow", null, premise), tally(counts)),
      h("ul.list", null, rows),
      buttons,
      steps.length === MOST_STEPS &&
        h(
          "small",
          null,
          t(`The soonest ${number(MOST_STEPS)} are listed.`, `只列出最早的 ${number(MOST_STEPS)} 项。`),
        ),
    ];
  });
  /** @type {[string, string][]} */
  const spans = [7, 30, 90, 365].map((n) => [`${n}`, t(`Next ${number(n)} days`, `未来 ${number(n)} 天`)]);
  const span = select(t("Forecast period", "预报范围"), spans, `${days}`, (chosen) => {
    [days, pager.offset] = [Number(chosen), 0];
    return list.redraw();
  });
  return panel(t("Forgetting forecast", "遗忘预报"), span, list);
}

/** @param {string} time */
function when(time) {
  const due = Date.parse(time) < Date.now() + 60_000;
  return h("small.when", { title: day(time) }, due ? t("next pass", "下一轮") : relative(time));
}
