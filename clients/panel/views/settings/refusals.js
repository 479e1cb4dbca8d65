// Why a value was refused, said from its schema: the validator's own words are a programmer's.

import { t } from "../../language.js";
import { sentence } from "../../sentences.js";
import { number } from "../../words.js";

/** @param {import("./described.js").Setting} setting @param {import("../../daemon.js").DaemonError} error */
export function whyRefused({ key, schema }, { type, field = "", message }) {
  // The fault may also be that of another setting, in a file that was edited by hand.
  if (type !== "invalid_params" || field.replace(/\[.*/, "") !== key) return sentence(message);
  const problem = message.slice(`${field}: `.length);
  const positions = field.match(/(?<=\[)\d+/g) ?? [];
  const part = positions.reduce((outer) => outer.items, schema);
  const said = sentence(problem);
  const rule =
    (problem.startsWith("is not in the right form") && form(schema.examples)) ||
    (problem.startsWith("expected") && demand(part)) ||
    said.charAt(0).toUpperCase() + said.slice(1) + t(".", "。");
  const item = Number(positions[0]) + 1;
  return item ? t(`Item ${item}: ${rule}`, `第 ${item} 项：${rule}`) : rule;
}

/** @param {any[]} examples */
function form(examples) {
  const [example] = examples.flat();
  return t(`This is not in the right form. For example: \`${example}\``, `格式不正确。例如：\`${example}\``);
}

/** @param {Record<string, any>} schema */
function demand(schema) {
  if (schema.type === "array") {
    const [least, most] = [schema.minItems ?? 0, schema.maxItems].map(number);
    return t(`Must have from ${least} to ${most} entries.`, `须有 ${least} 到 ${most} 项。`);
  }
  if (schema.maxLength) {
    const most = number(schema.maxLength);
    return t(`Must have at most ${most} characters.`, `最多 ${most} 个字符。`);
  }
  if (schema.maximum === undefined) return null;
  const [least, most] = [schema.minimum ?? schema.exclusiveMinimum, schema.maximum].map(number);
  return schema.type === "integer"
    ? t(`Must be a whole number from ${least} to ${most}.`, `须为 ${least} 到 ${most} 之间的整数。`)
    : t(`Must be a number above ${least}, up to ${most}.`, `须为大于 ${least} 且不超过 ${most} 的数。`);
}
