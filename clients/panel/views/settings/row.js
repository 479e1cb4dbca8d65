// One setting: its name and meaning, its control, and why a value was refused.

import { call, DaemonError } from "../../daemon.js";
import { followLanguageSetting, t } from "../../language.js";
import { coded } from "../../ui/coded.js";
import { button } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { meaningOf, titleOf } from "./described.js";
import { inputFor } from "./inputs.js";
import { whyRefused } from "./refusals.js";

/** @typedef {import("./described.js").Setting} Setting */

const SAVED_MS = 2_500;
let serial = 0;

/** @param {Pick<Setting, "value" | "default">} setting */
export function isChanged(setting) {
  return JSON.stringify(setting.value) !== JSON.stringify(setting.default);
}

/** @param {Setting} setting */
export function settingRow(setting) {
  const id = `setting-${++serial}`;
  const input = inputFor(setting);
  const problem = h("p.problem", { role: "alert", id: `${id}-problem` });
  const saved = h("small.saved", { role: "status" });
  let { value } = setting;
  // What the control held when it was last given a value. If it holds anything else, that is the reader's.
  let given = "";
  let saving = Promise.resolve();
  let unanswered = 0;

  const offerReset = () => {
    reset.hidden = !isChanged({ value, default: setting.default });
  };
  const show = () => {
    input.write(value);
    given = input.held();
    put(problem);
    input.field.ariaInvalid = null;
    offerReset();
  };
  const send = async (/** @type {() => unknown} */ read) => {
    const sent = input.held();
    try {
      value = (await call("settings.set", { values: { [setting.key]: read() } }))[setting.key];
      if (input.held() === sent) show();
      put(saved, icon("check"), t("Saved", "已保存"));
      setTimeout(() => put(saved), SAVED_MS);
      if (setting.key === "language") followLanguageSetting();
    } catch (error) {
      if (!(error instanceof DaemonError)) throw error;
      // A switch or a choice that stayed as it was put would look as if it had been saved.
      if (!input.typed) show();
      put(saved);
      put(problem, coded(whyRefused(setting, error)));
      input.field.ariaInvalid = "true";
    }
  };
  // One after another, so that the last change is the one that stays.
  const save = (/** @type {() => unknown} */ read) => {
    unanswered++;
    saving = saving
      .then(() => send(read))
      .catch(reportError)
      .finally(() => unanswered--);
    return saving;
  };

  const restoreDefault = async () => {
    await save(() => null);
    input.field.focus();
  };
  const usual = input.spell(setting.default);
  const reset = button(t(`Back to the default: ${usual}`, `恢复默认值：${usual}`), restoreDefault, {
    look: "quiet",
    icon: "undo",
    bare: true,
  });
  const onchange = () => input.isReady() && save(input.read);
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Escape" && !event.isComposing && show();
  // Typing the old value again fires no change if the field was never left.
  const onfocusout = () => input.held() === given && !unanswered && input.typed && show();
  input.field.id = id;
  input.field.setAttribute("aria-describedby", `${id}-meaning ${id}-problem`);
  const element = h(
    `.setting.${input.look}`,
    null,
    h(
      ".setting-words",
      null,
      h("div", null, h("label", { for: id }, titleOf(setting)), saved, h("code.key", null, setting.key)),
      h("small", { id: `${id}-meaning` }, coded(meaningOf(setting))),
    ),
    h(".setting-control", null, reset, h("div", { onchange, onkeydown, onfocusout }, input.element)),
    problem,
  );
  show();
  return {
    element,
    setting,
    /** @param {Setting[]} latest @param {import("./described.js").Model[]} models */
    follow(latest, models) {
      if (unanswered) return;
      const before = JSON.stringify(value);
      value = latest.find(({ key }) => key === setting.key)?.value ?? value;
      if (input.held() !== given) return offerReset();
      if (input.offer?.(models) || JSON.stringify(value) !== before) show();
    },
  };
}
