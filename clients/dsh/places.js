// Whether memory is switched off for a conversation. These are the rules and files of switch.py and
// conversations.py in memoryd_protocol/local, which must also hold while the daemon is down.

import fs from "node:fs";
import path from "node:path";
import { gitAliases, gitDirectory, read, resolved } from "./repositories.js";

// The entry of a trail that stands for a pause.
const PAUSED = "";

/** @typedef {import("./home.js").Home} Home */

/**
 * The conversation is noted as having been in `cwd`.
 * Throws if a list cannot be read, so that nothing is recorded on a guess.
 * @param {Home} home
 * @param {{session: string, cwd?: string}} caller
 */
export function isBarred(home, { session, cwd }) {
  const now = Date.now();
  /** @type {number[][]} */
  const pauses = listIn(path.join(home.root, "pauses.json"));
  const paused = pauses.some(([start, end]) => start <= now && now < end);
  const beenIn = follow(home, session, [...(cwd ? [cwd] : []), ...(paused ? [PAUSED] : [])]);
  if (paused || isPrivate(home, session)) return true;
  const off = new Set(listIn(home.offList));
  return off.size > 0 && beenIn.some((each) => each && aliases(each).some((alias) => off.has(alias)));
}

/** @type {(home: Home, session: string) => boolean} */
export const isPrivate = (home, session) => fs.existsSync(fileOf(home, "private", session));

/** @type {(home: Home, session: string) => boolean} */
export const wasPaused = (home, session) => follow(home, session, []).includes(PAUSED);

/**
 * A fork's history may hold what was said off the record, in a pause, or where memory is switched off.
 * @param {Home} home @param {string} parent @param {string} session
 */
export function inheritLimits(home, parent, session) {
  if (fs.existsSync(fileOf(home, "trails", session))) return;
  if (isPrivate(home, parent))
    fs.writeFileSync(fileOf(home, "private", session), "", { mode: 0o600, flush: true });
  follow(home, session, follow(home, parent, []));
}

/** @type {(file: string) => any[]} */
const listIn = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : []);

/** @param {Home} home @param {string} session @param {string[]} entries */
function follow(home, session, entries) {
  const file = fileOf(home, "trails", session);
  const trail = read(file).split("\0").slice(0, -1);
  const known = trail.map((entry) => entry.slice(entry.indexOf(" ") + 1));
  const added = entries.filter((entry) => !known.includes(entry));
  if (added.length > 0) {
    home.create();
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.appendFileSync(file, added.map((entry) => `${Date.now()} ${entry}\0`).join(""), { mode: 0o600 });
  }
  return [...known, ...added];
}

/** @param {Home} home @param {string} folder @param {string} session */
function fileOf(home, folder, session) {
  const name = Buffer.from(session);
  const ends = Buffer.concat([name.subarray(0, 50), name.subarray(50).subarray(-50)]);
  return path.join(home.root, folder, ends.toString("hex"));
}

/** @param {string} cwd */
function aliases(cwd) {
  const folders = ancestry(resolved(cwd));
  return [...folders.flatMap(gitAliases), ...folders.map((folder) => `dir:${folder}`)];
}

/** @type {(folder: string) => string[]} */
const ancestry = (folder) => [
  folder,
  ...(folder === path.dirname(folder) ? [] : ancestry(path.dirname(folder))),
];

/** @param {string} cwd */
export function branchOf(cwd) {
  const git = ancestry(resolved(cwd)).map(gitDirectory).find(Boolean);
  return git && /^ref: refs\/heads\/(.{1,500})/.exec(read(path.join(git, "HEAD")))?.[1];
}

/**
 * The file's path from the root of the repository, or from `cwd` if there is none. One outside is left as it is.
 * @param {string} cwd
 * @param {string} file
 */
export function withinRepository(cwd, file) {
  const folders = ancestry(resolved(cwd));
  const root = path.join(folders.find(gitDirectory) ?? folders[0], path.sep);
  const whole = path.resolve(cwd, file);
  const real = path.join(resolved(path.dirname(whole)), path.basename(whole));
  return real.startsWith(root) ? real.slice(root.length) : file;
}
