// A child `memoryd panel` on a Unix socket: started at first use, and again if it has ended.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { rm } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";

const START_MS = 60_000;

export class PanelServer {
  #home;
  #command;
  /** @type {Promise<{socketPath: string, token: string}> | undefined} */
  #listening;
  /** @type {import("node:stream").Writable | undefined} The child ends when this closes, as it does with dsh. */
  #lifeline;

  /**
   * @param {import("./home.js").Home} home
   * @param {string[]} command What runs `memoryd`.
   */
  constructor(home, command) {
    this.#home = home;
    this.#command = command;
  }

  address() {
    this.#listening ??= this.#start();
    return this.#listening;
  }

  close() {
    this.#lifeline?.destroy();
  }

  /** @returns {Promise<{socketPath: string, token: string}>} */
  #start() {
    // One for each dsh, with a name no longer than the daemon's own sockets have.
    const socketPath = path.join(this.#home.root, "run", `p${randomBytes(3).toString("hex")}.sock`);
    const [program = "memoryd", ...args] = this.#command;
    const env = { ...process.env, MEMORYD_HOME: this.#home.root };
    const child = spawn(program, [...args, "panel", "--dsh-socket", socketPath], { cwd: "/", env });
    this.#lifeline = child.stdin.on("error", () => {});
    let complaint = "";
    child.stderr.on("data", (text) => {
      complaint = (complaint + text).slice(-500);
    });
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => child.kill(), START_MS).unref();
      createInterface(child.stdout).once("line", (token) => {
        clearTimeout(deadline);
        resolve({ socketPath, token });
      });
      child.on("error", reject);
      child.on("close", () => {
        clearTimeout(deadline);
        this.#listening = undefined;
        rm(socketPath, () => {});
        reject(new Error(complaint.trim() || "it ended without a word"));
      });
    });
  }
}
