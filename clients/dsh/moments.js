// After a call of a tool, adds the fix for its error and the notes on its files.

/** @import {Agent, Block, Context, Message} from "./types.js" */
/** @typedef {{agent?: Agent, name: string, arguments: unknown}} Call */
/** @typedef {{content: Block[], isError?: boolean}} Result */
/** @typedef {{additionalContexts?: Message[]}} Outcome */

import { isOffline } from "./daemon.js";
import { isBarred } from "./places.js";
import { safely } from "./safely.js";
import { callerOf, conversationOf, isSubagent, memoryMessage, textOf } from "./sessions.js";
import { Steps } from "./steps.js";

const TOOLS = /^(bash|pwsh|read|edit|write|str_replace_editor)$/;

/**
 * @param {Context} ctx
 * @param {import("./daemon.js").Daemon} daemon
 * @param {import("./home.js").Home} home
 */
export function tellAtMoments(ctx, daemon, home) {
  /** @type {(call: Call, result: Result) => Promise<string>} */
  async function textFor({ agent, name, arguments: given }, result) {
    if (!agent || !TOOLS.test(name) || !given) return "";
    const { session } = agent;
    const { cwd } = callerOf(ctx, session);
    const caller = { session: conversationOf(ctx, session).id, cwd };
    const taking = new Steps();
    taking.call({ callId: "", name, arguments: JSON.stringify(given) }, cwd);
    taking.finish("", textOf(result.content), Boolean(result.isError));
    const steps = taking.taken();
    if (steps.length === 0 || isBarred(home, caller)) return "";
    const params = { ...caller, steps, sub_agent_id: isSubagent(session) ? session.id : undefined };
    const reply = await daemon
      .call("prompt.moment", params)
      .catch((error) => (isOffline(error) ? undefined : Promise.reject(error)));
    return reply?.text ?? "";
  }

  ctx.on(
    "tools/post-execute",
    /** @type {(call: Call, result: Result, next: () => Promise<Outcome>) => Promise<Outcome>} */
    async (call, result, next) => {
      const outcome = await next();
      const text = await safely(() => textFor(call, result));
      if (!text) return outcome;
      return { ...outcome, additionalContexts: [...(outcome.additionalContexts ?? []), memoryMessage(text)] };
    },
  );
}
