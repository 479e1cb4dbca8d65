// A memory's fields as controls, and what was changed in them.

import { t } from "../../language.js";
import { suggesting } from "../../memories/moving.js";
import { field, select, toggle } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { splitList, termed, wallClock } from "../../words.js";
import { fields } from "./fields.js";

/** @typedef {import("./fields.js").Field} Field */

/**
 * @param {any} memory Empty for a new one, whose untouched fields are left to the daemon.
 * @param {Record<string, any>} unsaved What was typed before the reader left this form.
 */
export async function form(memory, unsaved) {
  const [group, knownGroups] = await suggesting("group", { placeholder: "Knowledge" });
  const text = h("textarea.source", {
    "aria-label": t("Text", "正文"),
    placeholder: t(
      "What should be remembered? Markdown and $maths$ work.",
      "要记住什么？支持 Markdown 和 $公式$。",
    ),
  });
  /** @type {Record<string, any>} */
  const special = { group, text };
  const parts = Object.entries(fields())
    .filter(([, { episodes }]) => !episodes || memory.kind === "episode")
    .map(([name, definition]) => {
      const { label, type, hint } = definition;
      const wrapper = type === "switch" && toggle(label, false);
      const control = special[name] ?? (wrapper ? wrapper.control : controlFor(definition, !memory.id));
      const slot = wrapper ? "checked" : "value";
      control[slot] = shown(definition, memory[name], !memory.id);
      // Read back, since a control normalises line ends and the like.
      const initial = control[slot];
      control[slot] = unsaved[name] ?? initial;
      const node = wrapper || (name === "text" ? text : field(label, control, hint));
      return { name, type, node, initial, read: () => control[slot] };
    });
  const changed = () => parts.filter(({ read, initial }) => read() !== initial);
  return {
    text,
    /** @type {Record<string, HTMLElement>} */
    nodes: { ...Object.fromEntries(parts.map(({ name, node }) => [name, node])), knownGroups },
    typed: () => Object.fromEntries(changed().map(({ name, read }) => [name, read()])),
    /** @returns {Record<string, any>} */
    changes: () =>
      Object.fromEntries(changed().map(({ name, type, read }) => [name, sent(name, type, read(), memory)])),
  };
}

/** @param {Field} definition @param {boolean} isNew */
function controlFor({ label, type, choices = [], range }, isNew) {
  const automatic = t("Automatic", "自动");
  if (type === "choice") {
    return select(label, isNew ? [["", automatic], ...termed(choices)] : termed(choices), "");
  }
  if (range)
    return h("input", { type, min: range[0], max: range[1], placeholder: automatic, required: !isNew });
  return type === "time" ? h("input", { type: "datetime-local", required: !isNew }) : h("input");
}

/** @param {Field} definition @param {any} value @param {boolean} isNew */
function shown({ type }, value, isNew) {
  if (type === "list") return value?.join(", ") ?? "";
  if (type === "time" && value) return wallClock(value);
  return value ?? (type === "choice" && !isNew ? "none" : "");
}

/** @param {string} name @param {Field["type"]} type @param {any} value @param {any} memory */
function sent(name, type, value, memory) {
  if (type === "list") return splitList(value, memory[name]);
  if (type === "number") return Number(value);
  return ["key", "bucket"].includes(name) ? value || null : value;
}
