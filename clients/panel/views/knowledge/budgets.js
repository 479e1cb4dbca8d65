// How full each budget of the prompt is, and the quota of applied knowledge.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { badge, bar, card, field } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { change } from "../../ui/feedback.js";
import { number } from "../../words.js";
import { partName } from "./parts.js";

/** @param {any[]} uses @param {Record<string, any>} settings */
export function budgets(uses, settings) {
  const advice = t(
    "The quota of applied knowledge holds for every conversation. Base and core memories do not count against it.",
    "已应用知识的配额对所有对话生效，底层和常驻记忆不占配额。",
  );
  const limits = [
    limit(t("Most memories", "最多条数"), "prompt.applied_entries", settings, 1_000),
    limit(t("Most characters", "最多字符"), "prompt.applied_chars", settings, 100_000),
  ];
  return card(
    t("Budgets", "预算"),
    uses.length > 0 && h(".budgets", null, uses.map(budget)),
    h(".quota", null, h("small", null, advice), limits),
  );
}

/** @param {any} use */
function budget({ name, chars, max_chars, entries, max_entries, more }) {
  const amounts = [
    `${number(chars)} / ${number(max_chars)} ${t("characters", "字符")}`,
    max_entries !== null && `${number(entries)} / ${number(max_entries)} ${t("memories", "条")}`,
  ];
  // The bar shows whichever limit is nearer.
  const byEntries = max_entries > 0 && entries / max_entries > chars / max_chars;
  return h(
    ".budget",
    null,
    h(
      ".row",
      null,
      h("span.grow", null, partName(name)),
      more && badge(t("Some left out", "有未注入"), "warm"),
    ),
    byEntries ? bar(entries, max_entries, partName(name)) : bar(chars, max_chars, partName(name)),
    h("small", null, amounts.filter(Boolean).join(" · ")),
  );
}

/** @param {string} label @param {string} key @param {Record<string, any>} settings @param {number} max */
function limit(label, key, settings, max) {
  const onchange = () =>
    input.reportValidity() && change(() => call("settings.set", { values: { [key]: input.valueAsNumber } }));
  const input = h("input", {
    type: "number",
    required: true,
    min: 0,
    max,
    value: settings[key],
    key,
    onchange,
  });
  return field(label, input);
}
