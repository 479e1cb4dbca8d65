// The daemon's terms, times and numbers, as people read them.

import { locale, t } from "./language.js";

/** @type {Record<string, [string, string]>} */
const TERMS = {
  global: ["Global", "全局"],
  project: ["Project", "项目"],
  session: ["Session", "会话"],
  preference: ["Preference", "偏好"],
  env: ["Environment", "环境"],
  fact: ["Fact", "事实"],
  decision: ["Decision", "决定"],
  lesson: ["Lesson", "教训"],
  knowledge: ["Knowledge", "知识"],
  task: ["Task", "任务"],
  note: ["Note", "笔记"],
  episode: ["Episode", "情景"],
  event: ["Event", "事件"],
  day: ["Day", "日"],
  week: ["Week", "周"],
  month: ["Month", "月"],
  year: ["Year", "年"],
  core: ["Core", "常驻"],
  base: ["Base", "底层"],
  none: ["None", "无"],
  observed: ["Observed", "亲历"],
  inferred: ["Inferred", "推断"],
  subjective: ["Subjective", "主观"],
  user: ["User", "用户"],
  assistant: ["Assistant", "助手"],
  steps: ["Steps", "操作步骤"],
  person: ["A person", "人工输入"],
  agent: ["An agent", "智能体"],
  summary: ["Summary", "自动总结"],
  refine: ["Refinement", "凝练"],
  import: ["Import", "导入"],
  repository: ["Repository", "仓库"],
  "heat-forget": ["Forgetting", "遗忘"],
  created: ["Created", "新建"],
  updated: ["Changed", "修改"],
  merged: ["Merged", "合并"],
  moved: ["Moved", "移动"],
  imported: ["Imported", "导入"],
  synced: ["Synced", "同步"],
  cued: ["Cues added", "补充线索"],
  curated: ["Curated", "归类"],
  restored: ["Restored", "恢复"],
  undeleted: ["Restored", "恢复"],
  deleted: ["Deleted", "删除"],
  archived: ["Archived", "归档"],
  unpinned: ["Unpinned", "取消常驻"],
  forgotten: ["Forgotten", "已遗忘"],
  superseded: ["Superseded", "已被取代"],
  edited: ["Reworded", "已改写"],
  promoted: ["Kept as a memory", "已保留为记忆"],
  left_behind: ["Named as left behind", "已说明不再使用"],
  new_value: ["Given another value", "换了新的值"],
  rival: ["Another tool was picked", "改用了别的工具"],
  lifted: ["Lifted", "已解除"],
  retracted: ["Taken back", "已收回"],
  replaced: ["Replaced, as a model read it", "模型判定已被取代"],
  chosen: ["The other was chosen", "已选定另一条"],
  rolled_up: ["Rolled up", "已汇总"],
  cold: ["Gone cold", "已冷却"],
  one_off: ["One-off", "单次性"],
  unpin: ["Unpin", "取消常驻"],
  archive: ["Archive", "归档"],
  delete: ["Delete", "删除"],
};

export const KINDS = ["preference", "env", "fact", "decision", "lesson", "knowledge", "task", "note"];
export const SCOPES = ["global", "project", "session"];

/** @param {string} name */
export function term(name) {
  const both = Object.hasOwn(TERMS, name) && TERMS[name];
  return both ? t(...both) : name.replaceAll("_", " ");
}

/** @param {string[]} names @returns {[string, string][]} */
export function termed(names) {
  return names.map((name) => [name, term(name)]);
}

/** @param {string} tag */
export function tagName(tag) {
  return tag.startsWith("origin:") ? term(tag.slice("origin:".length)) : tag;
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString(locale());
}

/** The daemon's, which filters by it, and not the browser's. @type {string | undefined} */
let timeZone;

/** @param {string} name @returns {boolean} Whether it is another than before. */
export function chooseZone(name) {
  const before = timeZone;
  timeZone = name;
  return before !== name;
}

export function zoneName() {
  return timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** @param {{held_from: string, held_until?: string | null}} held @param {(time: string) => string} [format] */
export function heldRange({ held_from, held_until }, format = day) {
  const from = format(held_from);
  return held_until ? `${from} – ${format(held_until)}` : t(`Since ${from}`, `自 ${from} 起`);
}

/** As a `datetime-local` input holds it. @param {string} time */
export function wallClock(time) {
  // Swedish writes ISO 8601.
  return new Date(time).toLocaleString("sv-SE", { timeZone }).replace(" ", "T").slice(0, 16);
}

/** @param {string} time */
export function day(time) {
  return new Date(time).toLocaleDateString(locale(), { dateStyle: "medium", timeZone });
}

/** @param {string} time */
export function minute(time) {
  return new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short", timeZone });
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31_557_600],
  ["month", 2_629_800],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** @param {string} time Past or future. */
export function relative(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (!unit) return t("just now", "刚刚");
  return new Intl.RelativeTimeFormat(locale()).format(Math.round(seconds / unit[1]), unit[0]);
}

/**
 * @param {string} text Items as someone types them, with commas of either language.
 * @param {string[]} [known] Those of these that hold a comma stay whole.
 */
export function splitList(text, known = []) {
  const whole = known.filter((item) => /[,，、]/.test(item) && text.includes(item));
  const rest = whole.reduce((left, item) => left.replace(item, ","), text);
  return [...whole, ...rest.split(/[,，、]/).map((item) => item.trim())].filter(Boolean);
}

const GIST_CHARS = 400;
// Fences, headings, list marks, table rules and backticks.
const MARKUP = /^ {0,3}(?:```.*|#{1,6} |[-*>] (?:\[[ x]\] )?|\|?[ :|-]{3,}$)|`/gm;
// Only in pairs and outside words, since 2**n and **/*.js are not emphasis.
const STRONG = /(?<!\w)\*\*(\p{L}[^*\n]*)\*\*(?!\w)/gu;

/** An excerpt without Markdown's commonest marks. @param {string} text */
export function gist(text) {
  return text.slice(0, GIST_CHARS).replace(MARKUP, "").replace(STRONG, "$1");
}
