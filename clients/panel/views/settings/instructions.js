// What a person writes for the agent: `soul.md`, `user.md` and the custom prompt.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { coded } from "../../ui/coded.js";
import { warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { toast } from "../../ui/feedback.js";
import { live } from "../../ui/live.js";
import { meaningOf, titleOf } from "./described.js";
import { editor } from "./editor.js";
import { openInEditor } from "./opening.js";
import { whyRefused } from "./refusals.js";
import { settingRow } from "./row.js";

/** @typedef {import("./described.js").Setting} Setting */
/** @typedef {{identity: {soul: string, user: string}, settings: Setting[]}} Known */
/** @typedef {{element: HTMLElement, follow: (known: Known) => void}} Part */

export function instructions() {
  const body = h(".stack");
  /** @type {Part[] | undefined} */
  let parts;
  const follower = live(["settings.changed"], async () => {
    const [identity, { settings }] = await Promise.all([call("identity.get"), call("settings.describe")]);
    /** @type {Known} */
    const known = { identity, settings };
    if (!parts) {
      const texts = known.settings.filter(({ schema }) => schema.format === "text");
      parts = [file("soul", known), file("user", known), ...texts.map((each) => longSetting(each, known))];
      put(
        body,
        parts.map((part) => part.element),
      );
    }
    for (const part of parts) part.follow(known);
    return null;
  });
  return h(".stack", null, follower, body);
}

/** @param {"soul" | "user"} name @param {Known} known @returns {Part} */
function file(name, { identity }) {
  const [meaning = "", placeholder = ""] = {
    soul: [
      t(
        "Who the agent is: its character, tone and limits. Every session is shown this.",
        "智能体是谁：性格、语气和边界。每个会话都会看到。",
      ),
      t("You are direct and brief. Say so when you are unsure.", "你说话直接、简洁。拿不准时要明说。"),
    ],
    user: [
      t(
        "Who you are. The agent reads it when it needs to, and can never change it.",
        "你是谁。智能体在需要时读取，且永远无法修改。",
      ),
      t("I write backend services, mostly in Go.", "我是后端工程师，主要写 Go。"),
    ],
  }[name];
  const label = `${name}.md`;
  const save = async (/** @type {string} */ text) => {
    const saved = await call("identity.set", { [name]: text });
    const cut = name === "soul" && saved.soul_cut;
    if (cut) {
      toast(
        t(
          `Its last ${cut} characters are over the budget, and in no prompt.`,
          `末尾 ${cut} 个字符超出预算，不会进入提示词。`,
        ),
      );
    }
    return saved[name];
  };
  const text = editor({ name, label, placeholder, stored: identity[name], save });
  return {
    element: card(label, meaning, openInEditor(name), text.element),
    follow: (known) => text.follow(known.identity[name]),
  };
}

/** With its switch, if a setting of the same name with `_enabled` is one. @param {Setting} setting @param {Known} known @returns {Part} */
function longSetting(setting, { settings }) {
  const { key } = setting;
  const save = (/** @type {string} */ text) =>
    call("settings.set", { values: { [key]: text } }).then(
      (values) => values[key],
      (error) => Promise.reject(new Error(whyRefused(setting, error))),
    );
  const text = editor({ name: key, label: titleOf(setting), placeholder: "", stored: setting.value, save });
  const switches = settings.filter((each) => each.key === `${key}_enabled`).map(settingRow);
  const unused = warning(
    t("Its switch is off, so no agent is told this text.", "它的开关已关闭，智能体不会看到这段内容。"),
  );
  return {
    element: card(titleOf(setting), meaningOf(setting), null, [
      ...switches.map((row) => row.element),
      text.element,
      unused,
    ]),
    follow(known) {
      const current = (/** @type {string} */ name) => known.settings.find((each) => each.key === name)?.value;
      text.follow(current(key));
      unused.hidden = !current(key) || current(`${key}_enabled`) !== false;
      for (const row of switches) row.follow(known.settings, []);
    },
  };
}

/** @param {string} title @param {string} meaning @param {Node | null} action @param {Node | Node[]} content */
function card(title, meaning, action, content) {
  const words = h(".grow", null, h("h2", null, title), h("small", null, coded(meaning)));
  return h("section.card", { "aria-label": title }, h("header.row", null, words, action), content);
}
