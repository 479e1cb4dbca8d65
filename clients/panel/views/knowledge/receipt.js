// The exact text that the model gets, section by section, beside why each memory is in it or not.

import { t } from "../../language.js";
import { href } from "../../route.js";
import { badge, button, card } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { toast } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { number } from "../../words.js";
import { partName } from "./parts.js";

/** @type {Record<string, string>} The section that holds a budget, where their names differ. */
const SECTION_OF = { user: "core", applied: "knowledge" };

/** @param {any} explained @param {Set<string>} folded The sections that the reader has closed. */
export function receipt({ stored, sections, lines }, folded) {
  /** @type {{name: string, text: string}[]} */
  const texts = [...sections, { name: "context", text: "" }];
  const parts = texts.map(({ name: full, text }) => {
    const name = full.replace("memory:", "");
    const own = lines.filter((/** @type {any} */ { place }) => (SECTION_OF[place] ?? place) === name);
    return (text || own.length > 0) && section(name, text, own, folded);
  });
  const whole = texts.flatMap(({ text }) => text || []).join("\n\n");
  const copy = async () => {
    await navigator.clipboard.writeText(whole);
    toast(t("Copied.", "已复制。"));
  };
  const title = [
    h("h2", null, t("What the model gets", "模型看到的内容")),
    stored ? badge(t("In use", "使用中"), "accent") : badge(t("From its next step", "下一步起生效")),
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

/** @param {string} name @param {string} text @param {any[]} lines @param {Set<string>} folded */
function section(name, text, lines, folded) {
  const size = [...text].length;
  const out = lines.filter((line) => !line.included).length;
  const ontoggle = () => (element.open ? folded.delete(name) : folded.add(name));
  const element = h(
    "details.part",
    { open: !folded.has(name), ontoggle },
    h(
      "summary",
      { key: `section:${name}` },
      h("strong", null, partName(name)),
      size > 0 && h("small", null, t(`${number(size)} characters`, `${number(size)} 字符`)),
      out > 0 && badge(t(`${out} left out`, `${out} 条未注入`), "warm"),
    ),
    h(".columns", null, text && h("pre.verbatim", null, text), lines.length > 0 && reasons(lines)),
  );
  return element;
}

/** The memories under each reason, those that are in first. @param {any[]} lines */
function reasons(lines) {
  const ordered = lines.toSorted((one, other) => other.included - one.included);
  const link = (/** @type {any} */ { id, excerpt, quoted }) =>
    h(
      "li",
      null,
      h(
        "a",
        { href: href(quoted ? "review" : `memory/${id}`), title: excerpt, key: `line:${id}` },
        excerpt || id,
      ),
    );
  const groups = [...Map.groupBy(ordered, (line) => line.why).values()].map((alike) => {
    const [{ included, explanation }] = alike;
    const verdict = included
      ? badge([icon("check"), t("In", "已注入")], "accent")
      : badge([icon("close"), t("Out", "未注入")], "warm");
    return h(".reason", null, h("p", null, verdict, " ", explanation), h("ul", null, alike.map(link)));
  });
  return h(".stack", null, groups);
}
