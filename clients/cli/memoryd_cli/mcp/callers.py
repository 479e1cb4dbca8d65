"""Who is calling, and from where: an MCP client's name, roots and session in memoryd's terms."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

MAX_AGENT_CHARS = 200


class Caller(NamedTuple):
    agent: str
    cwd: str
    session: str | None


def agent_of(client_name: str) -> str:
    """`codex-mcp-client` is `codex`, as its hooks call it."""
    return client_name.strip().removesuffix("-mcp-client")[:MAX_AGENT_CHARS] or "mcp"


def names_its_session(client_name: str) -> bool:
    # Claude Code puts an id in the server's environment, but it is wrong after a resume and stale after /clear.
    return agent_of(client_name) == "codex"


def session_of(client_name: str, meta: Mapping[str, object]) -> str | None:
    """As the hooks name it. A sub-agent's call bears its parent's."""
    id = meta.get("sessionId")
    return f"codex:{id}" if names_its_session(client_name) and isinstance(id, str) and id else None


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        # Any directory is better than none, which would make every write global.
        return "/"


def directory_of(root_uris: Iterable[str], working: str) -> str:
    """The innermost root that holds the working directory, else the first root, else that directory."""
    addresses = (urlsplit(uri) for uri in root_uris)
    roots = [Path(unquote(each.path)) for each in addresses if each.netloc in ("", "localhost")]
    holding = [root for root in roots if Path(working).is_relative_to(os.path.realpath(root))]
    if holding:
        return str(max(holding, key=lambda root: len(root.parts)))
    return str(roots[0]) if roots else working
