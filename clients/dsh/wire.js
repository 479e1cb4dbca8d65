// nng's wire format on a Unix socket: an 8-byte greeting each way, then length-prefixed messages.

import net from "node:net";

export const PUB = 0x20;
export const REQ = 0x30;
const GREETING_BYTES = 8;
const HEADER_BYTES = 9;

export class Pipe {
  /**
   * Never keeps the process alive.
   * @param {string} path
   * @param {number} protocol
   * @param {(message: Buffer) => void} onMessage
   * @param {() => void} onClose
   */
  constructor(path, protocol, onMessage, onClose) {
    let unread = Buffer.alloc(0);
    let greeted = false;
    this.socket = net.connect(path).unref();
    // "close" follows every error.
    this.socket.on("error", () => {});
    this.socket.on("close", onClose);
    this.socket.on("data", (/** @type {Buffer} */ chunk) => {
      unread = Buffer.concat([unread, chunk]);
      if (!greeted && unread.length >= GREETING_BYTES) {
        greeted = true;
        unread = unread.subarray(GREETING_BYTES);
      }
      while (greeted && unread.length >= HEADER_BYTES) {
        const end = HEADER_BYTES + Number(unread.readBigUInt64BE(1));
        if (unread.length < end) break;
        onMessage(unread.subarray(HEADER_BYTES, end));
        unread = unread.subarray(end);
      }
    });
    this.socket.write(Buffer.from([0, 0x53, 0x50, 0, 0, protocol, 0, 0]));
  }

  /** @param {Buffer} body */
  send(body) {
    const header = Buffer.alloc(HEADER_BYTES, 1);
    header.writeBigUInt64BE(BigInt(body.length), 1);
    this.socket.write(Buffer.concat([header, body]));
  }

  close() {
    this.socket.destroy();
  }
}
