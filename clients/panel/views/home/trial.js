// What an agent would be told for a request. Asking is no use of any memory.

import { call } from "../../daemon.js";
import { locale, t } from "../../language.js";
import { h, put } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { reasons, receipt } from "../knowledge/receipt.js";

const FOR_THE_REQUEST = ["relevant", "past", "outdated"];

/** @param {{project?: string}} where */
export function trial(where) {
  const label = t("Try a request", "试一个请求");
  const answer = h("div", { "aria-live": "polite" });
  const input = h("input.grow", {
    type: "search",
    "aria-label": label,
    placeholder: t(
      "Type a request, and see what an agent would be told",
      "输入一个请求，看看智能体会得知什么",
    ),
    oninput: () => input.value || put(answer),
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    put(answer, told({ ...where, text: input.value.trim() || null }));
  };
  const form = h("form.row", { onsubmit }, input, h("button.button.primary", null, label));
  return h("section.trial", { "aria-label": label }, form, answer);
}

/** @param {object} request */
function told(request) {
  const folded = new Set(["protocol"]);
  let open = false;
  return live(["memory.changed", "draft.changed", "settings.changed"], async () => {
    const explained = await call("prompt.explain", { ...request, language: locale().slice(0, 2) });
    /** @type {any[]} */
    const lines = explained.lines;
    if (explained.budgets.length === 0) return h("p.card", null, explained.notes);
    const own = lines.filter(({ why }) => FOR_THE_REQUEST.includes(why));
    const always = new Set(lines.filter((line) => line.included && !own.includes(line)).map(({ id }) => id))
      .size;
    const ontoggle = () => {
      open = whole.open;
    };
    const summary = t(
      `The exact text, with what every conversation begins with (${always})`,
      `完整原文，含每次对话开始时都会得知的内容（${always} 条）`,
    );
    const whole = h(
      "details",
      { open, ontoggle },
      h("summary", { key: "whole" }, summary),
      receipt(explained, folded),
    );
    const nothing = t(
      "Nothing beyond what every conversation begins with.",
      "除了每次对话开始时的内容，没有别的。",
    );
    return h(
      ".card",
      null,
      h("h2", null, t("Told for this request", "针对这个请求告知的内容")),
      !own.some((line) => line.included) && h("p.muted", null, nothing),
      own.length > 0 && reasons(own),
      whole,
    );
  });
}
