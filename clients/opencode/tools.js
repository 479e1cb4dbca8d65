// Relays the daemon's tools. Unlike an MCP server, a plugin is told which conversation calls.

import fs from "node:fs";
import { writeAtomically } from "../dsh/home.js";
import { safely } from "../dsh/safely.js";
import { callTool } from "../dsh/tools.js";

/** @typedef {{name: string, description: string, parameters: {properties?: object}}} Tool */

/**
 * OpenCode reads them once, at its start.
 * @param {import("../dsh/daemon.js").Daemon} daemon
 * @param {import("../dsh/home.js").Home} home
 * @param {import("./conversations.js").Conversations} conversations
 */
export async function relayedTools(daemon, home, conversations) {
  // From the last run, so that the tools are there even if the daemon is not.
  const cached = fs.existsSync(home.toolCache) ? fs.readFileSync(home.toolCache, "utf8") : "[]";
  const listed = await safely(async () => JSON.stringify((await daemon.call("tools.list", {})).tools));
  if (listed && listed !== cached) await safely(() => writeAtomically(home.toolCache, listed));
  /** @type {Tool[]} */
  const tools = JSON.parse(listed ?? cached);

  /** @param {Tool} tool */
  const relay = ({ name, description, parameters }) => ({
    description,
    args: parameters.properties ?? {},
    /** @type {(args: unknown, call: {sessionID: string}) => Promise<string>} */
    async execute(args, { sessionID }) {
      const result = await callTool(daemon, (await conversations.of(sessionID)).caller, name, args);
      if (result.is_error) throw new Error(result.text);
      return result.text;
    },
  });

  return {
    tool: Object.fromEntries(tools.map((tool) => [tool.name, relay(tool)])),
    /**
     * From `args` alone, OpenCode takes every argument to be required.
     * @type {(about: {toolID: string}, definition: {jsonSchema?: object}) => Promise<void>}
     */
    "tool.definition": async ({ toolID }, definition) => {
      const tool = tools.find(({ name }) => name === toolID);
      if (tool) definition.jsonSchema = tool.parameters;
    },
  };
}
