// Choosing the conversation to look at.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { place, projectName } from "../../place.js";
import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { live } from "../../ui/live.js";
import { Pager } from "../../ui/pager.js";
import { relative } from "../../words.js";

const PAGE = 8;

/**
 * @param {string | null} wanted A session's id, "" for a new conversation, or null for the latest one.
 * @param {(session: string, asked: boolean) => void} show Called once it is known which, and at each pick.
 */
export function conversations(wanted, show) {
  const pager = new Pager("conversations", PAGE);
  /** @type {Map<string, any>} */
  const known = new Map();
  let [chosen, open] = [wanted, false];
  if (chosen !== null) show(chosen, false);

  const describe = (/** @type {string} */ id) => {
    const session = known.get(id);
    const facts = session && [projectName(session.project), session.agent, relative(session.seen_at)];
    const [title, detail] = id
      ? [session?.title || t(`Conversation ${id}`, `对话 ${id}`), facts?.filter(Boolean).join(" · ")]
      : [
          t("A new conversation", "新对话"),
          t(
            "A preview. The groups that you apply here become the default.",
            "预览。在这里应用的记忆组会成为默认。",
          ),
        ];
    return h("span.grow", null, h("strong", null, title), h("small", null, detail));
  };
  const option = (/** @type {string} */ id) => {
    const onclick = () => {
      [chosen, open] = [id, false];
      element.querySelector("summary")?.focus();
      show(id, true);
      void element.redraw();
    };
    const props = { type: "button", "aria-current": id === chosen, key: `session:${id}`, onclick };
    return h("button.conversation", props, describe(id));
  };
  /** @type {ReturnType<typeof live>} */
  const element = live(["session.changed", "memory.changed"], async () => {
    const { items, buttons } = await pager.load(
      async (page) => ({ items: (await call("session.list", { ...place(), ...page })).sessions }),
      () => element.redraw(),
    );
    for (const session of items) known.set(session.id, session);
    const id = chosen ?? items[0]?.id ?? "";
    if (chosen === null) show(id, false);
    chosen = id;
    const none = t(
      "No conversations yet. Each one appears here once an agent uses memory in it.",
      "还没有对话。智能体在对话中用到记忆后，它就会出现在这里。",
    );
    const ontoggle = () => {
      open = picker.open;
    };
    const picker = h(
      "details.conversations",
      { open, ontoggle },
      h(
        "summary.conversation",
        { key: "conversation" },
        describe(id),
        h("span.muted", null, t("Change", "切换")),
        icon("next"),
      ),
      h("div", null, ["", ...items.map((each) => each.id)].map(option), buttons),
    );
    return [picker, items.length === 0 && h("p.muted", null, none)];
  });
  return element;
}
