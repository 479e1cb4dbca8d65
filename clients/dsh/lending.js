// Lends dsh's models to the daemon: prompts come in and text goes back, so no key leaves dsh.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Rpc, RpcError } from "./rpc.js";
import { safely } from "./safely.js";

/**
 * @typedef {{provider: string, model: string}} Route
 * @typedef {Route & {id: string, system: string, prompt: string, max_tokens: number, timeout_seconds: number}} Job
 */

const WAIT_SECONDS = 20;
// Adapters are still registering while dsh boots, so an offer that has just changed is soon made again.
const UNSETTLED_WAIT_SECONDS = 1;
const REPLY_MS = 10_000;
const RETRY_MS = 1_000;
const LIST_MS = 1_000;
const MAX_MODELS = 1_000;
const MAX_NAME_CHARS = 200;
/** @type {Record<string, number>} The HTTP status that stands for each of dsh's failure codes. */
const STATUSES = {
  MISSING_CREDENTIAL: 401,
  INVALID_CREDENTIAL: 401,
  AUTH: 401,
  QUOTA: 402,
  RATE_LIMIT: 429,
  SERVER: 500,
  TRANSPORT: 503,
  NO_ADAPTER: 503,
};

/**
 * @param {import("./types.js").Context} ctx
 * @param {import("./home.js").Home} home
 */
export function lendModels(ctx, home) {
  const lender = new Lender(ctx, home);
  ctx.effect(() => () => lender.close());
  void safely(() => lender.keepPolling());
}

class Lender {
  #id = randomUUID();
  /** @type {Set<string>} */
  #working = new Set();
  #closing = new AbortController();
  /** @type {Map<string, Route[]>} The last good list of each provider. */
  #listed = new Map();
  #ctx;
  #rpc;

  /**
   * @param {import("./types.js").Context} ctx
   * @param {import("./home.js").Home} home
   */
  constructor(ctx, home) {
    this.#ctx = ctx;
    // Not through `Daemon`: a poll must neither start the daemon nor declare it offline.
    this.#rpc = new Rpc(home.rpcSocket);
  }

  close() {
    this.#closing.abort();
    this.#rpc.close();
  }

  async keepPolling() {
    let previous = "";
    while (!this.#closing.signal.aborted) {
      try {
        const offer = await this.#offer();
        const wait = JSON.stringify(offer) === previous ? WAIT_SECONDS : UNSETTLED_WAIT_SECONDS;
        previous = JSON.stringify(offer);
        const poll = { lender: this.#id, ...offer, working: [...this.#working], wait };
        const { job } = await this.#call("model.poll", poll, wait * 1_000 + REPLY_MS);
        if (job) void safely(() => this.#work(job));
      } catch {
        // A missing daemon is no news here: the conversation's own calls report it.
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  async #offer() {
    const llm = this.#ctx.get("llm");
    /** @type {string[]} */
    const providers = llm.listProviders().map((/** @type {{id: string}} */ provider) => provider.id);
    // An adapter may ask the network for its list, and a lender that is late counts as gone.
    await Promise.race([
      Promise.allSettled(providers.map((provider) => this.#list(llm, provider))),
      sleep(LIST_MS, undefined, { ref: false }),
    ]);
    const { provider, model } = this.#ctx.get("agentDefaultModel")?.currentSelection() ?? {};
    return {
      default: providers.includes(provider) && isRoute({ provider, model }) ? { provider, model } : null,
      models: providers.flatMap((each) => this.#listed.get(each) ?? []).slice(0, MAX_MODELS),
    };
  }

  /**
   * @param {any} llm
   * @param {string} provider
   */
  async #list(llm, provider) {
    if (this.#working.size) return;
    /** @type {{id: string}[]} */
    const models = await llm.listModels(provider);
    this.#listed.set(provider, models.map(({ id }) => ({ provider, model: id })).filter(isRoute));
  }

  /** @param {Job} job */
  async #work(job) {
    this.#working.add(job.id);
    try {
      const deadline = AbortSignal.timeout(Math.ceil(job.timeout_seconds * 1_000));
      const signal = AbortSignal.any([this.#closing.signal, deadline]);
      const result = await complete(this.#ctx.get("llm"), job, signal).catch(() => ({ finish: "error" }));
      await this.#call("model.finish", { job: job.id, ...result }, REPLY_MS);
    } catch (error) {
      // The daemon sees that the job is no longer being worked on, and offers it again.
      if (!(error instanceof RpcError)) throw error;
    } finally {
      this.#working.delete(job.id);
    }
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {number} ms
   */
  async #call(method, params, ms) {
    if (this.#closing.signal.aborted) throw new RpcError("offline", "the plugin is closed");
    return this.#rpc.call(method, { agent: "dsh", ...params }, { ms, background: true });
  }
}

/** @param {Route} route */
function isRoute({ provider, model }) {
  return [provider, model].every((name) => typeof name === "string" && name && name.length <= MAX_NAME_CHARS);
}

/**
 * @param {any} llm
 * @param {Job} job
 * @param {AbortSignal} signal
 */
async function complete(llm, { provider, model, system, prompt, max_tokens: maxTokens }, signal) {
  // The ids of efforts belong to the adapter, and one that it does not know fails the call.
  const info = await llm.resolveModelInfo(provider, model, signal).catch(() => undefined);
  const hasOff = info?.reasoning?.efforts?.some((/** @type {{id: string}} */ effort) => effort.id === "off");
  const content = [{ type: "text", text: prompt }];
  const messages = [{ id: randomUUID(), role: "user", content, source: { kind: "memory" } }];
  const request = { provider, model, system, messages, maxTokens, signal };
  let text = "";
  let usage;
  let reason;
  for await (const chunk of llm.stream(hasOff ? { ...request, reasoningEffort: "off" } : request)) {
    if (chunk.type === "text-delta") text += chunk.text;
    else if (chunk.type === "usage") usage = chunk.usage;
    else if (chunk.type === "finish") reason = chunk.reason;
  }
  return { text: text.toWellFormed(), ...ending(reason), ...tokens(usage) };
}

/** @param {{kind: string, failure?: {code: string, status?: number}} | undefined} reason */
function ending(reason) {
  if (reason?.kind === "stop" || reason?.failure?.code === "EMPTY_RESPONSE") return { finish: "stop" };
  if (reason?.kind === "max-tokens") return { finish: "length" };
  const { code = "", status = 0 } = reason?.failure ?? {};
  return { finish: "error", status: STATUSES[code] ?? (status >= 400 && status < 600 ? status : null) };
}

/** @param {Record<string, number | undefined> | undefined} usage */
function tokens(usage) {
  if (!usage) return {};
  // dsh counts cached input apart.
  const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens } = usage;
  return { input_tokens: inputTokens + cacheReadTokens + cacheWriteTokens, output_tokens: outputTokens };
}
