// Supplies the daemon's sections to the system prompt, and its context at each step.

/** @import {Agent, Assembly, Context, Decision, Message, Session, SessionEvent} from "./types.js" */
/** @typedef {{agent?: Agent, memorydProbe?: boolean}} About */

import { isOffline } from "./daemon.js";
import { isOff } from "./places.js";
import { safely } from "./safely.js";
import { callerOf, conversationOf, eventsOf, isSubagent, memoryMessage, textOf } from "./sessions.js";

const SECTION = { name: "memory", order: 9_500, text: "" };
// dsh reads {{…}} in a section as a template, but does not scan a variable's value.
const VARIABLE = "memoryd_sections";

class PromptState {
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

  /** @param {Session} session */
  constructor(session) {
    for (const event of eventsOf(session)) {
      this.hear(event);
      if (event.type === "turn/end") this.cursor = undefined;
    }
  }

  /** @param {SessionEvent} event */
  hear({ type, data }) {
    if (type === "compaction/summary") {
      this.epoch += 1;
      this.injected.clear();
    }
    if (type === "turn/end") {
      this.asked = "";
      this.dropped = undefined;
    }
    if (type !== "user/message" || data.source.kind !== "memory") return;
    this.injected.add(textOf(data.content));
    if (this.pending && data.id === this.pending.id) this.cursor = this.pending.cursor;
  }
}

/**
 * @param {Context} ctx
 * @param {import("./daemon.js").Daemon} daemon
 * @param {import("./home.js").Home} home
 */
export function supplyPrompt(ctx, daemon, home) {
  /** @type {WeakMap<Session, PromptState>} */
  const states = new WeakMap();
  /** @type {WeakMap<Agent, object>} What dsh last assembled the agent's prompt for. */
  const assembledFor = new WeakMap();

  /** @param {Session} session */
  function stateOf(session) {
    const state = states.get(session) ?? new PromptState(session);
    states.set(session, state);
    return state;
  }

  /** @type {(method: string, params: object) => Promise<any>} Undefined if there is no answer. */
  const ask = (method, params) =>
    safely(() =>
      daemon.call(method, params).catch((error) => (isOffline(error) ? undefined : Promise.reject(error))),
    );

  /** @param {Session} session */
  async function sectionsFor(session) {
    const conversation = conversationOf(ctx, session);
    const [state, caller] = [stateOf(conversation), callerOf(ctx, conversation)];
    const reply = isOff(home, caller.cwd)
      ? { sections: [] }
      : await ask("prompt.sections", { ...caller, epoch: state.epoch });
    if (reply) {
      const texts = reply.sections.map((/** @type {{text: string}} */ section) => section.text);
      state.sections = texts.filter(Boolean).join("\n\n");
    }
    return state.sections;
  }

  /**
   * A preset with a `complete` section drops ours after the hooks have run, so only a whole assembly shows it.
   * @param {Agent} agent
   */
  async function dropsSections(agent) {
    const about = assembledFor.get(agent);
    const assembly = about && (await ctx.systemPrompt.assemble({ ...about, memorydProbe: true }));
    return assembly?.sections.every(({ name }) => name !== SECTION.name);
  }

  /**
   * @param {Agent} agent
   * @param {Message[]} arriving
   */
  async function messagesFor(agent, arriving) {
    const { session } = agent;
    const [state, caller] = [stateOf(session), callerOf(ctx, session)];
    const { sections } = stateOf(conversationOf(ctx, session));
    state.dropped ??= await safely(() => dropsSections(agent));
    const missing = state.dropped && sections && !state.injected.has(sections);
    const messages = missing ? [memoryMessage(sections)] : [];
    if (isSubagent(session) || isOff(home, caller.cwd)) return messages;

    const said = arriving.filter((message) => message.source.kind === "user");
    state.asked = said.map((message) => textOf(message.content)).join("\n") || state.asked;
    const params = { ...caller, epoch: state.epoch, cursor: state.cursor, text: state.asked || undefined };
    const reply = await ask("prompt.context", params);
    if (!reply) return messages;
    state.asked = "";
    if (!reply.text) {
      state.cursor = reply.cursor;
      return messages;
    }
    const message = memoryMessage(reply.text);
    state.pending = { id: message.id, cursor: reply.cursor };
    return [...messages, message];
  }

  ctx.systemPrompt.section(SECTION);
  ctx.on("session/event", (session, event) => void safely(() => states.get(session)?.hear(event)));

  ctx.on(
    "system-prompt/assemble",
    /** @type {(assembly: Assembly, about: About, next: () => Promise<Assembly>) => Promise<Assembly>} */
    async (assembly, about, next) => {
      await safely(async () => {
        if (!about.agent || about.memorydProbe) return;
        assembledFor.set(about.agent, about);
        const text = await sectionsFor(about.agent.session);
        const section = assembly.sections.find(({ name }) => name === SECTION.name);
        if (!text || !section) return;
        assembly.variables[VARIABLE] = text;
        section.text = `{{${VARIABLE}}}`;
      });
      return next();
    },
  );

  ctx.on(
    "agent/pre-step",
    /** @type {(step: {agent: Agent}, next: () => Promise<Decision>) => Promise<Decision>} */
    async ({ agent }, next) => {
      const decision = await next();
      if (decision.kind !== "enter") return decision;
      const added = await safely(() => messagesFor(agent, decision.messages));
      return added?.length ? { ...decision, messages: [...decision.messages, ...added] } : decision;
    },
  );
}
