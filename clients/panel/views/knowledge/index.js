// What one conversation applies, and what its model gets as a result.

import { call } from "../../daemon.js";
import { locale, t } from "../../language.js";
import { chosenProject } from "../../place.js";
import { remember } from "../../route.js";
import { button, heading, warning } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { Pager } from "../../ui/pager.js";
import { curation } from "../activity/curation.js";
import { budgets } from "./budgets.js";
import { askerOf, TOPICS } from "./choice.js";
import { conversations } from "./conversations.js";
import { receipt } from "./receipt.js";
import { zones } from "./zones.js";

export { chips } from "./chips.js";

const GROUPS_A_PAGE = 12;

/** @param {import("../../route.js").Route} route */
export function knowledge({ query }) {
  const asker = query.get("session") ? askerOf(query) : undefined;
  const curator = curation(query, asker);
  const title = heading(
    t("Knowledge", "知识"),
    t(
      "Choose what a conversation knows, and see exactly what its model gets.",
      "选择对话应用哪些记忆，并查看模型实际看到的内容。",
    ),
    button(t("Curate", "AI 整理"), curator.offer, { icon: "folder" }),
  );
  if (asker) return [title, curator.element, ofConversation(asker)];

  const project = chosenProject();
  const body = h(".stack");
  // A pick is kept in the address, but does not follow the reader into another project.
  const wanted = query.get("in") === project ? query.get("picked") : null;
  const picker = conversations(wanted, (session, asked) => {
    // The latest one too, or Back would lead to whichever has become the latest since.
    if (asked || (session && body.isConnected))
      remember(new URLSearchParams({ picked: session, in: project }));
    put(body, ofConversation(session ? { session } : { project: project || undefined }));
  });
  return [title, curator.element, picker, body];
}

/** @param {import("./choice.js").Asker} asker */
function ofConversation(asker) {
  const pager = new Pager("groups", GROUPS_A_PAGE);
  const folded = new Set(["protocol"]);
  /** @type {ReturnType<typeof live>} */
  const element = live(TOPICS, async () => {
    const [choice, explained, settings] = await Promise.all([
      zones(asker, pager, () => element.redraw()),
      call("prompt.explain", { ...asker, language: locale().slice(0, 2) }),
      call("settings.get"),
    ]);
    const notes = explained.notes.map((/** @type {string} */ note) => h("p", null, note));
    // There are no budgets where memory is switched off, and the note then says so.
    const off = explained.budgets.length === 0;
    return [
      off && notes.length > 0 && warning(notes),
      choice,
      budgets(explained.budgets, settings),
      receipt(explained, folded, asker),
      !off && notes.length > 0 && h(".muted", null, notes),
    ];
  });
  return element;
}
