"""What Claude Code and Codex have in common: a file with hooks, and a file with MCP servers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from memoryd_cli.hooks.hosts import HOSTS
from memoryd_cli.integrations import entries
from memoryd_cli.integrations.entries import SERVER_NAME, Installation
from memoryd_cli.integrations.json_file import JsonFile, Place
from memoryd_cli.integrations.ledger import Ledger
from memoryd_cli.integrations.plan import Change, Plan, UnfitFileError, content_of
from memoryd_cli.integrations.text_file import LayoutError
from memoryd_cli.integrations.toml_file import TomlFile
from memoryd_protocol.local.home import Home

_TIMEOUT_SECONDS = 5
# The most that Codex allows there.
_SESSION_END_SECONDS = 3


class HostFile(ABC):
    what: str

    def __init__(self, path: Path, agent: str) -> None:
        self.path, self.agent = path, agent

    @abstractmethod
    def installations(self, content: bytes | None) -> list[Installation]:
        """One for each entry of ours."""

    @abstractmethod
    def with_entries(self, content: bytes | None, installation: Installation) -> bytes | None: ...

    @abstractmethod
    def without_entries(self, content: bytes, original: bytes | None) -> bytes:
        """`original` is the file from before the set-up, where that is known."""

    @abstractmethod
    def warnings(self, content: bytes | None) -> Iterator[str]: ...

    def _comments_warning(self, file: JsonFile) -> Iterator[str]:
        if not file.is_strict:
            yield (
                f"{self.path} has comments or trailing commas, which were kept. If {self.agent} reports "
                "the file as invalid, it uses none of it, memoryd's entries included, until you take them out."
            )

    def _own_server_warning(self, entry: object) -> Iterator[str]:
        if entry is not None and not entries.server_installation(entry, self.agent):
            yield f"{self.path} has an MCP server of your own named {SERVER_NAME}, which was left as it is."


class Hooks(HostFile):
    what = "hooks"

    def installations(self, content: bytes | None) -> list[Installation]:
        return list(self._ours(JsonFile(content)).values())

    def with_entries(self, content: bytes | None, installation: Installation) -> bytes | None:
        file = JsonFile(content)
        line = entries.hook_line(installation, self.agent)
        ours = self._ours(file)
        for place in (place for place, found in ours.items() if found != installation):
            file.put((*place, "command"), line)
        for event in HOSTS[self.agent].events:
            if not any(place[1] == event for place in ours):
                timeout = _SESSION_END_SECONDS if event == "SessionEnd" else _TIMEOUT_SECONDS
                # Last, because Codex records its trust in a hook by the hook's position.
                last = len(file.get(("hooks", event), list) or ())
                matcher = HOSTS[self.agent].matchers.get(event)
                file.put(
                    ("hooks", event, last),
                    ({"matcher": matcher} if matcher else {})
                    | {"hooks": [{"type": "command", "command": line, "timeout": timeout}]},
                )
        return file.content()

    def without_entries(self, content: bytes, original: bytes | None) -> bytes:
        file, earlier = JsonFile(content), JsonFile(original)
        for place in reversed(self._ours(file)):
            is_alone = len(file.get(place[:-1])) == 1
            file.remove(place[:-2] if is_alone else place, earlier)
        return _blank_again(file, earlier, original)

    def warnings(self, content: bytes | None) -> Iterator[str]:
        file = JsonFile(content)
        yield from self._comments_warning(file)
        if file.get(("disableAllHooks",)) is True:
            yield f"{self.path} sets disableAllHooks, so nothing is recorded or recalled unasked."
        others = (line for _, line in _commands(file) if not entries.hook_installation(line, self.agent))
        if any(re.search(r"memoryd(_cli)?['\"]? hook ", line) for line in others):
            yield f"{self.path} also runs `memoryd hook` in a hook of your own. Remove that, or it runs twice."

    def _ours(self, file: JsonFile) -> dict[Place, Installation]:
        found = ((place, entries.hook_installation(line, self.agent)) for place, line in _commands(file))
        return {place: installation for place, installation in found if installation}


class JsonServers(HostFile):
    what = "MCP server"
    _PLACE = ("mcpServers", SERVER_NAME)

    def installations(self, content: bytes | None) -> list[Installation]:
        found = entries.server_installation(JsonFile(content).get(self._PLACE), self.agent)
        return [found] if found else []

    def with_entries(self, content: bytes | None, installation: Installation) -> bytes | None:
        file = JsonFile(content)
        if SERVER_NAME not in (file.get(self._PLACE[:1], dict) or ()):
            file.put(self._PLACE, {"type": "stdio"} | entries.server(installation, self.agent))
        elif self.installations(content) not in ([], [installation]):
            file.put((*self._PLACE, "command"), installation.python)
            file.put((*self._PLACE, "env", "MEMORYD_HOME"), installation.home)
        return file.content()

    def without_entries(self, content: bytes, original: bytes | None) -> bytes:
        file, earlier = JsonFile(content), JsonFile(original)
        file.remove(self._PLACE, earlier)
        return _blank_again(file, earlier, original)

    def warnings(self, content: bytes | None) -> Iterator[str]:
        file = JsonFile(content)
        yield from self._comments_warning(file)
        yield from self._own_server_warning(file.get(self._PLACE))


class TomlServers(HostFile):
    what = "MCP server"
    _PLACE = ("mcp_servers", SERVER_NAME)

    def installations(self, content: bytes | None) -> list[Installation]:
        found = entries.server_installation(TomlFile(content).get(self._PLACE), self.agent)
        return [found] if found else []

    def with_entries(self, content: bytes | None, installation: Installation) -> bytes | None:
        file = TomlFile(content)
        if file.get(self._PLACE) is None:
            file.add(self._PLACE, entries.server(installation, self.agent))
        elif self.installations(content) not in ([], [installation]):
            file.replace((*self._PLACE, "command"), installation.python)
            file.replace((*self._PLACE, "env", "MEMORYD_HOME"), installation.home)
        return file.content()

    def without_entries(self, content: bytes, original: bytes | None) -> bytes:
        file = TomlFile(content)
        file.remove(self._PLACE, TomlFile(original))
        return file.content()

    def warnings(self, content: bytes | None) -> Iterator[str]:
        file = TomlFile(content)
        yield from self._own_server_warning(file.get(self._PLACE))
        if file.get((*self._PLACE, "enabled")) is False:
            yield f"{self.path} switches the {SERVER_NAME} server off, so the model has no memory tools."
        for feature in ("hooks", "codex_hooks"):
            if file.get(("features", feature)) is False:
                yield f"{self.path} switches features.{feature} off, so nothing is recorded or recalled unasked."


def plan(files: Sequence[HostFile], home: Home, remove: bool, next_step: str) -> Plan:
    this, ledger = Installation.this(home), Ledger(home)
    changes: list[Change] = []
    warnings: list[str] = []
    foreign = None
    for file in files:
        before = content_of(file.path)
        # A broken file that has nothing of ours is no reason to refuse a removal.
        if remove and not entries.is_mentioned_in(before):
            continue
        try:
            present = file.installations(before)
            if not remove:
                after = file.with_entries(
                    before, next((each for each in present if each in this.aliases()), this)
                )
                warnings += file.warnings(before)
            elif before and present:
                after = file.without_entries(before, ledger.original(file.path))
                if ledger.created(file.path) and after.strip() in (b"", b"{}"):
                    after = None
            else:
                after = before
        except LayoutError as error:
            raise UnfitFileError(file.path, error) from None
        if other := next((each.home for each in present if each.home != this.home), None):
            foreign = f"The memoryd entries in {file.path} were set up for {other}, not for {this.home}."
        if after != before:
            changes.append(Change(file.path, before, after, file.what, not present, mode_if_new=0o600))
    return Plan(changes, warnings, foreign, "" if remove else next_step)


def _commands(file: JsonFile) -> Iterator[tuple[Place, str]]:
    for event, groups in (file.get(("hooks",), dict) or {}).items():
        for g, group in enumerate(groups if isinstance(groups, list) else ()):
            match group:
                case {"hooks": list(hooks)}:
                    for h, hook in enumerate(hooks):
                        if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                            yield ("hooks", event, g, "hooks", h), hook["command"]


def _blank_again(file: JsonFile, earlier: JsonFile, original: bytes | None) -> bytes:
    return original if original is not None and earlier.was_blank and not file.get(()) else file.content()
