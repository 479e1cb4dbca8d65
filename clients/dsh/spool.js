// Writing to the spool within its bound. `memoryd_protocol/local/spool.py` explains the tally.

/** @import {Home} from "./home.js" */

import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "./home.js";

const BLOCK_BYTES = 16 * 1024;
const MAX_BLOCKS = 65_536;
const FOLDERS = [".", "open", "rejected"];

/**
 * Throws if the spool is full.
 * @param {Home} home
 * @param {string} message
 */
export function spool(home, message, file = newFile(home)) {
  home.create();
  reserve(home, Buffer.byteLength(message));
  writeAtomically(file, message);
}

/**
 * Where a session's unfinished turn waits. The daemon releases one that has waited for an hour.
 * @param {Home} home
 * @param {string} session
 */
export function openFile(home, session) {
  return path.join(home.spool, "open", `dsh-${createHash("sha256").update(session).digest("hex")}`);
}

/**
 * Moves it into the spool.
 * @param {Home} home
 * @param {string} file
 */
export function release(home, file) {
  fs.renameSync(file, newFile(home));
}

/** @param {Home} home */
function newFile(home) {
  const nanoseconds = `${Date.now()}000000`.padStart(20, "0");
  return path.join(home.spool, `${nanoseconds}-${randomBytes(6).toString("hex")}.event`);
}

/**
 * @param {Home} home
 * @param {number} size
 */
function reserve(home, size) {
  fs.mkdirSync(path.dirname(home.spoolTally), { recursive: true, mode: 0o700 });
  const tally = fs.openSync(home.spoolTally, "a", 0o600);
  try {
    const atMost = fs.fstatSync(tally).size;
    if (atMost === 0 || atMost >= MAX_BLOCKS) {
      const used = FOLDERS.reduce((sum, folder) => sum + blocksIn(path.join(home.spool, folder)), 0);
      fs.ftruncateSync(tally, used);
      if (used >= MAX_BLOCKS)
        throw new Error("this turn is not kept: the spool is full; see `memoryd status`");
    }
    fs.writeSync(tally, Buffer.alloc(blocks(size)));
  } finally {
    fs.closeSync(tally);
  }
}

/** @param {string} folder */
function blocksIn(folder) {
  let used = 0;
  for (const name of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    const status = fs.statSync(path.join(folder, name), { throwIfNoEntry: false });
    if (status?.isFile() && !name.startsWith(".")) used += blocks(status.size);
  }
  return used;
}

/** @param {number} size */
function blocks(size) {
  return Math.floor(size / BLOCK_BYTES) + 1;
}
