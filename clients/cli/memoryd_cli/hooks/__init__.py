"""`memoryd hook`: one event of Claude Code or Codex, from standard input.

It runs at every prompt, so its whole process may take only three times a bare start of Python. `re`, `json`,
`pathlib`, `typing`, `socket` and the client library are each too slow to import; a test keeps them out.
"""

import os
import sys

from memoryd_cli.hooks import injecting, recording
from memoryd_cli.hooks.event import Event
from memoryd_cli.hooks.hosts import HOSTS
from memoryd_protocol.local import light_json, obstacles
from memoryd_protocol.local.home import find_root
from memoryd_protocol.local.switch import process_is_off


def run(arguments: list[str]) -> None:
    """Never fails: to these hosts, an exit code can mean "reject the prompt" or "do not stop"."""
    try:
        if len(arguments) != 1 or arguments[0] not in HOSTS or os.isatty(0):
            raise ValueError(f"give {' or '.join(HOSTS)}, and the host's event on standard input")
        payload = sys.stdin.buffer.read()
        if not process_is_off() and (reply := _answer(Event(arguments[0], light_json.loads(payload)))):
            print(light_json.dumps(reply).decode(), flush=True)
    except BaseException as error:
        print(f"memoryd hook: {error}", file=sys.stderr)


def _answer(event: Event) -> dict[str, object]:
    if event.name not in event.host.events or event.of_sub_agent:
        return {}
    home, failure = find_root(), {}
    try:
        recording.record(home, event)
    except OSError as error:
        failure["systemMessage"] = f"memoryd could not keep this turn in {home}: {obstacles.cause(error)}"
    prompting = event.name in ("SessionStart", "UserPromptSubmit")
    return (injecting.reply(home, event) if prompting else {}) | failure
