import { t } from "../../language.js";

/** The name of a prompt's section or budget, or of a place in its receipt. @param {string} name */
export function partName(name) {
  /** @type {Record<string, string>} */
  const names = {
    date: t("Date", "日期"),
    custom: t("Your instructions", "自定义提示词"),
    protocol: t("How to use memory", "记忆使用说明"),
    soul: "soul.md",
    user: t("About you", "关于你"),
    base: t("Base memories", "底层记忆"),
    core: t("Core memories", "常驻记忆"),
    index: t("Index of groups", "记忆组索引"),
    knowledge: t("Applied knowledge", "已应用的知识"),
    applied: t("Applied knowledge", "已应用的知识"),
    last_time: t("Last time", "上次对话"),
    context: t("Added during the conversation", "对话中追加"),
    next: t("At its next step", "下一步将追加"),
    first: t("With the first message", "随第一条消息"),
    withheld: t("Withheld", "不告知"),
  };
  return names[name] ?? name;
}
