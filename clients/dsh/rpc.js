// JSON-RPC over one REQ connection, which is opened when it is needed.

import { Pipe, REQ } from "./wire.js";

const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
const ID_BYTES = 4;

export class RpcError extends Error {
  /**
   * @param {string} type The daemon's error type, or `offline` or `timeout` if no answer came.
   * @param {string} message
   */
  constructor(type, message) {
    super(message);
    this.type = type;
  }
}

export class Rpc {
  /** @type {Pipe | undefined} */
  #pipe;
  /** @type {Map<number, (reply: Buffer | RpcError) => void>} */
  #waiting = new Map();
  #count = 0;
  #path;

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {{ms: number, background?: boolean}} deadline A background call does not keep dsh from exiting.
   * @returns {Promise<any>}
   */
  async call(method, params, { ms, background }) {
    const body = Buffer.from(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    if (body.length > MAX_REQUEST_BYTES) throw new RpcError("too_large", "the request is over 8 MiB");
    // nng wants the top bit of a request id set.
    const id = 2 ** 31 + (this.#count++ % 2 ** 31);
    const prefix = Buffer.alloc(ID_BYTES);
    prefix.writeUInt32BE(id);
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    /** @type {Buffer | RpcError} */
    const reply = await new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      // When Node was too busy to read, the timer fires first; setImmediate lets a waiting reply win.
      timer = setTimeout(
        () => setImmediate(resolve, new RpcError("timeout", "the daemon does not answer")),
        ms,
      );
      if (background) timer.unref();
      this.#open().send(Buffer.concat([prefix, body]));
    });
    clearTimeout(timer);
    this.#waiting.delete(id);
    if (reply instanceof RpcError) throw reply;
    const { result, error } = JSON.parse(reply.toString());
    if (error) throw new RpcError(error.data.type, error.message);
    return result;
  }

  close() {
    this.#pipe?.close();
  }

  #open() {
    this.#pipe ??= new Pipe(
      this.#path,
      REQ,
      (message) => {
        if (message.length >= ID_BYTES)
          this.#waiting.get(message.readUInt32BE())?.(message.subarray(ID_BYTES));
      },
      () => {
        this.#pipe = undefined;
        for (const answer of this.#waiting.values())
          answer(new RpcError("offline", "the daemon is not running"));
      },
    );
    return this.#pipe;
  }
}
