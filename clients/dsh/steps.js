// A turn's calls of tools and their results. These are the rules of steps.py in memoryd_protocol/local.

import { isHidden, tellingLines } from "./failures.js";
import { withinRepository } from "./places.js";

const MOST_STEPS = 200;
// Well over what the daemon keeps, since it masks before it cuts.
const TEXT_CHARS = 1000;
const QUOTED_CHARS = 200;
const SCRIPT_CHARS = 10_000;
const STOPPED = /\b(aborted|rejected|cancell?ed|interrupted)\b/i;
const INTERRUPTED = /^\[(exit code: 130|killed by signal: SIGINT)\]$/m;
const FAILED = /^\[(exit code: -?[1-9]\d*|killed by signal: .*|timed out after .*)\]$/;
const MARKER = /^(\[(stderr|exit code: .*|output truncated; .*)\]|\(no output\))$/gm;

/** @typedef {{tool: string, command?: string, file?: string, failed?: boolean, error?: string}} Step */

export class Steps {
  /** @type {Map<string | undefined, Step>} */
  #calls = new Map();

  /**
   * @param {{callId: string, name: string, arguments: string}} call
   * @param {string} [cwd]
   */
  call({ callId, name, arguments: written }, cwd) {
    const given = JSON.parse(written);
    const script = typeof given.command === "string" ? given.command.trim() : "";
    const file = [given.file_path, given.notebook_path, given.path].find((each) => typeof each === "string");
    // One tool views, creates or edits, as its command says.
    const tool = head(file && /^\w+$/.test(script) ? script : name, 100);
    const target = file
      ? { file: head(cwd ? withinRepository(cwd, file) : file) }
      : { command: head(withoutContents(script)) };
    this.#calls.set(callId, { tool, ...target });
  }

  /**
   * @param {string | undefined} id
   * @param {string} text
   * @param {boolean} isError A command's exit code is only in the text.
   */
  finish(id, text, isError) {
    const step = this.#calls.get(id);
    if (!step) return;
    const ending = text.slice(text.lastIndexOf("\n") + 1);
    if (isError ? STOPPED.test(text.slice(0, 300)) : INTERRUPTED.test(ending)) {
      // It neither failed nor worked.
      this.#calls.delete(id);
      return;
    }
    const { command } = step;
    const output = text.replace(MARKER, "");
    step.failed = isError || Boolean(command && (FAILED.test(ending) || isHidden(command, output)));
    if (!step.failed) return;
    // After its first line, an editing tool quotes the file.
    const lines = command ? tellingLines(command, output) : output.trim().split("\n", 1);
    step.error = lines.map((line) => head(line)).join("\n");
  }

  /** The latest that have a result, and more to tell than a tool's name. */
  taken() {
    return [...this.#calls.values()]
      .filter((step) => "failed" in step && (step.failed || step.command || step.file))
      .slice(-MOST_STEPS);
  }
}

/**
 * On one line, without here-documents and long quotations, which is how a command carries a file.
 * @param {string} script
 */
function withoutContents(script) {
  const lines = [];
  let closing = "";
  for (const each of script.replaceAll("\\\n", " ").split("\n")) {
    const line = each.trim();
    if (closing) closing = line === closing ? "" : closing;
    else if (line && !line.startsWith("#")) {
      lines.push(line);
      closing = /<<-?\s*['"\\]?([\p{L}_][^\s'";)>]*)/u.exec(line.replaceAll("<<<", ""))?.[1] ?? "";
    }
  }
  return lines
    .join("\n")
    .slice(0, SCRIPT_CHARS)
    .replace(/\\.|'[^']*('?)|"(?:\\.|[^"\\])*("?)/gs, (quoted, single, double) => {
      const end = single || double || "";
      const isShort = end && quoted.length - 2 <= QUOTED_CHARS && !quoted.includes("\n");
      return quoted[0] === "\\" || isShort ? quoted : `${quoted[0]}…${end}`;
    })
    .replace(/(&&|\|)\n/g, "$1 ")
    .replaceAll("\n", "; ");
}

/**
 * A label comes before its secret, so only the end goes, and with it the word that the cut passes through.
 * @param {string} text
 */
function head(text, most = TEXT_CHARS) {
  let end = most;
  while (end && /[!-~]/.test(text[end] ?? "")) end--;
  return (text.length > most ? `${text.slice(0, end)} …` : text).replaceAll("\0", "").trim();
}
