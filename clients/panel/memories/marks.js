// The small signs that say what state a memory is in.

import { t } from "../language.js";
import { projectName } from "../place.js";
import { badge } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { term } from "../words.js";
import { unsaved } from "./unsaved.js";

/** @param {any} memory */
export function marks(memory) {
  return [
    unsaved.has(memory.id) && badge(t("Unsaved edit", "有未保存的修改"), "warm"),
    memory.outdated_by && badge(t("Outdated", "已过时"), "warm"),
    memory.pin && badge([icon("pin"), term(memory.pin)], "accent"),
    memory.priority > 0 && badge(t(`Priority ${memory.priority}`, `优先级 ${memory.priority}`), "accent"),
    memory.hidden && badge(t("Hidden", "已隐藏"), "warm"),
    memory.state === "archived" && badge(t("Archived", "已归档"), "warm"),
    memory.deleted && badge(t("Deleted", "已删除"), "danger"),
  ];
}

/** @param {any} memory */
export function whereabouts(memory) {
  const name = projectName(memory.project);
  return memory.scope === "session" ? `${name} · ${term("session")}` : name;
}

/** @param {number} heat */
export function heatDial(heat) {
  const label = t(`Heat ${heat.toFixed(2)}`, `热度 ${heat.toFixed(2)}`);
  const style = { "--heat": `${100 * Math.min(heat, 1)}%` };
  return h("span.heat", { role: "img", "aria-label": label, title: label, style });
}
