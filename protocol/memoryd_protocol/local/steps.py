"""A turn's calls of tools and their results, as the `steps` of its event. As light as `home`.

The dsh plugin's `steps.js` has the same rules.
"""

from __future__ import annotations

import os

from memoryd_protocol.local import failures, repositories

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_STEPS = 200
# Well over what the daemon keeps, since it masks before it cuts.
_TEXT_CHARS = 1_000
_QUOTED_CHARS = 200
_SCRIPT_CHARS = 10_000
_FILE_FIELDS = ("file_path", "notebook_path", "path")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")


class Steps:
    def __init__(self, cwd: str | None) -> None:
        self._cwd = cwd or ""
        self._root: str | None = None
        self._said = ""
        # A patch is a step for each of its files.
        self._calls: dict[str, list[dict[str, Any]]] = {}

    def __contains__(self, id: str) -> bool:
        return id in self._calls

    def say(self, text: str) -> None:
        self._said = text

    def call(self, id: str, tool: str, given: dict[str, Any]) -> None:
        step = {"tool": _head(tool, 100) or "tool", "said": _head(self._said)}
        script = _script(given.get("command") or given.get("cmd"))
        files = [each for name in _FILE_FIELDS if isinstance(each := given.get(name), str)][:1]
        if tool == "apply_patch" or "apply_patch" in script.partition("\n")[0]:
            lines = (script or str(given.get("input", ""))).split("\n")
            files += [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED)]
            if tool == "apply_patch" and not files and len(lines) == 1:
                files = lines
            if files:
                step["tool"] = "apply_patch"
        elif files and script.isidentifier():
            # One tool that views, creates or edits, as its command says.
            step["tool"] = _head(script, 100)
        if files or tool == "apply_patch":
            targets = [{"file": _head(self._relative(file))} for file in files[:MOST_STEPS] if file]
        else:
            targets = [{"command": _head(_without_contents(script))}]
        self._calls[id] = [step | each | ({"said": ""} if n else {}) for n, each in enumerate(targets)]
        self._said = ""

    def finish(self, id: str, output: str, failed: bool) -> None:
        for step in self._calls.get(id, ()):
            command = step.get("command")
            step["failed"] = failed or bool(command and failures.is_hidden(command, output))
            if step["failed"]:
                # After its first line, an editing tool quotes the file.
                lines = failures.telling_lines(command, output) if command else output.strip().split("\n")[:1]
                step["error"] = "\n".join(map(_head, lines))

    def withdraw(self, id: str) -> None:
        """A call that was refused or interrupted neither failed nor worked."""
        if id in self._calls:
            self._calls[id] = []

    def taken(self) -> list[dict[str, Any]]:
        """The latest that have a result, and more to tell than a tool's name."""
        ended = (step for steps in self._calls.values() for step in steps if "failed" in step)
        stated = ({name: value for name, value in step.items() if value} for step in ended)
        return [step for step in stated if len(step) > 1][-MOST_STEPS:]

    def _relative(self, file: str) -> str:
        if not self._cwd or "\0" in file:
            return file
        if self._root is None:
            folders = repositories.upwards(self._cwd)
            self._root = os.path.join((repositories.find(folders) or folders)[0], "")
        folder, name = os.path.split(os.path.join(self._cwd, file))
        path = os.path.join(os.path.realpath(folder), name)
        return path.removeprefix(self._root) if path.startswith(self._root) else file


def _script(command: object) -> str:
    if isinstance(command, list):
        is_shell = len(command) == 3 and command[1] in ("-c", "-lc", "-Command")
        return str(command[2]) if is_shell else " ".join(map(str, command))
    return command.strip() if isinstance(command, str) else ""


def _without_contents(script: str) -> str:
    """On one line, without here-documents and long quotations, which is how a command carries a file."""
    lines, closing = [], ""
    for line in script.replace("\\\n", " ").split("\n"):
        if closing:
            closing = "" if line.strip() == closing else closing
        elif line.strip() and not line.lstrip().startswith("#"):
            lines.append(line.strip())
            word = "".join(line.replace("<<<", "").partition("<<")[2].lstrip("-").split()[:1])
            word = word.partition(">")[0].strip("'\"\\;)")
            closing = word if word[:1].isalpha() or word[:1] == "_" else ""
    text, kept, start, quote, is_escaped = "\n".join(lines)[:_SCRIPT_CHARS], [], 0, "", False
    for n, char in enumerate(text):
        if is_escaped or (char == "\\" and quote != "'"):
            is_escaped = not is_escaped
        elif char == quote:
            quoted = text[start:n]
            kept.append("…" if len(quoted) > _QUOTED_CHARS or "\n" in quoted else quoted)
            start, quote = n, ""
        elif char in "'\"" and not quote:
            kept.append(text[start : n + 1])
            start, quote = n + 1, char
    line = "".join([*kept, "…" if quote else text[start:]])
    return line.replace("&&\n", "&& ").replace("|\n", "| ").replace("\n", "; ")


def _head(text: str, most: int = _TEXT_CHARS) -> str:
    """A label comes before its secret, so only the end goes, and with it the word that the cut passes through."""
    if len(text) > most:
        end = most
        while end and "!" <= text[end] <= "~":
            end -= 1
        text = text[:end] + " …"
    # Half a character would have the whole event refused.
    return text.replace("\0", "").encode(errors="replace").decode().strip()
