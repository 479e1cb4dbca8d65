// Whether memory is switched off in a directory. These are the rules of memoryd_protocol/local/switch.py,
// which must also hold while the daemon is down.

import fs from "node:fs";
import path from "node:path";

const REMOTE = /^\s*\[remote "([^"]*)"\][^[]*?^\s*url\s*=\s*"?([^"\r\n]+)/gm;
const ADDRESS = /^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([^/:]+)(?::\d+(?=\/))?[:/]+(.+)$/i;

/**
 * Throws if the list cannot be read, so that nothing is recorded on a guess.
 * @param {import("./home.js").Home} home
 * @param {string | undefined} cwd
 */
export function isOff(home, cwd) {
  if (!cwd || !fs.existsSync(home.offList)) return false;
  const off = new Set(JSON.parse(fs.readFileSync(home.offList, "utf8")));
  return off.size > 0 && aliases(cwd).some((alias) => off.has(alias));
}

/** @param {string} cwd */
function aliases(cwd) {
  const folders = ancestry(resolved(cwd));
  const common = folders.map(commonDirectory).find(Boolean);
  const git = common ? [inodeAlias(common), `git:${common}`, remoteAlias(common)] : [];
  return [...git.filter(Boolean), ...folders.map((folder) => `dir:${folder}`)];
}

/** @type {(folder: string) => string[]} */
const ancestry = (folder) => [
  folder,
  ...(folder === path.dirname(folder) ? [] : ancestry(path.dirname(folder))),
];

/** @type {(file: string) => string} */
const resolved = (file) =>
  fs.existsSync(file) ? fs.realpathSync(file) : path.join(resolved(path.dirname(file)), path.basename(file));

/** @param {string} file */
function read(file) {
  try {
    return fs.readFileSync(file, "utf8").trim();
  } catch {
    return "";
  }
}

/** @param {string} root */
function commonDirectory(root) {
  const link = read(path.join(root, ".git")).replace(/^gitdir:\s*/, "");
  const git = path.resolve(root, link || ".git");
  if (!fs.existsSync(path.join(git, "HEAD"))) return undefined;
  return resolved(path.resolve(git, read(path.join(git, "commondir"))));
}

/** @param {string} common */
function inodeAlias(common) {
  const status = fs.statSync(path.join(common, "description"), { bigint: true, throwIfNoEntry: false });
  return status && `inode:${status.ino}:${status.mtimeNs}`;
}

/** @param {string} common */
function remoteAlias(common) {
  const remotes = [...read(path.join(common, "config")).matchAll(REMOTE)];
  const remote = remotes.find((match) => match[1] === "origin") ?? remotes[0];
  const url = (remote?.[2] ?? "").trim().replace(/^file:\/\//, "");
  const bare = url.replace(/\/+$/, "").replace(/\.git$/, "");
  if (url.startsWith("/")) return `remote:${bare}`;
  const [, host, repository] = (!url.startsWith(".") && ADDRESS.exec(bare)) || [];
  return host && `remote:${host.toLowerCase()}/${repository}`;
}
