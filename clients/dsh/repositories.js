// What identifies a git repository, by the rules of repositories.py and remotes.py in memoryd_protocol/local.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const REMOTE = /^\s*\[remote "([^"]*)"\][^[]*?^\s*url\s*=\s*"?([^"\r\n]+)/gm;
const ADDRESS = /^(?:([a-z+]+):\/\/)?(?:[^/]*@)?([^/:]+)(?::\d+(?=\/))?[:/]+(.+)$/i;
const SSH_SETTING = /^[ \t]*(host|match|hostname|include)[ \t=]+([^#\r\n]+)/gim;
const MAX_DEPTH = 4;

/** @param {string} file */
export function read(file) {
  try {
    return fs.readFileSync(file, "utf8").trim();
  } catch {
    return "";
  }
}

/** @type {(file: string) => string} */
export const resolved = (file) =>
  fs.existsSync(file) ? fs.realpathSync(file) : path.join(resolved(path.dirname(file)), path.basename(file));

/** @param {string} root */
export function gitDirectory(root) {
  const link = read(path.join(root, ".git")).replace(/^gitdir:\s*/, "");
  const git = path.resolve(root, link || ".git");
  return fs.existsSync(path.join(git, "HEAD")) ? git : undefined;
}

/**
 * None if the folder is not the root of a repository.
 * @param {string} root
 */
export function gitAliases(root) {
  const common = commonDirectory(root);
  if (!common) return [];
  const shared = names(common, 0);
  const sources = shared.map((name) => name.replace(/^remote:(?=inode:)/, ""));
  return [...inodeAlias(common), `git:${common}`, ...shared, ...sources];
}

/** @param {string} root */
function commonDirectory(root) {
  const git = gitDirectory(root);
  return git && resolved(path.resolve(git, read(path.join(git, "commondir"))));
}

/** @param {string} common */
function description(common) {
  const file = path.join(common, "description");
  return fs.existsSync(file) ? fs.statSync(file, { bigint: true }) : undefined;
}

/** @param {string} common */
function inodeAlias(common) {
  const status = description(common);
  return status ? [`inode:${status.ino}:${status.mtimeNs}`] : [];
}

/** @type {(common: string, depth: number) => string[]} */
function names(common, depth) {
  const remotes = [...read(path.join(common, "config")).matchAll(REMOTE)];
  const remote = remotes.find((match) => match[1] === "origin") ?? remotes[0];
  const url = (remote?.[2] ?? "").trim().replace(/^file:\/\//, "");
  if (/^[/.]/.test(url)) {
    const folder = path.resolve(path.basename(common) === ".git" ? path.dirname(common) : common, url);
    const source = commonDirectory(folder) ?? folder;
    const [made, cloned] = [source, common].map((each) => description(each)?.mtimeNs ?? 0n);
    const inherited = depth < MAX_DEPTH && made > 0n && made <= cloned ? names(source, depth + 1) : [];
    return [...inherited, `remote:${folder.replace(/\.git$/, "")}`];
  }
  const [, scheme, host, repository] = ADDRESS.exec(url.replace(/\/+$/, "").replace(/\.git$/, "")) ?? [];
  if (!host) return inodeAlias(common).map((alias) => `remote:${alias}`);
  const hosts = !scheme || scheme.includes("ssh") ? [realHost(host), host] : [host];
  return hosts.map((each) => `remote:${each.toLowerCase()}/${repository}`);
}

/** @param {string} host */
function realHost(host) {
  const [found = host] = hostNames(host, path.join(os.homedir(), ".ssh", "config"), 0);
  return found.replaceAll("%h", host).replace(/^(?:alt)?ssh\.(?=.+\.)/i, "");
}

/** @type {(host: string, file: string, depth: number) => Generator<string>} */
function* hostNames(host, file, depth) {
  let applies = true;
  for (const [, setting, value] of read(file).matchAll(SSH_SETTING)) {
    const keyword = setting.toLowerCase();
    const words = value.replaceAll('"', "").trim().split(/\s+/);
    if (keyword === "host" || keyword === "match") {
      const fitting = words.filter((word) => path.matchesGlob(host, word.replace(/^!/, "")));
      applies = keyword === "host" && fitting.length > 0 && !fitting.some((word) => word.startsWith("!"));
    } else if (applies && keyword === "hostname") {
      yield words[0];
    } else if (applies && depth < MAX_DEPTH) {
      const patterns = words.map((word) => path.resolve(os.homedir(), ".ssh", word.replace(/^~\//, "../")));
      for (const included of fs.globSync(patterns).sort()) yield* hostNames(host, included, depth + 1);
    }
  }
}
