// Supplies the daemon's sections to the system prompt, and its context at each step.

/** @import {Agent, Assembly, Context, Decision, Message, Session} from "./types.js" */
/** @typedef {{agent?: Agent, memorydProbe?: boolean}} About */

import { isOffline } from "./daemon.js";
import { inheritLimits, isBarred } from "./places.js";
import { PromptState } from "./prompt-state.js";
import { safely } from "./safely.js";
import {
  callerOf,
  conversationOf,
  eventFrom,
  forkedFrom,
  inheritedCount,
  isSubagent,
  memoryMessage,
  showLine,
  textOf,
} from "./sessions.js";

const SECTION = { name: "memory", order: 9_500, text: "" };
// dsh reads {{…}} in a section as a template, but does not scan a variable's value.
const VARIABLE = "memoryd_sections";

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
  function followFork(session) {
    const parent = forkedFrom(session);
    if (parent) inheritLimits(home, parent, session.id);
  }

  /** @param {Session} session */
  async function sectionsFor(session) {
    followFork(session);
    const conversation = conversationOf(ctx, session);
    const [state, caller] = [stateOf(conversation), callerOf(ctx, conversation)];
    const reply = isBarred(home, caller)
      ? { sections: [] }
      : await ask("prompt.sections", { ...caller, epoch: state.epoch, fork_of: state.forkOf });
    if (reply) {
      state.forkOf = undefined;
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
    const state = stateOf(session);
    const { sections } = stateOf(conversationOf(ctx, session));
    state.dropped ??= await safely(() => dropsSections(agent));
    const missing = state.dropped && sections && !state.injected.has(sections);
    const messages = missing ? [memoryMessage(sections)] : [];
    for (const message of arriving) state.arrived(message);
    const said = arriving.filter((message) => message.source.kind === "user");
    state.asked = said.map((message) => textOf(message.content)).join("\n") || state.asked;
    if (isSubagent(session)) return [...messages, ...(await briefingFor(session))];
    const news = await newsFor(session);
    return news ? [...messages, news.message] : messages;
  }

  /** @param {Session} session A sub-agent's. */
  async function briefingFor(session) {
    const [state, caller] = [stateOf(session), callerOf(ctx, conversationOf(ctx, session))];
    const [task, forked] = [state.asked, inheritedCount(session) > 0];
    const wanted = [...(state.briefed || forked ? [] : [{}]), ...(task ? [{ task, forked }] : [])];
    state.asked = "";
    state.briefed = true;
    if (wanted.length === 0 || isBarred(home, caller)) return [];
    const replies = await Promise.all(
      wanted.map((each) => ask("prompt.context", { ...caller, sub_agent: each })),
    );
    const texts = replies.map((reply) => reply?.text).filter((text) => text && !state.injected.has(text));
    return texts.map((text) => memoryMessage(text));
  }

  /** @param {Session} session */
  async function newsFor(session) {
    const [state, caller] = [stateOf(session), callerOf(ctx, session)];
    if (isSubagent(session) || isBarred(home, caller)) return undefined;
    if (state.checkpoint) {
      const event = eventFrom(ctx, session, state.checkpoint, {
        text: textOf(state.checkpoint.data.summary),
      });
      state.checkpoint = undefined;
      await ask("event.record", { topic: "compaction.end", event });
    }
    const params = { ...caller, epoch: state.epoch, cursor: state.cursor, text: state.asked || undefined };
    const reply = await ask("prompt.context", params);
    if (!reply) return undefined;
    state.asked = "";
    state.line = [state.line, reply.line?.replace(/^memoryd: /, "")].filter(Boolean).join("; ");
    if (!reply.text) {
      state.cursor = reply.cursor;
      return undefined;
    }
    const message = memoryMessage(reply.text, reply.cursor);
    state.pending = { id: message.id, cursor: reply.cursor };
    return { message, wake: reply.wake };
  }

  /** @param {Session} session An agent in mid-turn is told at its next step. */
  async function tellOfCompaction(session) {
    const [state, agent] = [stateOf(session), ctx.get("agents")?.get(session.id)];
    const news = agent && !state.inTurn && (await newsFor(session));
    // A turn that began meanwhile asks for itself.
    if (!news || state.inTurn) return;
    if (news.wake && state.mayWake) agent.followup(news.message);
    else agent.inject(news.message);
    state.mayWake = false;
  }

  /** @param {Session} session */
  function flushLine(session) {
    const state = states.get(session);
    if (!state?.line) return;
    const { line } = state;
    state.line = "";
    void safely(() => showLine(session, line));
  }

  ctx.systemPrompt.section(SECTION);
  ctx.on("session/event", (session, event) => {
    void safely(() => states.get(session)?.hear(event));
    if (event.type === "turn/start") void safely(() => followFork(session));
    // dsh throws if the log is appended to from inside a listener.
    if (["user/message", "assistant/message"].includes(event.type)) queueMicrotask(() => flushLine(session));
    if (event.type === "compaction/end") setTimeout(safely, 0, () => tellOfCompaction(session));
  });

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
