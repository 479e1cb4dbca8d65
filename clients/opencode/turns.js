// Publishes what the human and the assistant said in each turn, and the steps between.

/** @import {Conversation} from "./conversations.js" */
/** @import {Message, Part} from "./types.js" */
/** @typedef {{id: string, seq: number, said: string, parts: Map<string, Part>}} Turn */
/**
 * A session from a prompt until it is idle. What is typed meanwhile begins another turn.
 * @typedef {{conversation: Conversation, turns: Turn[], answers: Map<string, Message>, summary: Map<string, Part>}} Work
 */

import { branchOf } from "../dsh/places.js";
import { stepsOf } from "./steps.js";

/** @param {Part[]} parts */
const textsOf = (parts) =>
  parts.flatMap((part) => (part.type === "text" && !part.synthetic && part.text?.trim()) || []);

export class Turns {
  /** @type {Map<string, Work>} */
  #sessions = new Map();
  #publisher;

  /** @param {import("../dsh/publisher.js").Publisher} publisher */
  constructor(publisher) {
    this.#publisher = publisher;
  }

  /** @param {Conversation} conversation */
  watch(conversation) {
    /** @type {Work} */
    const work = this.#sessions.get(conversation.id) ?? {
      conversation,
      turns: [],
      answers: new Map(),
      summary: new Map(),
    };
    this.#sessions.set(conversation.id, work);
    return work;
  }

  /**
   * @param {Conversation} conversation
   * @param {Message} message
   * @param {string} said
   */
  begin(conversation, { id, time }, said) {
    const work = this.watch(conversation);
    const turn = { id, seq: time.created, said, parts: new Map() };
    if (this.#publisher.refuses(conversation.caller)) {
      // The answer to these words must not be taken for an earlier turn's.
      this.#end(work);
      return;
    }
    if (work.turns.length === 0) {
      // One that an earlier OpenCode was stopped in.
      this.#publisher.release(conversation.caller.session);
      // The human's words are safe from the start.
      this.#publisher.hold(eventOf(conversation, turn));
    }
    work.turns.push(turn);
  }

  /**
   * @param {string} type
   * @param {{sessionID?: string, info?: Message, part?: Part}} about
   */
  hear(type, { sessionID, info, part }) {
    const work = this.#sessions.get(sessionID ?? info?.sessionID ?? part?.sessionID ?? "");
    if (!work) return;
    if (type === "message.updated" && info?.role === "assistant") work.answers.set(info.id, info);
    const answer = type === "message.part.updated" && part && work.answers.get(part.messageID);
    if (answer) {
      // After a compaction it answers a message of OpenCode's own.
      const turn = work.turns.find(({ id }) => id === answer.parentID) ?? work.turns.at(-1);
      (answer.summary ? work.summary : turn?.parts)?.set(part.id, part);
    }
    if (type === "session.compacted") this.#compacted(work);
    if (type === "session.idle") this.#end(work);
  }

  endAll() {
    for (const work of this.#sessions.values()) {
      this.#end(work);
      this.#publisher.publish("session.end", { ...work.conversation.caller, seq: Date.now() });
    }
  }

  /** @param {Work} work */
  #compacted({ conversation, answers, summary }) {
    // As an import numbers it.
    const seq = [...answers.values()].findLast((each) => each.summary)?.time.created ?? Date.now();
    const text = textsOf([...summary.values()]).join("\n");
    summary.clear();
    conversation.epoch = seq;
    if (text)
      this.#publisher.publish("compaction.end", {
        ...conversation.caller,
        seq,
        at: new Date().toISOString(),
        text,
      });
  }

  /** @param {Work} work */
  #end({ conversation, turns, answers, summary }) {
    const [first, ...queued] = turns.splice(0).map((turn) => eventOf(conversation, turn));
    answers.clear();
    summary.clear();
    if (!first) return;
    const { session } = conversation.caller;
    if (this.#publisher.isHolding(session)) {
      this.#publisher.hold(first);
      this.#publisher.release(session);
    } else if (first.messages.length > 1 || first.steps.length > 0) {
      // The daemon has taken the beginning of a long turn.
      const rest = { seq: Date.now(), continues: first.seq, messages: first.messages.slice(1) };
      this.#publisher.publish("turn.end", { ...first, ...rest });
    }
    for (const event of queued) this.#publisher.publish("turn.end", event);
  }
}

/**
 * @param {Conversation} conversation
 * @param {Turn} turn
 */
function eventOf({ caller }, turn) {
  const parts = [...turn.parts.values()];
  const answers = textsOf(parts).map((text) => ({ role: "assistant", text: text.toWellFormed() }));
  return {
    ...caller,
    seq: turn.seq,
    at: new Date().toISOString(),
    messages: [{ role: "user", text: turn.said.toWellFormed() }, ...answers],
    tools: [...new Set(parts.flatMap(({ tool, state }) => (state?.status === "completed" && tool) || []))],
    steps: stepsOf(parts, caller.cwd),
    branch: branchOf(caller.cwd),
  };
}
