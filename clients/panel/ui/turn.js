// The turn of a conversation that a quotation was taken from.

import { call } from "../daemon.js";
import { t } from "../language.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { message } from "./message.js";

/** @param {{project: string | null, session: string | null, turn: number | null}} said */
export function showTurn({ project, session, turn }) {
  const draw = async () => {
    const asked = { project, sources: ["messages"], from_session: session, turn, limit: 50 };
    const { hits } = session && turn !== null ? await call("recall", asked) : { hits: [] };
    return hits.length > 0
      ? hits.toReversed().map(message)
      : h("p.muted", null, t("Its messages are not kept on this machine.", "本机没有保留这些消息。"));
  };
  const title = t("Where it was said", "原话");
  const close = h(".row.end", null, h("button.button", null, t("Close", "关闭")));
  const parts = [h("h2", null, title), live([], draw, { once: true }), close];
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { method: "dialog" }, parts),
  );
  document.body.append(dialog);
  dialog.showModal();
}
