// Events go to the spool, where they are safe whatever the daemon is doing.

import { randomBytes } from "node:crypto";
import path from "node:path";
import { writeAtomically } from "./home.js";
import { isOff } from "./places.js";
import { Pipe, PUB } from "./wire.js";

export class Publisher {
  /** @type {Pipe | undefined} */
  #doorbell;
  #home;

  /** @param {import("./home.js").Home} home */
  constructor(home) {
    this.#home = home;
  }

  /**
   * @param {string} topic
   * @param {{cwd?: string} & Record<string, unknown>} event
   */
  publish(topic, event) {
    if (isOff(this.#home, event.cwd)) return;
    const nanoseconds = `${Date.now()}000000`.padStart(20, "0");
    const file = path.join(this.#home.spool, `${nanoseconds}-${randomBytes(6).toString("hex")}.event`);
    this.#home.create();
    writeAtomically(file, `${topic} ${JSON.stringify({ agent: "dsh", ...event })}`);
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
