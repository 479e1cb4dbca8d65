// The exact text that the model gets, section by section, beside why each memory is in it or not.

import { t } from "../../language.js";
import { href } from "../../route.js";
import { badge, button, card } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { toast } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { showTurn } from "../../ui/turn.js";
import { number } from "../../words.js";
import { leaveOut } from "./choice.js";
import { partName } from "./parts.js";

/** @type {Record<string, string>} The section that holds a budget, where their names differ. */
const SECTION_OF = { user: "core", applied: "knowledge" };

/** @typedef {import("./choice.js").Asker} Asker */

/** @param {any} explained @param {Set<string>} folded The sections that the reader has closed. @param {Asker} [asker] */
export function receipt({ stored, sections, context, lines, budgets }, folded, asker = {}) {
  const later = asker.session
    ? [
        { name: "context", text: "" },
        { name: "next", text: context },
      ]
    : [{ name: "first", text: context }];
  /** @type {{name: string, text: string}[]} */
  const texts = [...sections, ...later, { name: "withheld", text: "" }];
  const sectionOf = (/** @type {string} */ place) =>
    place === "context" && !asker.session ? "first" : (SECTION_OF[place] ?? place);
  const parts = texts.map(({ name: full, text }) => {
    const name = full.replace("memory:", "");
    const own = lines.filter((/** @type {any} */ { place }) => sectionOf(place) === name);
    let unlisted = 0;
    for (const use of budgets) if (sectionOf(use.name) === name) unlisted += use.unlisted;
    return (text || own.length > 0) && section({ name, text, lines: own, unlisted }, folded, asker);
  });
  const whole = texts.flatMap(({ text }) => text || []).join("\n\n");
  const copy = async () => {
    await navigator.clipboard.writeText(whole);
    toast(t("Copied.", "已复制。"));
  };
  const title = [
    h("h2", null, t("What the model gets", "模型看到的内容")),
    asker.session &&
      (stored ? badge(t("In use", "使用中"), "accent") : badge(t("From its next step", "下一步起生效"))),
  ];
  return card(
    null,
    h(
      "header.row",
      null,
      h(".row.grow", null, title),
      button(t("Copy", "复制"), copy, { look: "quiet", disabled: !whole }),
    ),
    parts.some(Boolean)
      ? h(".list", null, parts)
      : h("p.muted", null, t("Nothing at all.", "没有任何内容。")),
  );
}

/** @param {{name: string, text: string, lines: any[], unlisted: number}} part @param {Set<string>} folded @param {Asker} asker */
function section({ name, text, lines, unlisted }, folded, asker) {
  const size = [...text].length;
  const out = lines.filter((line) => !line.included).length + unlisted;
  const rest = t(`And ${number(unlisted)} more that rank lower.`, `另有 ${number(unlisted)} 条排在更后面。`);
  const why = h(".stack", null, reasons(lines, asker), unlisted > 0 && h("small", null, rest));
  const ontoggle = () => (element.open ? folded.delete(name) : folded.add(name));
  const element = h(
    "details.part",
    { open: !folded.has(name), ontoggle },
    h(
      "summary",
      { key: `section:${name}` },
      h("strong", null, partName(name)),
      size > 0 && h("small", null, t(`${number(size)} characters`, `${number(size)} 字符`)),
      out > 0 && badge(t(`${number(out)} left out`, `${number(out)} 条未注入`), "warm"),
    ),
    h(".columns", null, text && h("pre.verbatim", null, text), lines.length > 0 && why),
  );
  return element;
}

/** The memories under each reason, those that are in first. @param {any[]} lines @param {Asker} [asker] */
export function reasons(lines, asker = {}) {
  const ordered = lines.toSorted((one, other) => other.included - one.included);
  const link = (/** @type {any} */ line) => {
    const { id, excerpt, quoted, included, why } = line;
    const key = `line:${id}`;
    const words = quoted
      ? h("button.excerpt", { type: "button", key, onclick: () => showTurn(line) }, excerpt || id)
      : h("a.excerpt", { href: href(`memory/${id}`), key }, excerpt || id);
    const label = included ? t("Leave out", "排除") : t("Let in", "取消排除");
    const offered = asker.session && (included || why === "left_out");
    const flip = () => leaveOut(asker, id, included);
    return h("li", null, words, offered && button(label, flip, { look: "quiet", key: `out:${id}` }));
  };
  const groups = [...Map.groupBy(ordered, (line) => line.why).values()].map((alike) => {
    const [{ included, explanation }] = alike;
    const verdict = included
      ? badge([icon("check"), t("In", "已注入")], "accent")
      : badge([icon("close"), t("Out", "未注入")], "warm");
    return h(".reason", null, h("p", null, verdict, " ", explanation), h("ul", null, alike.map(link)));
  });
  return h(".stack", null, groups);
}
