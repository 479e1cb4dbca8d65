"""Whether the host that started this server also runs memoryd's hooks.

It is read from the host's files, since a hook may run only after the server has given its instructions.
"""

import os
import re
from pathlib import Path

from memoryd_cli import hosts
from memoryd_cli.integrations.ledger import Ledger
from memoryd_protocol.local.home import Home

_ALL_OFF = re.compile(rb'"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*false')


def are_running(home: Home, agent: str, working: str) -> bool:
    if agent == "claude-code":
        project = Path(working, ".claude")
        user = hosts.named(agent).folder()
        files = (user / "settings.json", project / "settings.json", project / "settings.local.json")
        settings = b"".join(map(_read, files))
        return _has_hook(settings, agent) and not _ALL_OFF.search(settings)
    if agent == "codex":
        # Codex does not pass CODEX_HOME on to a server.
        edited = [path for path in Ledger(home).edited_files() if path.name == "hooks.json"]
        return all(map(_codex_runs, edited or [Path.home() / ".codex/hooks.json"]))
    if agent in hosts.NAMES and (host := hosts.named(agent)).hook_file:
        settings = _read(host.folder() / host.hook_file)
        return _has_hook(settings, agent) and not _ALL_OFF.search(settings)
    return False


def _codex_runs(hooks: Path) -> bool:
    import tomllib

    try:
        config = tomllib.loads(_read(hooks.with_name("config.toml")).decode("utf-8-sig"))
        if any(config.get("features", {}).get(name) is False for name in ("hooks", "codex_hooks")):
            return False
        states = config.get("hooks", {}).get("state", {})
        at_start = [state for key, state in states.items() if "hooks.json:session_start:" in key]
        is_trusted = any(state.get("trusted_hash") for state in at_start)
        is_enabled = all(state.get("enabled", True) for state in at_start)
    except (ValueError, AttributeError):
        return False
    needs_no_trust = b"--dangerously-bypass-hook-trust" in _read(Path(f"/proc/{os.getppid()}/cmdline")).split(
        b"\0"
    )
    return _has_hook(_read(hooks), "codex") and is_enabled and (is_trusted or needs_no_trust)


def _has_hook(settings: bytes, agent: str) -> bool:
    return re.search(rf"""memoryd(_cli)?['"\\]* hook {agent}""".encode(), settings) is not None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
