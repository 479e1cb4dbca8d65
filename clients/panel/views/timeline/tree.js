// Episodes that open to show their text and what they were made from, down to the messages.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { chosenProject, projectName } from "../../place.js";
import { href } from "../../route.js";
import { badge } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { act } from "../../ui/feedback.js";
import { icon } from "../../ui/icons.js";
import { message } from "../../ui/message.js";
import { Pager } from "../../ui/pager.js";
import { prose } from "../../ui/prose.js";
import { gist, number } from "../../words.js";
import { levelName, naming } from "./periods.js";

export const PAGE = 20;
// A roll-up heads each of its parts with a line in bold, often a bare date.
const SECTION = /^\*\*(.+)\*\*$/gm;

/** @type {Map<string, Pager>} The open episodes. They stay open through a redraw, or a visit to a memory's page. */
const opened = new Map();

/**
 * One page of `timeline.browse`, or false if it is empty.
 * @param {object} params
 * @param {Pager} pager
 * @param {() => unknown} redraw
 * @returns {Promise<HTMLElement | false>}
 */
export async function branch(params, pager, redraw) {
  const { items, buttons } = await pager.load(async (page) => {
    const { entries, total } = await call("timeline.browse", { ...params, ...page });
    return { items: entries, total };
  }, redraw);
  const top = !("id" in params);
  const nodes = items.map((hit) => (hit.source === "messages" ? message(hit) : episode(hit, top, redraw)));
  return items.length > 0 && h(".branch", null, await Promise.all(nodes), buttons);
}

/** @param {any} hit @param {boolean} top @param {() => unknown} redraw */
async function episode(hit, top, redraw) {
  const { title, when } = naming(hit);
  const count = number(hit.source_count);
  const facts = [
    when,
    top && !chosenProject() && projectName(hit.project),
    hit.level === "session" && hit.origin.agent,
    hit.source_count > 0 && t(hit.source_count === 1 ? "1 source" : `${count} sources`, `${count} 条来源`),
  ];
  const body = h(".episode-body");
  const fill = async () => {
    const pager = opened.get(hit.id);
    const content = pager && (await inside(hit, pager, redraw));
    if (pager !== opened.get(hit.id)) return;
    put(body, content);
    head.ariaExpanded = String(Boolean(pager));
  };
  const onclick = () => {
    if (!opened.delete(hit.id)) opened.set(hit.id, new Pager(hit.id, PAGE));
    return act(fill);
  };
  const head = h(
    "button.episode-head",
    { type: "button", key: hit.id, onclick },
    icon("next"),
    h(
      "span.grow",
      null,
      h(
        "span.row",
        null,
        h("strong", null, title),
        badge(levelName(hit.level ?? hit.kind), hit.bucket && hit.level !== "session" ? "accent" : ""),
        h("small", null, facts.filter(Boolean).join(" · ")),
      ),
      h("span.gist", null, gist(hit.text.replace(SECTION, "$1 "))),
    ),
  );
  await fill();
  return h("article.episode", null, head, body);
}

/** @param {any} hit @param {Pager} pager @param {() => unknown} redraw */
async function inside(hit, pager, redraw) {
  const [text, sources] = await Promise.all([
    prose(hit.text),
    hit.source_count > 0 && branch({ id: hit.id }, pager, redraw),
  ]);
  const link = h(
    "a",
    { href: href(`memory/${hit.id}`), key: `open:${hit.id}` },
    t("Open or edit", "查看或编辑"),
  );
  const gone = t("What it was made from is hidden, or no longer kept.", "它的来源已隐藏，或已不再保留。");
  return [text, link, sources || (hit.source_count > 0 && h("small", null, gone))];
}
