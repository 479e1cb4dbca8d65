// What the plugin keeps about each of OpenCode's sessions.

/** @import {Client, Part, Session} from "./types.js" */

import { inheritLimits } from "../dsh/places.js";

/** @param {string} id */
const named = (id) => `opencode:${id}`;

export class Conversation {
  /** The last good ones. */
  sections = "";
  /** @type {number | undefined} When it was last compacted. */
  epoch;
  /** @type {number | undefined} Unknown for a session that an earlier process served. */
  cursor;
  /** What the user typed, if the next message is a command's template. */
  command = "";
  isBriefed = false;
  isOffline = false;
  /** @type {{session: string, cwd: string}} A sub-agent acts for the conversation that it descends from. */
  caller;
  #isHeadless;

  /**
   * @param {Session} session
   * @param {Conversation} [parent] A sub-agent's.
   */
  constructor(session, parent) {
    this.id = session.id;
    this.parent = parent;
    this.caller = parent?.caller ?? { session: named(session.id), cwd: session.directory };
    this.#isHeadless = session.permission?.some(
      ({ permission, action }) => permission === "question" && action === "deny",
    );
  }

  /** @returns {Conversation} */
  get root() {
    return this.parent?.root ?? this;
  }

  /**
   * What the user typed. The message is marked for an import, and for a fork, which copies the mark.
   * @param {Part[]} parts
   */
  takeWords(parts) {
    const own = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
    const typed = this.command || undefined;
    this.command = "";
    if (own[0]) own[0].metadata = { ...own[0].metadata, memoryd: { session: this.id, typed } };
    const text = own
      .map((part) => part.text?.trim())
      .filter(Boolean)
      .join("\n");
    // `opencode run` puts its argument in quotation marks, which would make it somebody else's words.
    const quoted = this.#isHeadless && /^"((?:\\"|[^"])*)"$/.exec(text);
    return typed ?? (quoted ? quoted[1].replaceAll('\\"', '"').trim() : text);
  }
}

export class Conversations {
  /** @type {Map<string, Promise<Conversation>>} */
  #known = new Map();
  #client;
  #home;

  /**
   * @param {Client} client
   * @param {import("../dsh/home.js").Home} home
   */
  constructor(client, home) {
    this.#client = client;
    this.#home = home;
  }

  /** @param {string} id */
  of(id) {
    const conversation = this.#known.get(id) ?? this.#read(id);
    this.#known.set(id, conversation);
    conversation.catch(() => this.#known.delete(id));
    return conversation;
  }

  /**
   * @param {string} id
   * @returns {Promise<Conversation>}
   */
  async #read(id) {
    const request = { path: { id }, throwOnError: true };
    /** @type {Session} */
    const session = (await this.#client.session.get(request)).data;
    if (session.parentID) return new Conversation(session, await this.of(session.parentID));
    const conversation = new Conversation(session);
    /** @type {{parts: Part[]}[]} */
    const history = (await this.#client.session.messages(request)).data;
    // OpenCode does not say what a fork was made from.
    const last = history.flatMap(({ parts }) => parts.flatMap((part) => part.metadata?.memoryd ?? [])).at(-1);
    if (last && last.session !== id) inheritLimits(this.#home, named(last.session), named(id));
    if (last?.session !== id) conversation.cursor = 0;
    return conversation;
  }
}
