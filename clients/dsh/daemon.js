// The daemon as a conversation sees it: started if it is missing, and left alone while it does not answer.

import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Rpc, RpcError } from "./rpc.js";
import { safely, warn } from "./safely.js";

// Node can be busy for most of a second while dsh boots.
const STEP_MS = 3_000;
const PROBE_MS = 500;
const PROBE_DEADLINE_MS = 60_000;
const START_AGAIN_MS = 15_000;

/** @param {unknown} error */
export function isOffline(error) {
  return error instanceof RpcError && (error.type === "offline" || error.type === "timeout");
}

export class Daemon {
  /** @type {(() => unknown)[]} Called when it answers again after an outage. */
  onBack = [];
  #rpc;
  #home;
  #command;
  #agent;
  /** @type {RpcError | undefined} Why it is offline. */
  #outage;
  /** @type {Promise<unknown> | undefined} */
  #starting;
  #startedAt = Number.NEGATIVE_INFINITY;
  #closed = false;

  /**
   * @param {import("./home.js").Home} home
   * @param {string[]} command What runs `memoryd`.
   */
  constructor(home, command, agent = "dsh") {
    this.#agent = agent;
    this.#rpc = new Rpc(home.rpcSocket);
    this.#home = home;
    this.#command = command;
  }

  /**
   * After one timeout, every call fails at once until a probe in the background is answered.
   * @param {string} method
   * @param {object} params A change must carry a `request_id`, since it may be sent twice.
   * @returns {Promise<any>}
   */
  async call(method, params, ms = STEP_MS) {
    if (this.#outage?.type === "timeout") throw this.#outage;
    const asked = { agent: this.#agent, ...params };
    try {
      return await this.#rpc.call(method, asked, { ms }).catch(async (error) => {
        if (error.type !== "offline") throw error;
        await this.#start(ms);
        return this.#rpc.call(method, asked, { ms });
      });
    } catch (error) {
      if (error instanceof RpcError && isOffline(error)) this.#lose(error);
      throw error;
    }
  }

  close() {
    this.#closed = true;
    this.#rpc.close();
  }

  /** @param {RpcError} error */
  #lose(error) {
    const known = this.#outage;
    this.#outage = error;
    if (known || this.#closed) return;
    warn(`memory is offline: ${error.message}. Turns are kept, and stored when it is back.`);
    void safely(() => this.#probe());
  }

  async #probe() {
    while (!this.#closed) {
      try {
        await this.#rpc.call("settings.get", {}, { ms: PROBE_DEADLINE_MS, background: true });
      } catch (error) {
        // A frozen daemon that was killed is merely missing now, and the next call may start another.
        if (error instanceof RpcError && error.type === "offline" && !this.#starting) this.#outage = error;
        await sleep(PROBE_MS, undefined, { ref: false });
        continue;
      }
      this.#outage = undefined;
      for (const listener of this.onBack) void safely(listener);
      return;
    }
  }

  /** @param {number} ms */
  async #start(ms) {
    if (process.env.MEMORYD_AUTOSTART === "0" || this.#closed) return;
    if (!this.#starting && performance.now() - this.#startedAt > START_AGAIN_MS) {
      this.#startedAt = performance.now();
      this.#starting = safely(() => this.#spawn()).finally(() => {
        this.#starting = undefined;
      });
    }
    if (!this.#starting) return;
    const waiting = new AbortController();
    const late = sleep(ms, true, { signal: waiting.signal }).catch(() => false);
    const timedOut = await Promise.race([this.#starting.then(() => false), late]);
    waiting.abort();
    if (timedOut) throw new RpcError("timeout", "the daemon is still starting");
  }

  #spawn() {
    const [program = "memoryd", ...args] = this.#command;
    const env = { ...process.env, MEMORYD_HOME: this.#home.root };
    // Not in the project's folder, from which `python -m` would import.
    const child = spawn(program, [...args, "start"], { cwd: "/", env, detached: true, stdio: "ignore" });
    child.unref();
    return new Promise((resolve, reject) => {
      child.on("error", (error) => reject(new Error(`cannot start the daemon: ${error.message}`)));
      child.on("exit", (code) => {
        if (code === 0) this.#startedAt = Number.NEGATIVE_INFINITY;
        else warn("the daemon did not start; `memoryd start` says why");
        resolve(code);
      });
    });
  }
}
