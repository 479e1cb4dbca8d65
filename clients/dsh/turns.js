// Publishes what the human and the assistant said in each turn, and the steps between.

/** @import {Block, Context, Session, SessionEvent} from "./types.js" */

import { branchOf } from "./places.js";
import { safely } from "./safely.js";
import { callerOf, eventFrom, inheritedCount, isSubagent, textOf } from "./sessions.js";
import { Steps } from "./steps.js";

/** @param {Pick<SessionEvent, "type" | "data">} event */
const isHumans = ({ type, data }) => type === "user/message" && data.source.kind === "user";

class Turn {
  /** @type {{role: string, text: string, ref: string}[]} */
  messages = [];
  /** How many of them are held in the spool. */
  held = 0;
  /** @type {Set<string>} Those that succeeded. */
  tools = new Set();
  steps = new Steps();
  /** @type {Map<string | undefined, string>} */
  #calls = new Map();

  /**
   * @param {SessionEvent} event
   * @param {() => string | undefined} cwd
   */
  add({ type, seq, data }, cwd) {
    if (isHumans({ type, data })) this.#say("user", data.content, seq);
    if (type === "assistant/message") this.#say("assistant", data.message.content, seq);
    if (type === "tool/call") {
      this.#calls.set(data.callId, data.name);
      try {
        this.steps.call(data, cwd());
      } catch {
        // The model wrote arguments that are not JSON, which costs only this step.
      }
    }
    if (type === "tool/result") {
      // Before 0.2 the result is a block inside the message.
      const result = data.message.toolCallId ? data.message : data.message.content[0];
      const name = this.#calls.get(result?.toolCallId);
      if (name && !result.isError) this.tools.add(name);
      if (name) this.steps.finish(result.toolCallId, textOf(result.content), Boolean(result.isError));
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
    if (isSubagent(session) || event.seq < inheritedCount(session)) return;
    if (event.type === "turn/start") {
      turns.set(session, new Turn());
      // One that an earlier dsh was stopped in.
      publisher.release(session.id);
    }
    if (event.type === "compaction/summary")
      publisher.publish(
        "compaction.end",
        eventFrom(ctx, session, event, { text: textOf(event.data.summary) }),
      );
    const turn = turns.get(session);
    if (!turn) return;
    turn.add(event, () => callerOf(ctx, session).cwd);
    // The human's words are safe from the start, in case dsh is stopped before the end.
    if (isHumans(event)) hold(session, event, turn);
    if (event.type !== "turn/end") return;
    turns.delete(session);
    hold(session, event, turn);
    publisher.release(session.id);
  }

  /**
   * @param {Session} session
   * @param {SessionEvent} event
   * @param {Turn} turn
   */
  function hold(session, event, turn) {
    // The daemon has taken the beginning of a long turn.
    if (!publisher.isHolding(session.id)) turn.messages.splice(0, turn.held);
    turn.held = 0;
    if (turn.messages.length === 0) return;
    const config = session.requestHeader()?.config;
    const route = config && { provider: config.provider, model: config.model };
    const { cwd } = callerOf(ctx, session);
    // Only at the end, or a beginning that the daemon has taken would repeat them.
    const steps = event.type === "turn/end" ? turn.steps.taken() : [];
    const fields = {
      messages: turn.messages,
      tools: [...turn.tools],
      route,
      steps,
      branch: cwd && branchOf(cwd),
    };
    if (publisher.hold(eventFrom(ctx, session, event, fields))) turn.held = turn.messages.length;
    // Or it would be kept after all, if memory came back before its end.
    else turns.delete(session);
  }

  ctx.on("session/event", (session, event) => void safely(() => hear(session, event)));
}
