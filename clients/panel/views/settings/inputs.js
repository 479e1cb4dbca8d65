// The control for a setting, chosen by its schema.

import { DaemonError } from "../../daemon.js";
import { t } from "../../language.js";
import { href } from "../../route.js";
import { h, put } from "../../ui/dom.js";
import { number } from "../../words.js";

/** @typedef {import("./described.js").Setting} Setting */
/** @typedef {import("./described.js").Model} Model */
/**
 * @typedef {object} Input
 * @property {import("../../ui/dom.js").Child} element
 * @property {HTMLElement} field What the label names.
 * @property {string} look Classes for the row, joined by dots.
 * @property {boolean} typed Whether it holds text that a refusal should leave in place.
 * @property {() => string} held Its state, for comparing.
 * @property {() => boolean} isReady Whether a change is to be saved.
 * @property {() => unknown} read
 * @property {(value: any) => void} write
 * @property {(value: any) => string} spell
 * @property {(models: Model[]) => boolean} [offer] Returns whether the choices have changed.
 */

const CUSTOM = "custom";

/** @param {Setting} setting @returns {Input} */
export function inputFor(setting) {
  const { schema } = setting;
  if (schema.type === "boolean") return onOrOff();
  if (schema.enum) return oneOf(setting);
  if (schema.format === "model") return modelPicker();
  if (schema.format === "text") return linkToEditor();
  if (schema.type === "array") return lines(schema);
  return schema.type === "string" ? text(setting) : amount(schema);
}

/** @param {any} field @param {Partial<Input>} own @returns {Input} */
function plain(field, own) {
  return {
    element: field,
    field,
    look: "",
    typed: true,
    held: () => field.value,
    isReady: () => true,
    read: () => field.value.trim(),
    write: (value) => {
      field.value = value;
    },
    spell: (value) => `${value}` || t("empty", "空"),
    ...own,
  };
}

function onOrOff() {
  const box = h("input", { type: "checkbox", role: "switch" });
  return plain(box, {
    look: "small",
    typed: false,
    held: () => `${box.checked}`,
    read: () => box.checked,
    write: (value) => {
      box.checked = value;
    },
    spell: (value) => (value ? t("on", "开") : t("off", "关")),
  });
}

/** @param {Setting} setting */
function oneOf({ schema, choices }) {
  const spell = (/** @type {string} */ value) => (choices[value] ? t(...choices[value]) : value);
  /** @type {string[]} */
  const values = [...new Set([...Object.keys(choices), ...schema.enum])];
  const field = h(
    "select",
    null,
    values.map((value) => h("option", { value }, spell(value))),
  );
  return plain(field, { typed: false, spell });
}

/** @param {Setting["schema"]} schema */
function amount(schema) {
  // Not `type="number"`, which hides what it cannot read and changes under the scroll wheel.
  const field = h("input.amount", {
    inputmode: schema.type === "integer" ? "numeric" : "decimal",
    autocomplete: "off",
  });
  const read = () => {
    const digits = field.value
      .normalize("NFKC")
      .trim()
      .replace(/,(?=\d{3}\b)/g, "");
    return digits && Number.isFinite(Number(digits)) ? Number(digits) : digits;
  };
  return plain(field, { look: "small", read, spell: number });
}

/** @param {Setting} setting */
function text(setting) {
  const { schema } = setting;
  const field = h("input", {
    placeholder: schema.examples?.[0],
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
  });
  if (schema.format !== "timezone") return plain(field, {});
  const zones = new Set([setting.default, ...Intl.supportedValuesOf("timeZone")]);
  const list = h(
    "datalist",
    { id: `zones-${setting.key}` },
    [...zones].map((value) => h("option", { value })),
  );
  field.setAttribute("list", list.id);
  return plain(field, { element: [field, list] });
}

/** An item on each line; in a list of lists, with commas between its words. @param {Setting["schema"]} schema */
function lines(schema) {
  const nested = schema.items.type === "array";
  const spelled = (/** @type {any[]} */ items) => items.map((item) => (nested ? item.join(", ") : item));
  const split = (/** @type {string} */ whole, /** @type {RegExp} */ at) =>
    whole
      .split(at)
      .map((part) => part.trim())
      .filter(Boolean);
  const field = h("textarea", {
    rows: 3,
    spellcheck: "false",
    placeholder: spelled(schema.examples?.[0] ?? []).join("\n"),
  });
  const hint = nested
    ? t("A group on each line, with commas between its words.", "每行一组，词与词之间用逗号分隔。")
    : t("One on each line.", "每行一项。");
  return plain(field, {
    element: [field, h("small", null, hint)],
    read: () => split(field.value, /\n/).map((line) => (nested ? split(line, /[,，、]/) : line)),
    write: (value) => {
      field.value = spelled(value).join("\n");
    },
    spell: (value) => spelled(value).join("; ") || t("none", "无"),
  });
}

function linkToEditor() {
  const link = h("a.button", { href: href("settings", { tab: "instructions" }) }, t("Edit", "编辑"));
  return plain(link, {
    look: "small.long-text",
    typed: false,
    held: () => "",
    write: () => {},
    spell: () => t("empty", "空"),
  });
}

/** Automatic, one of those listed, or one that is typed. */
function modelPicker() {
  const custom = h("input", {
    placeholder: "provider/model",
    "aria-label": t("Custom model", "自定义模型"),
    spellcheck: "false",
  });
  const onchange = () => {
    custom.hidden = field.value !== CUSTOM;
    custom.focus();
  };
  const field = h("select", { onchange });
  /** @type {Model[]} */
  let listed = [];
  const routeOf = (/** @type {Model} */ { provider, model }) => `${provider}/${model}`;
  const option = (/** @type {Model} */ each) =>
    h("option", { value: routeOf(each) }, routeOf(each), each.paused && t(" (paused)", "（已暂停）"));
  const write = (/** @type {string} */ value) => {
    const sources = [...Map.groupBy(listed, ({ agent }) => agent)].map(([agent, models]) => {
      const label = agent ? t(`Lent by ${agent}`, `由 ${agent} 借出`) : t("Endpoint", "接口");
      return h("optgroup", { label }, models.map(option));
    });
    put(
      field,
      h("option", { value: "" }, t("Automatic", "自动")),
      sources,
      h("option", { value: CUSTOM }, t("Custom…", "自定义…")),
    );
    custom.hidden = !value || listed.some((each) => routeOf(each) === value);
    field.value = custom.hidden ? value : CUSTOM;
    custom.value = custom.hidden ? "" : value;
  };
  const read = () => {
    if (field.value !== CUSTOM) return field.value;
    // The daemon would take half a route, and go on choosing by itself.
    if (/^[^/\s]+\/\S/.test(custom.value.trim())) return custom.value.trim();
    throw new DaemonError(
      "incomplete",
      t("Write it as `provider/model`.", "请写成 `provider/model` 的形式。"),
    );
  };
  return plain(field, {
    element: [field, custom],
    held: () => `${field.value}\n${custom.value}`,
    isReady: () => field.value !== CUSTOM || custom.value !== "",
    read,
    write,
    spell: (value) => value || t("automatic", "自动"),
    offer: (models) => {
      const changed = JSON.stringify(models) !== JSON.stringify(listed);
      listed = models;
      return changed;
    },
  });
}
