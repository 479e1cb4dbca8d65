"""How Claude Code and Codex log their calls of tools. As light as `home`."""

from __future__ import annotations

from memoryd_protocol.local import light_json
from memoryd_protocol.local.steps import Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OPENING_CHARS = 300
# How the hosts begin the result of a call that was not let run, or not let finish.
_STOPPED = (
    *("the user doesn't want to", "[request interrupted", "interrupted by user", "rejected by user"),
    *("aborted by user", "requested permissions to", "permission to use", "requires approval"),
    *("permission for this", "cancelled: parallel tool call", "sibling tool call errored"),
)
_INTERRUPTED = "130"
_EXIT_LINES = ("Process exited with code ", "Exit code: ")
_RUNNING = "Process running with session ID "
_CODEX_REFUSALS = ("apply_patch verification failed", "exec_command failed", "execution error", "failed to ")


class Reader:
    """Takes the entries of one turn. One of an unexpected shape may raise."""

    def __init__(self, cwd: str | None, *, with_words: bool = True) -> None:
        self.steps = Steps(cwd)
        self._with_words = with_words
        # Codex leaves a slow command running, and later calls ask after it by a number.
        self._running: dict[str, str] = {}
        self._asking_after: dict[str, str] = {}

    def hear(self, entry: Any) -> None:
        if entry["type"] == "response_item":
            self._hear_codex(entry["payload"])
        elif entry["type"] == "event_msg" and entry["payload"]["type"] == "item_completed":
            self._hear_codex_item(entry["payload"]["item"])
        elif entry["type"] in ("assistant", "user") and not entry.get("isSidechain"):
            content = entry["message"]["content"]
            for block in () if isinstance(content, str) else content:
                self._hear_claude(entry, block)

    def _say(self, text: str) -> None:
        if self._with_words:
            self.steps.say(text)

    def _hear_claude(self, entry: Any, block: Any) -> None:
        if block["type"] == "text":
            self._say(_text([block]) if entry["type"] == "assistant" else "")
        elif block["type"] == "tool_use":
            self.steps.call(block["id"], block["name"], block.get("input") or {})
        elif block["type"] == "tool_result":
            id, output, failed = block["tool_use_id"], _text(block.get("content")), block.get("is_error")
            code = ""
            if failed and output.startswith("Exit code "):
                code, _, output = output.removeprefix("Exit code ").partition("\n")
            # A command's own output may say anything.
            is_stopped = "[Request interrupted" in output if code else failed and _was_stopped(output)
            if is_stopped or code == _INTERRUPTED:
                self.steps.withdraw(id)
            else:
                output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
                self.steps.finish(id, output, bool(failed))

    def _hear_codex(self, item: Any) -> None:
        if item["type"] == "message":
            self._say(_text(item["content"]) if item["role"] == "assistant" else "")
        elif item["type"] == "custom_tool_call":
            self.steps.call(item["call_id"], item["name"], {"input": item["input"]})
        elif item["type"] == "local_shell_call":
            self.steps.call(item["call_id"], "shell", item["action"])
        elif item["type"] == "function_call":
            given = light_json.loads(item["arguments"].encode(errors="replace"))
            if item["name"] != "write_stdin":
                self.steps.call(item["call_id"], item["name"], given)
            elif "\x03" in given.get("chars", ""):
                self._running.pop(str(given["session_id"]), None)
            elif id := self._running.get(str(given["session_id"])):
                self._asking_after[item["call_id"]] = id
        elif item["type"] in ("function_call_output", "custom_tool_call_output"):
            self._finish_codex(
                self._asking_after.get(item["call_id"], item["call_id"]), _text(item["output"])
            )

    def _finish_codex(self, id: str, output: str) -> None:
        code = ""
        if output.startswith('{"output":'):
            result = light_json.loads(output.encode(errors="replace"))
            code, output = str(result["metadata"]["exit_code"]), result["output"]
        while not code and "Output:\n" in output[:_OPENING_CHARS]:
            header, _, output = output.partition("Output:\n")
            for line in header.split("\n"):
                if line.startswith(_EXIT_LINES):
                    code = line.rpartition(" ")[2]
                elif line.startswith(_RUNNING):
                    code, self._running[line.removeprefix(_RUNNING)] = "0", id
        if code == _INTERRUPTED or (not code and _was_stopped(output)):
            self.steps.withdraw(id)
        else:
            self.steps.finish(id, output, code != "0" if code else output.startswith(_CODEX_REFUSALS))

    def _hear_codex_item(self, item: Any) -> None:
        """What a script of the model's runs is logged only so."""
        if (id := item["id"]) in self.steps or item.get("status") not in ("completed", "failed"):
            return
        if item["type"] == "CommandExecution" and item.get("source") != "user_shell":
            self.steps.call(id, "exec_command", {"command": item["command"]})
            self._finish_codex(id, f"Exit code: {item['exit_code']}\nOutput:\n{item['aggregated_output']}")
        elif item["type"] == "FileChange":
            for file in item["changes"]:
                self.steps.call(f"{id} {file}", "apply_patch", {"path": file})
                self.steps.finish(f"{id} {file}", item.get("stderr") or "", item["status"] == "failed")


def _was_stopped(output: str) -> bool:
    return output == "aborted" or any(each in output[:_OPENING_CHARS].lower() for each in _STOPPED)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(each.get("text", "") for each in content or ())
