// Events go to the spool, where they are safe whatever the daemon is doing.

import { isOff } from "./places.js";
import { spool } from "./spool.js";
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
    spool(this.#home, `${topic} ${JSON.stringify({ agent: "dsh", ...event })}`);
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
