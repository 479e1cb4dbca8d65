// What a command's output says went wrong. These are the rules of failures.py in memoryd_protocol/local.

const MOST_LINES = 3;
const END_CHARS = 20_000;
const ENDING_LINES = 3;
// Their output is some file's or other program's text, whose errors are not theirs.
const SHOWING = /^(cat|head|tail|grep|rg|sed|awk|nl|jq|diff|echo|journalctl)$/;
const SHOWING_VERB = /^(log|logs|diff|show|grep|blame)$/;
const ERROR =
  /^(error[:[ ]|fatal:|fatal error|panic:|npm err|err_|错误)|error:|exception:|: error |\[error\]/i;
const CAUSES = [
  /not (found|set|installed|permitted)|no such |denied|refused|already in use|timed out|no module named/i,
  /(cannot|can't|could not|couldn't|unable to|missing|unknown|unrecognized|invalid|unsupported|requires) /i,
  /out of memory|找不到|未找到|无法|拒绝|不存在|超时/i,
];
const VAGUE = /error|fail|fatal|exception|abort|killed|失败/i;
const SHELLS_OWN = /command not found|no such file or directory|permission denied/i;
const SHELLS_OWN_ENDING = new RegExp(`(${SHELLS_OWN.source})$`, "i");
const VERDICT = /^(FAIL|BUILD FAIL|make: \*\*\*|test result: FAILED)/;
const COUNT = /(^|[ ,;])0*[1-9]\d* (failed|failing|errors)($|[ ,;])/i;
const ASIDE = /^(warn|npm warn|at |file "|raise |throw |traceback |>|\+|- |hint:)/i;

/**
 * Whole lines, since the end of a secret cannot be recognised alone.
 * @param {string} command
 * @param {string} output
 */
export function tellingLines(command, output) {
  const lines = linesOf(output);
  if (onlyShows(command)) return lines.filter((line) => SHELLS_OWN.test(line)).slice(0, 1);
  if (lines.length <= MOST_LINES) return lines;
  const most = Math.max(...lines.map(weight));
  if (most > 0) return [...new Set(lines)].filter((line) => weight(line) === most).slice(0, MOST_LINES);
  const [before, last] = lines.slice(-2);
  // Words, and not the value of a label on the line before.
  return last.split(" ").length > 2 && !/[:=]$/.test(before) ? [last] : [];
}

/**
 * Whether it failed, though what came after it in the command line gave the exit code.
 * @param {string} command
 * @param {string} output
 */
export function isHidden(command, output) {
  if (!/\||; echo/.test(command) || onlyShows(command)) return false;
  for (const line of linesOf(output.slice(-END_CHARS)).slice(-ENDING_LINES).reverse()) {
    if (COUNT.test(line) || VERDICT.test(line) || namesError(line) || SHELLS_OWN_ENDING.test(line))
      return true;
    if (/passed|success|built in|done/i.test(line)) break;
  }
  return false;
}

/** @param {string} command */
const onlyShows = (command) =>
  command
    .split(/&&|;/)
    .map((part) => part.split("|")[0].trim().split(/\s+/))
    .filter(([first]) => first && first !== "cd")
    .every((words) => SHOWING.test(words[0]) || words.slice(1, 3).some((word) => SHOWING_VERB.test(word)));

/** @param {string} line */
const namesError = (line) => !ASIDE.test(line) && ERROR.test(line);

/** @param {string} line */
function weight(line) {
  if (ASIDE.test(line) || /warning:| passed.{0,9}$/i.test(line)) return 0;
  return namesError(line) || CAUSES.some((cause) => cause.test(line)) ? 2 : Number(VAGUE.test(line));
}

/** @param {string} output */
function linesOf(output) {
  if (output.includes("\0")) return [];
  const ends =
    output.length > 2 * END_CHARS
      ? [
          ...output.slice(0, END_CHARS).split("\n").slice(0, -1),
          ...output.slice(-END_CHARS).split("\n").slice(1),
        ]
      : [output];
  const [first, ...coloured] = ends.join("\n").split("\x1b[");
  return (first + coloured.map((each) => each.replace(/^[\d;?]*.?/, "")).join(""))
    .split(/[\r\n]/)
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}
