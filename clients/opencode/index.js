// memoryd's plugin for OpenCode. It reaches the daemon and the spool through the modules of dsh's plugin.

/** @import {Call, Client, Message, Part} from "./types.js" */

import { Daemon } from "../dsh/daemon.js";
import { Home } from "../dsh/home.js";
import { Publisher } from "../dsh/publisher.js";
import { safely, warnThrough } from "../dsh/safely.js";
import { Conversations } from "./conversations.js";
import { Prompts } from "./prompts.js";
import { relayedTools } from "./tools.js";
import { Turns } from "./turns.js";

const AGENT = "opencode";
// The title may be written by another provider's model, which has no use for memories.
const TITLE_REQUEST = "You are a title generator";

/**
 * @param {{client: Client}} opencode
 * @param {{command: string[], home: string}} settings
 */
export async function hooks({ client }, settings) {
  if (!["", "0"].includes(process.env.MEMORYD_OFF ?? "")) return {};
  // The console belongs to the terminal interface.
  warnThrough((message) =>
    client.app.log({ body: { service: "memoryd", level: "warn", message } }).catch(() => {}),
  );
  const home = new Home(settings.home, AGENT);
  const daemon = new Daemon(home, settings.command, AGENT);
  const publisher = new Publisher(home, AGENT);
  const conversations = new Conversations(client, home);
  const prompts = new Prompts(client, daemon, home);
  const turns = new Turns(publisher);

  return {
    ...(await safely(() => relayedTools(daemon, home, conversations))),

    /** @param {{sessionID: string, command: string, arguments: string}} run */
    "command.execute.before": (run) =>
      safely(async () => {
        (await conversations.of(run.sessionID)).command = `/${run.command} ${run.arguments}`.trim();
      }),

    /** @type {(about: unknown, arriving: {message: Message, parts: Part[]}) => Promise<unknown>} */
    "chat.message": (_, { message, parts }) =>
      safely(async () => {
        const conversation = await conversations.of(message.sessionID);
        const said = conversation.takeWords(parts);
        // First, since the daemon may find in these words a request not to keep them.
        const text = await prompts.context(conversation, said);
        if (text) parts.push(addition(message, parts, text));
        if (said && !conversation.parent) turns.begin(conversation, message, said);
      }),

    /** @type {(about: {sessionID?: string}, prompt: {system: string[]}) => Promise<unknown>} */
    "experimental.chat.system.transform": ({ sessionID }, { system }) =>
      safely(async () => {
        if (!sessionID || system[0]?.startsWith(TITLE_REQUEST)) return;
        const text = await prompts.sections(await conversations.of(sessionID));
        // Some models take only one system message.
        if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
      }),

    /** @type {(call: {tool: string, sessionID: string, args: Call["input"]}, result?: Partial<Call>) => Promise<unknown>} */
    "tool.execute.after": ({ tool, sessionID, args }, result) =>
      safely(async () => {
        if (typeof result?.output !== "string") return;
        const call = { ...result, status: "completed", input: args };
        const text = await prompts.moment(await conversations.of(sessionID), tool, call);
        if (text) result.output += `\n\n${text}`;
      }),

    /** @param {{sessionID: string}} about It may be the first thing that is done in a resumed session. */
    "experimental.session.compacting": ({ sessionID }) =>
      safely(async () => {
        const conversation = await conversations.of(sessionID);
        if (!conversation.parent) turns.watch(conversation);
      }),

    /**
     * It waits for nothing, since `opencode run` exits as soon as the session is idle.
     * @param {{event: {type: string, properties: any}}} heard
     */
    event: ({ event }) => safely(() => turns.hear(event.type, event.properties)),

    dispose: () =>
      safely(() => {
        daemon.close();
        turns.endAll();
        publisher.close();
      }),
  };
}

/**
 * Parts are ordered by id, so this one's extends the last.
 * @type {(message: Message, parts: Part[], text: string) => Part}
 */
const addition = ({ id, sessionID }, parts, text) => ({
  id: `${parts
    .map((part) => part.id)
    .sort()
    .at(-1)}m`,
  sessionID,
  messageID: id,
  type: "text",
  text,
  synthetic: true,
});
