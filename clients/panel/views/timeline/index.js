// The pyramid of episodes: years, months, weeks, days and conversations.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { place } from "../../place.js";
import { href, remember } from "../../route.js";
import { sentence } from "../../sentences.js";
import { button, card, chip, empty, field, heading } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { change, toast } from "../../ui/feedback.js";
import { live } from "../../ui/live.js";
import { Pager } from "../../ui/pager.js";
import { zoneNote } from "../../ui/zone.js";
import { number } from "../../words.js";
import { chooseWeeks, levelName } from "./periods.js";
import { branch, PAGE } from "./tree.js";

const LEVELS = ["year", "month", "week", "day", "session", "event"];

/** @param {import("../../route.js").Route} route */
export function timeline({ query }) {
  const pager = new Pager("timeline", PAGE);
  /** @param {Record<string, string>} filters */
  const filter = (filters) => {
    for (const [name, value] of Object.entries(filters)) {
      if (value) query.set(name, value);
      else query.delete(name);
    }
    remember(query);
    pager.offset = 0;
    return body.redraw();
  };
  // Outside the live part, so that a redraw does not interrupt a date that is half typed.
  const [since, until] = ["since", "until"].map((name) => {
    const onchange = () => input.validity.valid && filter({ [name]: input.value });
    const range = { min: "1000-01-01", max: "8999-12-31" };
    const input = h("input", { type: "date", ...range, value: query.get(name) ?? "", onchange });
    return input;
  });
  const clear = () => {
    since.value = until.value = "";
    return filter({ level: "", since: "", until: "" });
  };
  /** @type {ReturnType<typeof live>} */
  const body = live(["memory.changed", "settings.changed"], async () => {
    chooseWeeks((await call("settings.get"))["timeline.week"]);
    const dates = { since: query.get("since"), until: query.get("until") };
    const dated = Boolean(dates.since || dates.until);
    // The top of the pyramid would hide a day inside its month, so dates alone list conversations.
    const level = query.get("level") ?? (dated ? "session" : null);
    const params = { ...place(), ...dates };
    const [tree, ...counts] = await Promise.all([
      branch({ ...params, level }, pager, () => body.redraw()),
      ...LEVELS.map((each) => call("timeline.browse", { ...params, level: each, limit: 1 })),
    ]);
    const levels = LEVELS.map((each, position) => {
      const label = [levelName(each), h("small", null, number(counts[position].total))];
      return chip(label, each === level, () => filter({ level: each }), each);
    });
    const overview = chip(t("Overview", "总览"), !level, clear, "overview");
    return [
      h(".row", { role: "group", "aria-label": t("Level", "层级") }, overview, levels),
      tree ? card(null, tree) : level ? nothingMatches(clear) : nothingYet(),
    ];
  });
  const lead = t(
    "Conversations, rolled up into days, weeks, months and years.",
    "对话先被总结，再逐级汇总为日、周、月、年。",
  );
  const summarise = button(t("Summarise now", "立即总结"), () => change(summariseNow), { icon: "spark" });
  const dates = h(".dates", null, field(t("From", "从"), since), field(t("To", "到"), until));
  return [heading(t("Timeline", "时间线"), lead, dates, summarise), body, zoneNote()];
}

async function summariseNow() {
  const { state, counts, reason } = await call("summary.run");
  if (state === "running") toast(t("Still at work. Results will appear here.", "仍在总结，结果会陆续显示。"));
  else if (state !== "done")
    toast(t("Not finished: ", "未能完成：") + sentence(reason ?? ""), { failed: true });
  else if (Object.values(counts).some(Boolean)) toast(t("The timeline is up to date.", "时间线已更新。"));
  else toast(t("There was nothing new to summarise.", "没有需要总结的新内容。"));
}

/** @param {() => unknown} clear */
function nothingMatches(clear) {
  return empty(
    "filter",
    t("Nothing here", "这里没有内容"),
    t(
      "Try another level or other dates. A period is rolled up once it is over.",
      "换个层级或日期试试。一个时段结束后才会汇总。",
    ),
    button(t("Show everything", "显示全部"), clear),
  );
}

function nothingYet() {
  return empty(
    "timeline",
    t("No episodes yet", "还没有情景记忆"),
    t(
      "A conversation with an agent appears here once it has been summarised.",
      "与智能体的对话被总结后，就会出现在这里。",
    ),
    h("a.button", { href: href("settings") }, t("Open the settings", "打开设置")),
  );
}
