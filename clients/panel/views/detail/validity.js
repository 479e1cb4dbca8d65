// From when until when a memory held, among the statements that it replaced and that replaced it.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { href } from "../../route.js";
import { badge, card } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { gist, heldRange, minute, term } from "../../words.js";

/** @param {string} id */
export async function validity(id) {
  const [stages = []] = (await call("memory.history", { id, with_chain: true })).chains;
  const rows = stages.toReversed().map((/** @type {any} */ stage) => {
    const words = gist(stage.text);
    const isElsewhere = stage.sort === "memory" && stage.id !== id;
    return h(
      `li.${stage.held_until ? "over" : ""}`,
      null,
      h(
        ".row",
        null,
        stage.held_until ? badge(term(stage.ended), "warm") : badge(t("Holds now", "当前有效"), "accent"),
        stage.sort === "draft" && badge(t("Quotation", "引文")),
        h("small", null, heldRange(stage, minute)),
      ),
      stages.length > 1 &&
        h("p", null, isElsewhere ? h("a", { href: href(`memory/${stage.id}`) }, words) : words),
    );
  });
  return rows.length > 0 && card(t("When it held", "有效期"), h("ol.stages", null, rows));
}
