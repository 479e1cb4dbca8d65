"""The hook and the MCP server that a host is given, and telling them from the user's own."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from memoryd_protocol.local.home import Home

SERVER_NAME = "memoryd"
# -P keeps the working directory, which is any project's, off the import path.
_MODULE = ["-P", "-m", "memoryd_cli"]
# A host takes some exit codes as an order to block the prompt, and the package may be gone.
_NEVER_FAILING = " 2>/dev/null || true"


class Installation(NamedTuple):
    """What an entry of ours runs, and for which home."""

    python: str
    home: str

    @classmethod
    def this(cls, home: Home) -> "Installation":
        return cls(sys.executable, str(home.root))

    def aliases(self) -> list["Installation"]:
        """Itself under each name of its interpreter. An upgrade may switch between `python` and `python3`."""
        real = os.path.realpath(self.python)
        names = (str(each) for each in Path(self.python).parent.glob("python*"))
        return [self, *(self._replace(python=name) for name in names if os.path.realpath(name) == real)]


def is_mentioned_in(content: bytes | None) -> bool:
    """Whether a file may hold an entry of ours, told without parsing it."""
    return _MODULE[-1].encode() in (content or b"")


def hook_line(installation: Installation, agent: str) -> str:
    """Codex trusts a hook by its hash, so this text must not change from one release to the next."""
    words = ["env", f"MEMORYD_HOME={installation.home}", installation.python, *_MODULE, "hook", agent]
    return shlex.join(words) + _NEVER_FAILING


def hook_installation(line: str, agent: str) -> Installation | None:
    """None for a line that we did not write."""
    try:
        _, variable, python, *_ = shlex.split(line)
    except ValueError:
        return None
    installation = Installation(python, variable.removeprefix("MEMORYD_HOME="))
    return installation if hook_line(installation, agent) == line else None


def server(installation: Installation, agent: str | None) -> dict[str, Any]:
    arguments = [*_MODULE, "mcp", *(["--agent", agent] if agent else [])]
    return {"command": installation.python, "args": arguments, "env": {"MEMORYD_HOME": installation.home}}


def server_installation(entry: object, agent: str) -> Installation | None:
    """None for an entry that we did not write."""
    match entry:
        case {"command": str(python), "args": arguments, "env": {"MEMORYD_HOME": str(home)}}:
            installation = Installation(python, home)
            return installation if arguments == server(installation, agent)["args"] else None
    return None
