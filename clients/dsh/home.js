// memoryd's data directory.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export class Home {
  /** @param {string | undefined} configured */
  constructor(configured, agent = "dsh") {
    const data = process.env.XDG_DATA_HOME || "~/.local/share";
    const root = process.env.MEMORYD_HOME || configured || path.join(data, "memoryd");
    this.root = path.resolve(root.replace(/^~(?=\/|$)/, os.homedir));
    this.offList = path.join(this.root, "off.json");
    this.spool = path.join(this.root, "spool");
    this.spoolTally = path.join(this.root, "run", "spool.tally");
    this.rpcSocket = path.join(this.root, "run", "rpc.sock");
    this.eventsSocket = path.join(this.root, "run", "events.sock");
    this.toolCache = path.join(this.root, "run", `${agent}-tools.json`);
  }

  /** One that was made by hand may be open to other users. */
  create() {
    fs.mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const { mode } = fs.statSync(this.root);
    if (mode & 0o077) fs.chmodSync(this.root, mode & 0o700);
  }
}

/**
 * Synchronous, so that it is done even if dsh exits straight after the turn.
 * @param {string} file
 * @param {string} content
 */
export function writeAtomically(file, content) {
  const folder = path.dirname(file);
  const partial = path.join(folder, `.${randomBytes(8).toString("hex")}.tmp`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(partial, content, { mode: 0o600, flush: true });
    fs.renameSync(partial, file);
  } finally {
    fs.rmSync(partial, { force: true });
  }
  const descriptor = fs.openSync(folder, "r");
  try {
    // On macOS this and `flush` are F_FULLFSYNC already: see `uv__fs_fsync` in libuv.
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
