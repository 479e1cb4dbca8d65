// Events go to the spool, where they are safe whatever the daemon is doing.

import fs from "node:fs";
import { encoded } from "./cutting.js";
import { isBarred, wasPaused } from "./places.js";
import { openFile, release, spool } from "./spool.js";
import { Pipe, PUB } from "./wire.js";

export class Publisher {
  /** @type {Pipe | undefined} */
  #doorbell;
  #home;
  #agent;

  /** @param {import("./home.js").Home} home */
  constructor(home, agent = "dsh") {
    this.#agent = agent;
    this.#home = home;
  }

  /**
   * @param {string} topic
   * @param {{session: string, cwd?: string} & Record<string, unknown>} event
   */
  publish(topic, event) {
    if (this.#write(topic, event)) this.#ring();
  }

  /**
   * Keeps a turn as far as it has got, in place of what was held for its session.
   * @param {{session: string, cwd?: string}} turn
   */
  hold(turn) {
    return this.#write("turn.end", turn, openFile(this.#home, turn.session));
  }

  /** @param {{session: string, cwd?: string}} caller */
  refuses(caller) {
    return isBarred(this.#home, caller);
  }

  /** @param {string} session */
  isHolding(session) {
    return fs.existsSync(openFile(this.#home, session));
  }

  /** @param {string} session */
  release(session) {
    if (!this.isHolding(session)) return;
    release(this.#home, openFile(this.#home, session));
    this.#ring();
  }

  /**
   * @param {string} topic
   * @param {{session: string, cwd?: string}} event
   * @param {string} [file]
   */
  #write(topic, event, file) {
    if (this.refuses(event)) return false;
    if (topic === "compaction.end" && wasPaused(this.#home, event.session)) return false;
    spool(this.#home, encoded(topic, { agent: this.#agent, ...event }), file);
    return true;
  }

  #ring() {
    this.#doorbell ??= new Pipe(
      this.#home.eventsSocket,
      PUB,
      () => {},
      () => {
        this.#doorbell = undefined;
      },
    );
    this.#doorbell.send(Buffer.from("spool.wake {}"));
  }

  close() {
    this.#doorbell?.close();
  }
}
