"""What a command's output says went wrong. As light as `home`. The dsh plugin's `failures.js` has the same rules."""

from __future__ import annotations

_MOST_LINES = 3
_END_CHARS = 20_000
_ENDING_LINES = 3
# Their output is some file's or other program's text, whose errors are not theirs.
_SHOWING = ("cat", "head", "tail", "grep", "rg", "sed", "awk", "nl", "jq", "diff", "echo", "journalctl")
_SHOWING_VERBS = ("log", "logs", "diff", "show", "grep", "blame")
_OPENINGS = ("error:", "error[", "error ", "fatal:", "fatal error", "panic:", "npm err", "err_", "错误")
_LABELS = ("error:", "exception:", ": error ", "[error]")
_CAUSES = (
    *("not found", "no such ", "denied", "refused", "already in use", "timed out", "no module named"),
    *("cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not set", "not installed", "missing "),
    *("unknown ", "unrecognized ", "invalid ", "unsupported ", "requires ", "out of memory", "not permitted"),
    *("找不到", "未找到", "无法", "拒绝", "不存在", "超时"),
)
_VAGUE = ("error", "fail", "fatal", "exception", "abort", "killed", "失败")
_SHELLS_OWN = ("command not found", "no such file or directory", "permission denied")
_VERDICTS = ("FAIL", "BUILD FAIL", "make: ***", "test result: FAILED")
_ASIDES = ("warn", "npm warn", "at ", 'file "', "raise ", "throw ", "traceback ", ">", "+", "- ", "hint:")


def telling_lines(command: str, output: str) -> list[str]:
    """Whole lines, since the end of a secret cannot be recognised alone."""
    lines = _lines(output)
    if _only_shows(command):
        return [line for line in lines if any(each in line.lower() for each in _SHELLS_OWN)][:1]
    if len(lines) <= _MOST_LINES:
        return lines
    weights = {line: _weight(line) for line in lines}
    if not (most := max(weights.values())):
        # Words, and not the value of a label on the line before.
        return lines[-1:] if lines[-1].count(" ") > 1 and not lines[-2].endswith((":", "=")) else []
    return [line for line, weight in weights.items() if weight >= min(most, 2)][:_MOST_LINES]


def is_hidden(command: str, output: str) -> bool:
    """Whether it failed, though what came after it in the command line gave the exit code."""
    if not ("|" in command or "; echo" in command) or _only_shows(command):
        return False
    ending = _lines(output[-_END_CHARS:])[-_ENDING_LINES:]
    for line in reversed(ending):
        if _says_failed(line):
            return True
        if _says_worked(line):
            break
    return False


def may_have_failed(output: str) -> bool:
    """For a host that gives no exit code: unless it ends by saying that it worked."""
    for line in reversed(_lines(output[-_END_CHARS:])[-_ENDING_LINES:]):
        if _says_failed(line) or _weight(line) > 1:
            return True
        if _says_worked(line):
            return False
    return bool(output.strip())


def _says_failed(line: str) -> bool:
    low = line.lower()
    words = low.replace(",", " ").replace(";", " ").split()
    counts = [words[n - 1] for n in range(1, len(words)) if words[n] in ("failed", "failing", "errors")]
    if any(count.isdecimal() and count.strip("0") for count in counts) or line.startswith(_VERDICTS):
        return True
    return _names_error(low) or low.endswith(_SHELLS_OWN)


def _says_worked(line: str) -> bool:
    return any(each in line.lower() for each in ("passed", "success", "built in", "done"))


def _only_shows(command: str) -> bool:
    parts = (part.partition("|")[0].split() for part in command.replace("&&", ";").split(";"))
    return all(
        words[0] in _SHOWING or any(word in _SHOWING_VERBS for word in words[1:3])
        for words in parts
        if words and words[0] != "cd"
    )


def _names_error(low: str) -> bool:
    return not low.startswith(_ASIDES) and (low.startswith(_OPENINGS) or any(each in low for each in _LABELS))


def _weight(line: str) -> int:
    if (low := line.lower()).startswith(_ASIDES) or "warning:" in low or " passed" in low[-16:]:
        return 0
    if _names_error(low) or any(each in low for each in _CAUSES):
        return 2
    return int(any(each in low for each in _VAGUE))


def _lines(output: str) -> list[str]:
    if "\0" in output:
        return []
    if len(output) > 2 * _END_CHARS:
        output = output[:_END_CHARS].rpartition("\n")[0] + "\n" + output[-_END_CHARS:].partition("\n")[2]
    first, *coloured = output.split("\x1b[")
    plain = first + "".join(each.lstrip("0123456789;?")[1:] for each in coloured)
    return [line for each in plain.splitlines() if (line := " ".join(each.split()))]
