"""Conversations as Claude Code and Codex hold them: a transcript in the host's shape, and its hooks' events."""

import json
import re
import uuid
from datetime import timedelta


class Conversation:
    host = ""

    def __init__(self, machine, repo):
        self.machine, self.cwd, self.id = machine, machine.repository(repo), str(uuid.uuid4())
        self.path = machine.home / self._file()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._env, self._turn = {}, {}

    def start(self):
        return self._fire("SessionStart", source="startup")

    def ask(self, prompt):
        """What the request is told. Until it is in the transcript, it is no turn."""
        return self._fire("UserPromptSubmit", prompt=prompt)

    def turn(self, user, agent, steps=()):
        self.ask(user)
        self._user(user)
        for said, tool, value, output, failed in steps:
            self._pass(seconds=15)
            if said:
                self._agent(said)
            self._step(f"call_{uuid.uuid4().hex[:20]}", tool, value, output, failed)
        self._agent(agent)
        self._fire("Stop", last_assistant_message=agent, stop_hook_active=False)
        self._pass(minutes=2)

    def end(self):
        self._fire("SessionEnd", reason="other")

    def _pass(self, **span):
        self.machine.wait_until(self.machine.now() + timedelta(**span))

    def _fire(self, event, **fields):
        groups = self.machine.hooks[self.host].get(event, ())
        tool = fields.get("tool_name")
        if not any(
            not tool or group.get("matcher") in (None, "", "*") or re.fullmatch(group["matcher"], tool)
            for group in groups
        ):
            return ""
        common = {"session_id": self.id, "cwd": str(self.cwd), "transcript_path": str(self.path)}
        payload = json.dumps(common | self._turn | {"hook_event_name": event} | fields)
        reply = json.loads(
            self.machine.run("hook", self.host, cwd=self.cwd, stdin=payload, **self._env) or "{}"
        )
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def _log(self, **entry):
        at = self.machine.now().isoformat(timespec="milliseconds").replace("+00:00", "Z")
        with self.path.open("a") as file:
            print(json.dumps({"timestamp": at} | entry, ensure_ascii=False, separators=(",", ":")), file=file)


class ClaudeCode(Conversation):
    host = "claude-code"

    def __init__(self, machine, repo):
        super().__init__(machine, repo)
        self._env, self._parent = {"CLAUDE_PROJECT_DIR": str(self.cwd)}, None

    def _file(self):
        return f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(self.cwd))}/{self.id}.jsonl"

    def _message(self, role, content):
        parent, self._parent = self._parent, str(uuid.uuid4())
        where = {"sessionId": self.id, "cwd": str(self.cwd), "gitBranch": "main", "isSidechain": False}
        message = {"role": role, "content": content}
        self._log(type=role, parentUuid=parent, uuid=self._parent, message=message, **where)

    def _user(self, text):
        self._message("user", text)

    def _agent(self, text):
        self._message("assistant", [{"type": "text", "text": text}])

    def _step(self, call, tool, value, output, failed):
        field = {"Bash": "command", "Grep": "pattern"}.get(tool)
        given = {field: value} if field else {"file_path": str(self.cwd / value)}
        about = {"tool_name": tool, "tool_input": given, "tool_use_id": call}
        output = f"Exit code 1\n{output}" if failed and tool == "Bash" else output
        self._message("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        self._fire("PreToolUse", **about)
        if failed:
            self._fire("PostToolUseFailure", error=output, **about)
        else:
            self._fire("PostToolUse", tool_response={"stdout": output}, **about)
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self._message("user", [result])


class Codex(Conversation):
    host = "codex"

    def __init__(self, machine, repo):
        super().__init__(machine, repo)
        self._log(
            type="session_meta", payload={"id": self.id, "cwd": str(self.cwd), "git": {"branch": "main"}}
        )

    def ask(self, prompt):
        self._turn = {"turn_id": str(uuid.uuid4())}
        self._log(type="event_msg", payload={"type": "task_started"} | self._turn)
        return super().ask(prompt)

    def _file(self):
        at = self.machine.now()
        return f".codex/sessions/{at:%Y/%m/%d}/rollout-{at:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"

    def _item(self, **payload):
        self._log(type="response_item", payload=payload)

    def _user(self, text):
        self._item(type="message", role="user", content=[{"type": "input_text", "text": text}])
        self._log(type="event_msg", payload={"type": "user_message", "message": text})

    def _agent(self, text):
        self._log(type="event_msg", payload={"type": "agent_message", "message": text})
        self._item(type="message", role="assistant", content=[{"type": "output_text", "text": text}])

    def _step(self, call, tool, value, output, failed):
        if tool in ("Edit", "Write"):
            name, kind = "apply_patch", "custom_tool_call"
            text = f"*** Begin Patch\n*** {'Add' if tool == 'Write' else 'Update'} File: {value}\n+\n*** End Patch"
            self._item(type=kind, call_id=call, name=name, input=text)
            result = f"Exit code: {failed:d}\nWall time: 0.1 seconds\nOutput:\n{output}"
        else:
            name, kind = "Bash", "function_call"
            text = {"Read": "cat ", "Grep": "rg "}.get(tool, "") + value
            self._item(type=kind, call_id=call, name="exec_command", arguments=json.dumps({"cmd": text}))
            result = f"Wall time: 0.1 seconds\nProcess exited with code {failed:d}\nOutput:\n{output}"
        about = {"tool_name": name, "tool_input": {"command": text}, "tool_use_id": call}
        self._fire("PreToolUse", **about)
        self._fire("PostToolUse", tool_response=output, **about)
        self._item(type=f"{kind}_output", call_id=call, output=result)


HOSTS = {each.host: each for each in (ClaudeCode, Codex)}
