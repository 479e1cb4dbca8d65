// Tokens by day, against the cap.

import { call } from "../../daemon.js";
import { locale, t } from "../../language.js";
import { bar, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { number } from "../../words.js";
import { JOBS, named } from "./names.js";
import { panel, settingsLink } from "./parts.js";

/** @typedef {{day: string, job: string, calls: number, input_tokens: number, output_tokens: number}} Row */

const DAY_MS = 86_400_000;
// A cap further than this above the busiest day would flatten the bars, so it is left off the chart.
const MOST_HEADROOM = 5;

export function tokens() {
  let days = 14;
  const body = live(["run.finished", "settings.changed"], async () => {
    const usage = await call("usage.get", { days });
    const [today, cap, added] = [usage.today, usage.daily_tokens, spent(usage.prompts)].map(number);
    return [
      h(
        ".today",
        null,
        h(
          "p",
          null,
          h("strong", null, today),
          h("span.muted", null, t(` of ${cap} today`, ` / ${cap}（今日）`)),
        ),
        settingsLink("model.daily_tokens", t("Change the cap", "修改上限")),
        bar(usage.today, usage.daily_tokens, t("Tokens today", "今日 token")),
      ),
      usage.calls.length
        ? [chart(usage.calls, lastDays(usage.day, days), usage.daily_tokens), byJob(usage.calls)]
        : h("p.muted", null, t("No model was called in this time.", "这段时间内没有调用模型。")),
      usage.prompts.length > 0 &&
        h(
          "small",
          null,
          t(
            `Memory also added about ${added} tokens to prompts. The cap does not count those.`,
            `记忆另向提示词注入了约 ${added} token，不计入上限。`,
          ),
        ),
    ];
  });
  /** @type {[string, string][]} */
  const spans = [14, 30, 90].map((n) => [`${n}`, t(`Last ${n} days`, `最近 ${n} 天`)]);
  const span = select(t("Period of use", "用量范围"), spans, `${days}`, (chosen) => {
    days = Number(chosen);
    return body.redraw();
  });
  return panel(t("Tokens", "Token 用量"), span, body);
}

/** @param {Row[]} rows */
function spent(rows) {
  return rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0);
}

/** @param {string} today @param {number} count */
function lastDays(today, count) {
  const before = (/** @type {number} */ n) =>
    new Date(Date.parse(today) - n * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: count }, (_, position) => before(count - 1 - position));
}

/** @param {string} [day] */
function dayName(day = "") {
  return new Date(day).toLocaleDateString(locale(), { month: "short", day: "numeric", timeZone: "UTC" });
}

/** @param {Row[]} rows @param {string[]} days @param {number} cap */
function chart(rows, days, cap) {
  const totals = days.map((day) => spent(rows.filter((row) => row.day === day)));
  const busiest = Math.max(...totals, 1);
  const showsCap = cap <= busiest * MOST_HEADROOM;
  const mark = showsCap ? cap : busiest;
  const height = (/** @type {number} */ amount) => `${(100 * amount) / Math.max(mark, busiest)}%`;
  const columns = totals.map((total, position) => {
    const label = `${dayName(days[position])}: ${number(total)}`;
    const column =
      total > 0 && h(`i.${total >= 0.9 * cap ? "full" : ""}`, { style: { height: height(total) } });
    return h("span", { role: "img", title: label, "aria-label": label }, column);
  });
  const meaning = showsCap ? t("Cap", "上限") : t("Busiest day", "单日最高");
  const line = h("small.mark", { style: { bottom: height(mark) } }, `${meaning} ${number(mark)}`);
  return h(
    "figure.days",
    { "aria-label": t("Tokens by day", "每日 token") },
    h("div", null, columns, line),
    h("figcaption", null, h("small", null, dayName(days[0])), h("small", null, t("Today", "今天"))),
  );
}

/** @param {Row[]} rows */
function byJob(rows) {
  const jobs = [...Map.groupBy(rows, (row) => row.job)].sort(
    ([, one], [, other]) => spent(other) - spent(one),
  );
  const head = [t("Job", "工作"), t("Calls", "调用次数"), t("Tokens", "Token")].map((text) =>
    h("th", null, text),
  );
  const body = jobs.map(([job, own]) => {
    const cells = [
      named(JOBS, job),
      number(own.reduce((sum, row) => sum + row.calls, 0)),
      number(spent(own)),
    ];
    return h(
      "tr",
      null,
      cells.map((text) => h("td", null, text)),
    );
  });
  return h("table.jobs", null, h("thead", null, h("tr", null, head)), h("tbody", null, body));
}
