// Toasts and questions.

import { announce } from "../daemon.js";
import { t } from "../language.js";
import { complaint } from "../sentences.js";
import { h } from "./dom.js";

const SHOWN_MS = 6_000;
export const toasts = h(".toasts", { "aria-live": "polite" });

/** @param {string} text @param {{failed?: boolean, undo?: () => unknown}} [options] */
export function toast(text, { failed, undo } = {}) {
  const onclick = () => {
    element.remove();
    if (undo) void change(undo);
  };
  const dismiss = h("button", { type: "button", onclick }, undo ? t("Undo", "撤销") : t("Close", "关闭"));
  const element = h(`.toast.${failed ? "failed" : ""}`, null, h("span", null, text), dismiss);
  toasts.append(element);
  if (toasts.children.length > 3) toasts.firstChild.remove();
  setTimeout(() => element.remove(), failed ? 3 * SHOWN_MS : SHOWN_MS);
}

/** Runs what the reader asked for, and shows its failure. @param {() => unknown} action */
export async function act(action) {
  try {
    await action();
  } catch (error) {
    toast(complaint(error), { failed: true });
  }
}

/** As `act`, and then every live part is drawn again. @param {() => unknown} action */
export async function change(action) {
  await act(action);
  announce("changed");
}

/**
 * Resolves to whether it was accepted. If `action` fails, the dialog stays open and says why.
 * Once begun, `action` cannot be called back, so neither can the dialog be cancelled.
 * @param {string} title
 * @param {import("./dom.js").Child} body
 * @param {{accept?: string, danger?: boolean, action?: () => unknown, only?: boolean}} [options]
 *   `only` is for a notice, which has nothing to cancel.
 * @returns {Promise<boolean>}
 */
export function ask(title, body, { accept = t("OK", "确定"), danger, action, only } = {}) {
  const problem = h("p.problem", { role: "alert" });
  let accepted = false;
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    yes.disabled = no.disabled = true;
    try {
      await action?.();
      accepted = true;
      dialog.close();
    } catch (error) {
      problem.textContent = complaint(error);
      yes.disabled = no.disabled = false;
    }
  };
  const no = h("button.button", { type: "button", onclick: () => dialog.close() }, t("Cancel", "取消"));
  const yes = h(`button.button.${danger ? "danger" : "primary"}`, null, accept);
  const parts = [
    h("h2", null, title),
    h(".stack", null, body),
    problem,
    h(".row.end", null, !only && no, yes),
  ];
  let isTypedIn = false;
  const oninput = (/** @type {Event} */ event) => {
    isTypedIn ||= event instanceof InputEvent;
  };
  const oncancel = (/** @type {Event} */ event) => {
    if (!isTypedIn || event.target !== dialog) return;
    event.preventDefault();
    isTypedIn = false;
    problem.textContent = t(
      "Press Escape again to discard what you typed.",
      "再按一次 Esc 将放弃已输入的内容。",
    );
  };
  const dialog = h("dialog", { "aria-label": title, oncancel }, h("form", { onsubmit, oninput }, parts));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      // A browser lets no page refuse a second Escape.
      if (no.disabled && !accepted) return dialog.showModal();
      dialog.remove();
      resolve(accepted);
    });
  });
}
