"""A host, as far as its hooks see one."""

import json
import os
import subprocess
from pathlib import Path

from support.daemon import MEMORYD

COMMAND, SOURCES = [MEMORYD], {}
# Another Python for the hooks alone. They need nothing but the standard library, so it needs no installing into.
if python := os.environ.get("HOOK_PYTHON"):
    folders = (Path(__file__).parents[2] / name for name in ("protocol", "clients/cli", "clients/python"))
    COMMAND, SOURCES = [python, "-m", "memoryd_cli"], {"PYTHONPATH": os.pathsep.join(map(str, folders))}


class HookHost:
    def __init__(self, name, cwd, session="5f0c2a9e-7b1d-4c3e-9a8f-0123456789ab", transcript=None):
        self.name = name
        self.session = f"{name}:{session}"
        self._common = {"session_id": session, "cwd": cwd, "transcript_path": transcript and str(transcript)}

    def payload(self, event, **fields):
        return json.dumps(self._common | {"hook_event_name": event} | fields, ensure_ascii=False).encode()

    def fire(self, event, env=None, **fields):
        """The hook's reply."""
        done = subprocess.run(
            [*COMMAND, "hook", self.name],
            input=self.payload(event, **fields),
            env=os.environ | SOURCES | (env or {}),
            capture_output=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        assert done.stdout.isascii()
        return json.loads(done.stdout or "{}")

    def context(self, event, **fields):
        output = self.fire(event, **fields).get("hookSpecificOutput", {"hookEventName": event})
        assert output["hookEventName"] == event
        return output.get("additionalContext", "")

    def start(self, source="startup"):
        return self.context("SessionStart", source=source)

    def ask(self, prompt, **fields):
        return self.context("UserPromptSubmit", prompt=prompt, **fields)

    def stop(self, answer, **fields):
        # Any output here could make the agent go on.
        assert self.fire("Stop", last_assistant_message=answer, stop_hook_active=False, **fields) == {}

    def run(self, command, output, *, failed=False, **fields):
        """What it is told after a shell command."""
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.name == "codex":
            return self.context("PostToolUse", tool_response=output, **fields)
        if failed:
            return self.context("PostToolUseFailure", error=f"Exit code 1\n{output}", **fields)
        return self.context("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **fields)

    def open(self, file, tool="Read", **fields):
        given = {"file_path": str(file)}
        if self.name == "codex":
            tool, given = (
                "apply_patch",
                {"command": f"*** Begin Patch\n*** Update File: {file}\n*** End Patch"},
            )
        return self.context("PostToolUse", tool_name=tool, tool_input=given, **fields)

    def accept(self, prompt):
        """What the host does once no hook has blocked the prompt."""
        self.log({"type": "user", "message": {"role": "user", "content": prompt}})

    def log(self, *entries):
        with open(self._common["transcript_path"], "a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)
