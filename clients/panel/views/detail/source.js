// What a memory came from: the turn that it was written in, or what it was made of.

import { call } from "../../daemon.js";
import { t } from "../../language.js";
import { href } from "../../route.js";
import { card } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { message } from "../../ui/message.js";
import { gist, minute, term } from "../../words.js";

const SHOWN = 12;

/** @param {any} memory */
export async function source(memory) {
  if (!memory.sources.length && !memory.origin.session) return null;
  const { entries, total } = memory.sources.length
    ? await call("timeline.browse", { id: memory.id, limit: SHOWN })
    : await turnOf(memory);
  const rows = entries.map((/** @type {any} */ hit) =>
    hit.source === "messages"
      ? message(hit)
      : h(
          "div",
          null,
          h("a", { href: href(`memory/${hit.id}`) }, hit.title || term(hit.level ?? hit.kind)),
          h("small", null, ` · ${minute(hit.at)}`),
          h("p", null, gist(hit.text)),
        ),
  );
  const gone = t("Its turn has not ended yet, or is no longer kept.", "这一轮对话尚未结束，或已不再保留。");
  return card(
    t("Where it came from", "出处"),
    rows.length ? h(".stack", null, rows) : h("p.muted", null, gone),
    total > SHOWN && h("small", null, t(`And ${total - SHOWN} more.`, `另有 ${total - SHOWN} 条。`)),
  );
}

/** A tool call does not know its turn, which is the first to end after it. @param {any} memory */
async function turnOf({ origin, project, created_at }) {
  const where = project ? { project } : { scope: "all" };
  const asked = { ...where, sources: ["messages"], from_session: origin.session, limit: 1000 };
  const when = origin.turn === null ? { since: created_at, excerpts: true } : { turn: origin.turn };
  /** @type {any[]} */
  const hits = (await call("recall", { ...asked, ...when })).hits.toReversed();
  const entries = hits.filter((hit) => hit.origin.turn === hits[0].origin.turn);
  return { entries: entries.slice(0, SHOWN), total: entries.length };
}
