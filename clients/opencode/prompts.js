// What the model is told: sections, context for a message, and notes after a call of a tool.

/** @import {Conversation} from "./conversations.js" */
/** @import {Call, Client} from "./types.js" */

import { isOffline } from "../dsh/daemon.js";
import { isBarred, isPrivate } from "../dsh/places.js";
import { reason, safely, warn } from "../dsh/safely.js";
import { stepsOf } from "./steps.js";

const WATCHED_TOOLS = /^(bash|read|edit|write|apply_patch)$/;
const NOT_REMEMBERED =
  "memoryd will not remember this conversation, and has withdrawn what it had kept of it.";
// The daemon reads only the ends of a long message.
const END_CHARS = 2_000;

/** @param {string} text */
const ends = (text) =>
  (text.length > 2 * END_CHARS
    ? `${text.slice(0, END_CHARS)}\n${text.slice(-END_CHARS)}`
    : text
  ).toWellFormed();

export class Prompts {
  #client;
  #daemon;
  #home;

  /**
   * @param {Client} client
   * @param {import("../dsh/daemon.js").Daemon} daemon
   * @param {import("../dsh/home.js").Home} home
   */
  constructor(client, daemon, home) {
    this.#client = client;
    this.#daemon = daemon;
    this.#home = home;
  }

  /** @param {Conversation} conversation */
  async sections({ root }) {
    if (isBarred(this.#home, root.caller)) return "";
    /** @type {{sections: {text: string}[]} | undefined} */
    const reply = await this.#ask(root, "prompt.sections", { epoch: root.epoch });
    if (reply) root.sections = reply.sections.flatMap(({ text }) => text || []).join("\n\n");
    return root.sections;
  }

  /**
   * @param {Conversation} conversation
   * @param {string} said
   * @returns {Promise<string>}
   */
  async context(conversation, said) {
    if (isBarred(this.#home, conversation.caller)) return "";
    if (conversation.parent) return this.#briefing(conversation, said);
    // Context leaves out what the sections hold, so they come first.
    await this.sections(conversation);
    const { epoch, cursor } = conversation;
    const reply = await this.#ask(conversation, "prompt.context", {
      epoch,
      cursor,
      text: ends(said) || undefined,
    });
    if (!reply) return "";
    conversation.cursor = reply.cursor;
    this.#show(isPrivate(this.#home, conversation.caller.session) ? NOT_REMEMBERED : reply.line);
    return reply.text;
  }

  /**
   * @param {Conversation} conversation
   * @param {string} tool
   * @param {Call} call
   * @returns {Promise<string>}
   */
  async moment(conversation, tool, call) {
    const { caller, parent, id, root } = conversation;
    const steps = WATCHED_TOOLS.test(tool) ? stepsOf([{ tool, state: call }], caller.cwd) : [];
    if (steps.length === 0 || isBarred(this.#home, caller)) return "";
    const reply = await this.#ask(root, "prompt.moment", { steps, sub_agent_id: parent && id });
    this.#show(reply?.line);
    return reply?.text ?? "";
  }

  /**
   * @param {Conversation} subAgent
   * @param {string} task
   */
  async #briefing(subAgent, task) {
    const wanted = [...(subAgent.isBriefed ? [] : [{}]), ...(task ? [{ task: ends(task) }] : [])];
    subAgent.isBriefed = true;
    const replies = await Promise.all(
      wanted.map((each) => this.#ask(subAgent.root, "prompt.context", { sub_agent: each })),
    );
    return replies.flatMap((reply) => reply?.text || []).join("\n\n");
  }

  /** @type {(conversation: Conversation, method: string, params: object) => Promise<any>} Undefined if there is no answer. */
  async #ask(conversation, method, params) {
    try {
      const reply = await this.#daemon.call(method, { ...conversation.caller, ...params });
      conversation.isOffline = false;
      return reply;
    } catch (error) {
      if (!isOffline(error)) return warn(reason(error));
      if (!conversation.isOffline) this.#show(`Memory is offline: ${reason(error)}. See \`memoryd doctor\`.`);
      conversation.isOffline = true;
    }
  }

  /** @param {string | undefined} message */
  #show(message) {
    if (message) void safely(() => this.#client.tui.showToast({ body: { message, variant: "info" } }));
  }
}
