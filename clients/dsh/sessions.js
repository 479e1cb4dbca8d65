// Reading dsh's sessions, in both of its releases.

/** @import {Block, Context, Message, Session, SessionEvent} from "./types.js" */

import { randomUUID } from "node:crypto";

/** @param {Session} session */
export const isSubagent = (session) => session.header.origin === "subagent";

/** @param {Session} session */
export const eventsOf = (session) => session.snapshotEvents?.() ?? session.events ?? [];

/** @param {Session} session How many of its events are its parent's. */
export const inheritedCount = (session) => session.inheritedEventCount ?? session.header.seedLength ?? 0;

/** @param {Session} session The session that a person forked it from, if any. */
export const forkedFrom = (session) => (isSubagent(session) ? undefined : session.header.parentSession);

/** @param {Block[]} content */
export const textOf = (content) =>
  content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n")
    .trim();

/**
 * A sub-agent acts for the conversation that it descends from.
 * @param {Context} ctx
 * @param {Session} session
 * @returns {Session}
 */
export function conversationOf(ctx, session) {
  const parent = isSubagent(session) && ctx.get("agents")?.get(session.header.parentSession)?.session;
  return parent ? conversationOf(ctx, parent) : session;
}

/**
 * @param {Context} ctx
 * @param {Session} session
 * @returns {{session: string, cwd?: string}}
 */
export function callerOf(ctx, session) {
  return { session: session.id, cwd: ctx.get("workingDirectory")?.get(session) ?? session.header.cwd };
}

/**
 * The event for the daemon that one of dsh's stands for.
 * @param {Context} ctx
 * @param {Session} session
 * @param {SessionEvent} event
 * @param {object} fields
 */
export function eventFrom(ctx, session, event, fields) {
  return { ...callerOf(ctx, session), seq: event.seq, at: new Date(event.time).toISOString(), ...fields };
}

/**
 * dsh 0.2 refuses the source kind `plugin`; a kind of our own works in both releases.
 * @param {string} text
 * @param {number} [cursor] By which a fork knows how much of its parent's context it holds.
 * @returns {Message}
 */
export function memoryMessage(text, cursor) {
  const source = { kind: "memory", form: "recall", ...(cursor ? { cursor } : {}) };
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

/**
 * A command's result is what dsh shows in the chat and keeps from the model.
 * @param {Session} session
 * @param {string} line
 */
export function showLine(session, line) {
  const commandId = randomUUID();
  session.append("command/run", { commandId, name: "memoryd", source: { kind: "user" } });
  session.append("command/done", { commandId, kind: "success", text: line });
}
