// Relays the daemon's tools.

/** @import {Agent, Context} from "./types.js" */
/** @typedef {{name: string, description: string, parameters: object}} Tool */

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { isOffline } from "./daemon.js";
import { writeAtomically } from "./home.js";
import { reason, safely, warn } from "./safely.js";
import { callerOf, conversationOf } from "./sessions.js";

const TOOL_MS = 5_000;
const OFFLINE =
  "Memory is offline, so this call may have had no effect. Go on without it; the conversation is still recorded.";

/**
 * @param {import("./daemon.js").Daemon} daemon
 * @param {object | undefined} caller
 * @param {string} name
 * @param {unknown} args
 * @returns {Promise<{text: string, is_error: boolean}>}
 */
export function callTool(daemon, caller, name, args) {
  const params = { ...caller, name, arguments: args, request_id: randomUUID() };
  return daemon.call("tools.call", params, TOOL_MS).catch((error) => {
    throw isOffline(error) ? new Error(OFFLINE) : error;
  });
}

/**
 * @param {Context} ctx
 * @param {import("./daemon.js").Daemon} daemon
 * @param {import("./home.js").Home} home
 */
export async function relayTools(ctx, daemon, home) {
  let registered = "";
  /** @type {(() => void)[]} */
  let disposers = [];

  /** @type {(name: string, args: unknown, agent?: Agent) => Promise<string>} */
  async function execute(name, args, agent) {
    const caller = agent && callerOf(ctx, conversationOf(ctx, agent.session));
    const result = await callTool(daemon, caller, name, args);
    if (!result.is_error) return result.text;
    // The call may have failed because `tools.set` has changed.
    await safely(refresh);
    throw new Error(result.text);
  }

  /** @param {Tool} tool Its other fields are not for the model. */
  function register({ name, description, parameters }) {
    /** @type {(args: unknown, text: string) => object[]} */
    const render = (_, text) => [{ type: "text", text }];
    try {
      return ctx.tools.register({
        name,
        description,
        parameters,
        output: { schema: { type: "string" }, render },
        execute: (/** @type {unknown} */ args, /** @type {{agent?: Agent}} */ call) =>
          execute(name, args, call.agent),
      });
    } catch (error) {
      warn(`cannot offer ${name}; is another memory plugin loaded? (${reason(error)})`);
      return () => {};
    }
  }

  /** @param {string} tools A changed list costs the prompt cache, so an equal one is left alone. */
  function offer(tools) {
    if (tools === registered) return false;
    for (const dispose of disposers) dispose();
    disposers = JSON.parse(tools).map(register);
    registered = tools;
    return true;
  }

  async function refresh() {
    try {
      const tools = JSON.stringify((await daemon.call("tools.list", {})).tools);
      if (offer(tools)) writeAtomically(home.toolCache, tools);
    } catch (error) {
      if (!isOffline(error)) throw error;
    }
  }

  daemon.onBack.push(refresh);
  ctx.on("session/created", () => void safely(refresh));
  // From the last run, so that the tools are there from the first request even if the daemon is not.
  if (fs.existsSync(home.toolCache)) await safely(() => offer(fs.readFileSync(home.toolCache, "utf8")));
  await safely(refresh);
}
