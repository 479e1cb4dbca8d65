// The fields of a memory that a person may set.

import { t } from "../../language.js";
import { whereabouts } from "../../memories/marks.js";
import { diff } from "../../ui/diff.js";
import { h } from "../../ui/dom.js";
import { KINDS, minute, SCOPES, term, zoneName } from "../../words.js";

/**
 * @typedef {object} Field
 * @property {string} label
 * @property {"text" | "list" | "number" | "switch" | "time" | "choice"} type
 * @property {string[]} [choices]
 * @property {[number, number]} [range]
 * @property {string} [hint]
 * @property {boolean} [episodes] Only episodes have it.
 */

/** @returns {Record<string, Field>} */
export function fields() {
  return {
    title: { label: t("Title", "标题"), type: "text" },
    text: { label: t("Text", "正文"), type: "text" },
    tags: { label: t("Tags", "标签"), type: "list", hint: t("Separated by commas.", "用逗号分隔。") },
    cues: {
      label: t("Cues", "线索"),
      type: "list",
      hint: t("Other words that someone might search with.", "搜索时可能用到的其他说法。"),
    },
    kind: { label: t("Kind", "类型"), type: "choice", choices: [...KINDS, "episode"] },
    level: {
      label: t("Level", "层级"),
      type: "choice",
      choices: ["event", "session", "day", "week", "month", "year"],
      episodes: true,
    },
    bucket: { label: t("Period", "时段"), type: "text", episodes: true },
    scope: { label: t("Scope", "范围"), type: "choice", choices: SCOPES },
    group: { label: t("Group", "记忆组"), type: "text" },
    pin: { label: t("Pin", "置顶"), type: "choice", choices: ["none", "core", "base"] },
    epistemic: { label: t("Basis", "依据"), type: "choice", choices: ["observed", "inferred", "subjective"] },
    importance: { label: t("Importance", "重要度"), type: "number", range: [1, 5] },
    priority: { label: t("Priority", "优先级"), type: "number", range: [0, 100] },
    key: {
      label: t("Key", "键"),
      type: "text",
      hint: t("A later write with this key replaces the text.", "之后用同一个键写入会覆盖正文。"),
    },
    at: { label: t("Happened", "发生于"), type: "time", hint: zoneName() },
    about_user: { label: t("About you", "关于你"), type: "switch" },
    hidden: { label: t("Hidden", "已隐藏"), type: "switch" },
  };
}

/** @param {any} before @param {any} after */
export function differences(before, after) {
  const [old, fresh] = [described(before), described(after)];
  const rows = Object.entries(old).map(
    ([label, was]) =>
      was !== fresh[label] && h("div", null, h("span.label", null, label), diff(was, fresh[label] ?? "")),
  );
  return rows.some(Boolean)
    ? h(".stack", null, rows)
    : h("p.muted", null, t("Its content stayed the same.", "内容没有变化。"));
}

/** By label. @param {any} memory @returns {Record<string, string>} */
function described(memory) {
  const own = Object.entries(fields()).map(([name, field]) => [field.label, inWords(field, memory[name])]);
  return {
    ...Object.fromEntries(own),
    [t("Scope", "范围")]: whereabouts(memory),
    [t("Files", "文件")]: memory.files.join(", "),
    [t("State", "状态")]:
      memory.state === "active" ? t("In use", "使用中") : term(memory.archive_reason ?? "archived"),
    [t("Confirmed", "已确认")]: memory.confirmed ? t("Yes", "是") : t("No", "否"),
  };
}

/** @param {Field} field @param {any} value */
export function inWords({ type }, value) {
  if (type === "list") return value.join(", ");
  if (type === "switch") return value ? t("Yes", "是") : t("No", "否");
  if (type === "choice") return term(value ?? "none");
  return type === "time" ? minute(value) : String(value ?? "");
}
