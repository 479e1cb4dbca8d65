// OpenCode's calls of tools as a turn's steps. opencode_sessions.py reads old ones by the same rules.

/** @import {Part} from "./types.js" */

import { Steps } from "../dsh/steps.js";

const PATCHED = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm;
const REFUSED = /^The user (rejected|has specified a rule|dismissed)/;

/**
 * @param {Pick<Part, "tool" | "state">[]} parts
 * @param {string} cwd
 */
export function stepsOf(parts, cwd) {
  const steps = new Steps();
  for (const [n, { tool: name, state }] of parts.entries()) {
    if (!name || !state || !["completed", "error"].includes(state.status)) continue;
    const { input, metadata, error } = state;
    // A command that was stopped neither failed nor worked.
    if (metadata?.exit === null || REFUSED.test(error ?? "")) continue;
    const patched = [...String(input.patchText).matchAll(PATCHED)].map(([, file]) => file.trim());
    // `output` may end with our own note.
    const output = error ?? metadata?.output ?? state.output ?? "";
    for (const path of patched.length > 0 ? patched : [input.filePath ?? input.path]) {
      const callId = `${n} ${path}`;
      const command = name === "bash" ? input.command : undefined;
      steps.call({ callId, name, arguments: JSON.stringify({ command, path }) }, cwd);
      const ending = metadata?.exit ? `\n[exit code: ${metadata.exit}]` : "";
      steps.finish(callId, output + ending, state.status === "error");
    }
  }
  return steps.taken();
}
