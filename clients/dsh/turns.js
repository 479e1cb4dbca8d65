// Publishes what the human and the assistant said in each turn.

/** @import {Block, Context, Session, SessionEvent} from "./types.js" */

import { safely } from "./safely.js";
import { eventFrom, isSubagent, textOf } from "./sessions.js";

class Turn {
  /** @type {{role: string, text: string, ref: string}[]} */
  messages = [];
  /** @type {Set<string>} Those that succeeded. */
  tools = new Set();
  /** @type {Map<string | undefined, string>} */
  #calls = new Map();

  /** @param {SessionEvent} event */
  add({ type, seq, data }) {
    if (type === "user/message" && data.source.kind === "user") this.#say("user", data.content, seq);
    if (type === "assistant/message") this.#say("assistant", data.message.content, seq);
    if (type === "tool/call") this.#calls.set(data.callId, data.name);
    if (type === "tool/result") {
      // Before 0.2 the result is a block inside the message.
      const result = data.message.toolCallId ? data.message : data.message.content[0];
      const name = this.#calls.get(result?.toolCallId);
      if (name && !result.isError) this.tools.add(name);
    }
  }

  /**
   * @param {string} role
   * @param {Block[]} content
   * @param {number} seq
   */
  #say(role, content, seq) {
    const text = textOf(content);
    if (text) this.messages.push({ role, text, ref: String(seq) });
  }
}

/**
 * @param {Context} ctx
 * @param {import("./publisher.js").Publisher} publisher
 */
export function publishTurns(ctx, publisher) {
  /** @type {WeakMap<Session, Turn>} */
  const turns = new WeakMap();

  /**
   * @param {Session} session
   * @param {SessionEvent} event
   */
  function hear(session, event) {
    if (isSubagent(session) || event.seq < (session.inheritedEventCount ?? 0)) return;
    /** @type {(topic: string, fields: object) => void} */
    const publish = (topic, fields) => publisher.publish(topic, eventFrom(ctx, session, event, fields));
    if (event.type === "turn/start") turns.set(session, new Turn());
    if (event.type === "compaction/summary") publish("compaction.end", { text: textOf(event.data.summary) });
    const turn = turns.get(session);
    turn?.add(event);
    if (event.type !== "turn/end" || !turn) return;
    turns.delete(session);
    const config = session.requestHeader()?.config;
    const route = config && { provider: config.provider, model: config.model };
    if (turn.messages.length > 0)
      publish("turn.end", { messages: turn.messages, tools: [...turn.tools], route });
  }

  ctx.on("session/event", (session, event) => void safely(() => hear(session, event)));
}
