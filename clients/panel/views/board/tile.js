// One memory on the board.

import { t } from "../../language.js";
import { hide, restore } from "../../memories/actions.js";
import { heatDial, marks, whereabouts } from "../../memories/marks.js";
import { href } from "../../route.js";
import { badge, button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { draggable } from "../../ui/drag.js";
import { change } from "../../ui/feedback.js";
import { gist, heldRange, minute, relative, term } from "../../words.js";

/** @param {any} hit @param {string[]} matched @param {import("./selection.js").Selection} selection */
export function tile(hit, matched, selection) {
  const text = gist(hit.text);
  // The past is only to read.
  const isPast = Boolean(hit.held_from);
  const away = !isPast && (hit.hidden || hit.deleted || hit.state === "archived");
  const back = () => change(() => (hit.hidden && !hit.deleted ? hide([hit.id], false) : restore([hit.id])));
  const element = h(
    `article.tile.${away ? "away" : ""}`,
    null,
    h(
      ".row.top",
      null,
      h("span.kind", null, term(hit.level ?? hit.kind)),
      isPast ? noLonger(hit) : [...marks(hit), selection.box(hit)],
    ),
    h(
      "a",
      { href: href(`memory/${hit.id}`), key: hit.id, draggable: false },
      hit.title && h("h3", null, highlighted(hit.title, matched)),
      h(`p.${hit.title ? "muted" : ""}`, null, highlighted(text, matched)),
    ),
    hit.tags.length > 0 &&
      h(
        ".row.labels",
        null,
        hit.tags.map((/** @type {string} */ tag) => badge(highlighted(tag, matched))),
      ),
    away && button(t("Restore", "恢复"), back, { icon: "undo", key: `restore:${hit.id}` }),
    h(
      "footer",
      null,
      h("span.grow", null, `${hit.group} · ${whereabouts(hit)}`),
      !isPast && [
        heatDial(hit.heat),
        h("time", { datetime: hit.at, title: minute(hit.at) }, relative(hit.at)),
      ],
    ),
    isPast && h("small", null, heldRange(hit)),
  );
  if (isPast) return element;
  return draggable(element, "memories", () => (selection.has(hit.id) ? selection.ids : [hit.id]));
}

/** A draft, in a listing of an earlier time. @param {any} draft */
export function draftTile(draft) {
  return h(
    "article.tile",
    null,
    h(".row.top", null, h("span.kind", null, t("Quotation", "引文")), noLonger(draft)),
    h("p", null, gist(draft.text)),
    h("footer", null, h("span.grow", null, whereabouts(draft))),
    h("small", null, heldRange({ ...draft, held_from: draft.at })),
  );
}

/** @param {{held_until?: string | null}} held */
function noLonger({ held_until }) {
  return Boolean(held_until) && badge(t("Changed since", "之后已改变"), "warm");
}

/** @param {string} text @param {string[]} words Whole words or their beginnings. */
function highlighted(text, words) {
  if (!words.length) return text;
  const patterns = words
    .toSorted((one, other) => other.length - one.length)
    .map((word) => {
      const exact = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      return /^[a-z]+$/.test(word) ? `(?<![a-z])${exact}[a-z]*` : exact;
    });
  const parts = text.split(new RegExp(`((?:${patterns.join("|")})+)`, "iu"));
  return parts.map((part, index) => (index % 2 ? h("mark", null, part) : part));
}
