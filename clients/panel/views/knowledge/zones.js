// The applied and the available groups, between which a tile moves by drag or by click.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { badge, button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { draggable, dropTarget } from "../../ui/drag.js";
import { icon } from "../../ui/icons.js";
import { number, term } from "../../words.js";
import { applyDefault, applyNothing, loadChoice, setApplied } from "./choice.js";
import { pickMemories } from "./picking.js";

/** @typedef {import("./choice.js").Asker} Asker */

/** @param {Asker} asker @param {import("../../ui/pager.js").Pager} pager @param {() => unknown} redraw */
export async function zones(asker, pager, redraw) {
  const { applied, groups } = await loadChoice(asker);
  const picked = await Promise.all(applied.ids.map((id) => call("memory.get", { id })));
  const on = groups.filter(({ name }) => applied.groups.includes(name));
  const off = groups.filter((group) => !on.includes(group));
  const page = await pager.through(off, redraw);
  const states = {
    default: badge(t("Default", "默认")),
    chosen: badge(t("Chosen here", "本会话自选"), "accent"),
    none: badge(t("Nothing", "全部关闭"), "warm"),
  };
  const nothing = on.length + picked.length === 0;
  const left = zone(
    [h("h2", null, t("Applied", "已应用")), states[applied.state]],
    [
      asker.session &&
        button(t("Use the default", "恢复默认"), () => applyDefault(asker), {
          look: "quiet",
          disabled: applied.state === "default",
        }),
      button(t("Apply nothing", "全部关闭"), () => applyNothing(asker), { look: "quiet", disabled: nothing }),
    ],
    [...on.map((group) => groupTile(asker, group, true)), ...picked.map((each) => memoryTile(asker, each))],
    t(
      "Click a group, or drag it here. Base and core memories are given either way.",
      "点击记忆组，或把它拖到这里。底层和常驻记忆始终会注入。",
    ),
  );
  const right = zone(
    [h("h2", null, t("Available", "可应用"))],
    [
      asker.session &&
        button(t("Pick single memories", "指定单条记忆"), () => pickMemories(asker), {
          look: "quiet",
          icon: "search",
        }),
    ],
    page.items.map((group) => groupTile(asker, group, false)),
    t("Every group is applied.", "所有记忆组都已应用。"),
  );
  if (page.buttons) right.append(page.buttons);
  return h(
    ".zones",
    null,
    dropTarget(left, { group: (name) => setApplied(asker, "groups", name, true) }),
    dropTarget(right, {
      group: (name) => setApplied(asker, "groups", name, false),
      memories: ([id]) => setApplied(asker, "ids", id, false),
    }),
  );
}

/** @param {HTMLElement[]} title @param {import("../../ui/dom.js").Leaf[]} actions @param {HTMLElement[]} tiles @param {string} hint */
function zone(title, actions, tiles, hint) {
  return h(
    "section.card.zone",
    { "aria-label": title[0]?.textContent },
    h("header.row", null, h(".row.grow", null, title), h(".row", null, actions)),
    tiles.length > 0 ? h(".choices", null, tiles) : h("p.zone-hint", null, hint),
  );
}

/** @param {Asker} asker @param {import("./choice.js").Group} group @param {boolean} on */
function groupTile(asker, { name, description, priority, scope, count }, on) {
  const facts = [
    t(count === 1 ? "1 memory" : `${number(count)} memories`, `${number(count)} 条`),
    scope && term(scope),
    priority > 0 && `P${priority}`,
  ];
  const element = tile("folder", `group:${name}`, on, () => setApplied(asker, "groups", name, !on), [
    h("strong", null, name),
    h("small", null, facts.filter(Boolean).join(" · ")),
    description && h("small", null, description),
  ]);
  return draggable(element, "group", () => name);
}

/** @param {Asker} asker @param {any} memory */
function memoryTile(asker, { id, title, text, hidden, state }) {
  const withdrawn = hidden || state !== "active";
  const element = tile("pin", `memory:${id}`, true, () => setApplied(asker, "ids", id, false), [
    h("strong", null, title || text.slice(0, 120)),
    h(
      "small",
      null,
      withdrawn ? t("Picked, but put away", "已指定，但已隐藏或归档") : t("Picked memory", "指定的记忆"),
    ),
  ]);
  return draggable(element, "memories", () => [id]);
}

/**
 * @param {import("../../ui/icons.js").Icon} sign
 * @param {string} key
 * @param {boolean} on
 * @param {() => unknown} onclick
 * @param {import("../../ui/dom.js").Leaf[]} words
 * @returns {HTMLElement}
 */
function tile(sign, key, on, onclick, words) {
  return h(
    "button.choice",
    { type: "button", "aria-pressed": on, key, onclick },
    icon(sign),
    h("span.grow", null, words),
    icon(on ? "close" : "plus"),
  );
}
