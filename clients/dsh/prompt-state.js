// What the plugin keeps about one session's prompt, rebuilt from its log on resume.

/** @import {Message, Session, SessionEvent} from "./types.js" */

import { eventsOf, forkedFrom, inheritedCount, textOf } from "./sessions.js";

export class PromptState {
  /** The last good sections. */
  sections = "";
  epoch = 0;
  /** @type {number | undefined} Unknown for a session that an earlier process served. */
  cursor = 0;
  /** The user's message, until a reply to it arrives. */
  asked = "";
  /** @type {Set<string>} Our messages in the conversation since its last compaction. */
  injected = new Set();
  /** @type {{id: string, cursor: number} | undefined} Counts as arrived once dsh has logged it. */
  pending;
  /** @type {boolean | undefined} Whether the preset drops our section; found out once a turn. */
  dropped;
  /** @type {SessionEvent | undefined} A compaction that the daemon may not have taken from the spool yet. */
  checkpoint;
  inTurn = false;
  /** False from a wake-up until the user speaks, so that wake-ups cannot loop. */
  mayWake = true;
  /** For the user, once their message is in the log. */
  line = "";
  /** Whether a sub-agent has been given what holds for any task. */
  briefed = false;
  /** @type {{session: string, cursor: number, seq: number} | undefined} */
  forkOf;

  /** @param {Session} session */
  constructor(session) {
    const parent = forkedFrom(session);
    if (parent) this.forkOf = { session: parent, cursor: 0, seq: inheritedCount(session) };
    for (const event of eventsOf(session)) {
      this.hear(event);
      if (this.forkOf && event.seq < this.forkOf.seq && event.type === "user/message")
        this.forkOf.cursor = event.data.source.cursor ?? this.forkOf.cursor;
      if (event.type === "turn/end") this.cursor = undefined;
    }
    this.checkpoint = undefined;
  }

  /** @param {SessionEvent} event */
  hear(event) {
    const { type, data } = event;
    if (type === "turn/start" || type === "turn/end") this.inTurn = type === "turn/start";
    if (type === "user/message" && data.source.kind === "user") this.mayWake = true;
    if (type === "compaction/summary") {
      this.epoch += 1;
      this.checkpoint = event;
      this.injected.clear();
      this.briefed = false;
    }
    if (type === "turn/end") {
      this.asked = "";
      this.dropped = undefined;
    }
    if (type !== "user/message" || data.source.kind !== "memory") return;
    this.injected.add(textOf(data.content));
    this.arrived(data);
  }

  /** @param {Message} message */
  arrived(message) {
    if (message.id !== this.pending?.id) return;
    this.cursor = this.pending.cursor;
    this.pending = undefined;
  }
}
