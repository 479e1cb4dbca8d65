// Each text is written in both languages where it is used, so that neither can be left behind.

import { embedded } from "./theme.js";

let chinese = (embedded ? parent.document.documentElement.lang : navigator.language).startsWith("zh");

/** @param {string} setting The daemon's `language`. A choice made on this page comes first. */
export function chooseLanguage(setting) {
  const choice = localStorage.getItem("memoryd.language") ?? setting;
  if (choice !== "auto") chinese = choice === "zh";
  document.documentElement.lang = locale();
}

export function switchLanguage() {
  localStorage.setItem("memoryd.language", chinese ? "en" : "zh");
  location.reload();
}

/** After the daemon's `language` was set from this page. */
export function followLanguageSetting() {
  localStorage.removeItem("memoryd.language");
  location.reload();
}

export function locale() {
  return chinese ? "zh-CN" : "en";
}

/**
 * Call it while drawing, never while a module loads: the language is not known by then.
 * @param {string} english
 * @param {string} inChinese
 */
export function t(english, inChinese) {
  return chinese ? inChinese : english;
}
