"""MCP's methods, both in the revisions that open with a handshake and in those that have none."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from memoryd_cli.mcp import callers, commands, host_hooks
from memoryd_cli.mcp.callers import Caller
from memoryd_cli.mcp.link import Link
from memoryd_cli.mcp.offer import OfferKeeper
from memoryd_cli.mcp.wire import INTERNAL_ERROR, INVALID_PARAMS, NO_SUCH_METHOD, Id, Json, RpcError, Wire
from memoryd_client import MemorydError, OfflineError
from memoryd_protocol import __version__
from memoryd_protocol.local import switch
from memoryd_protocol.local.home import Home
from memoryd_protocol.prompts import Tool

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = ("2026-07-28",)
_UNSUPPORTED_REVISION = -32022
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "memoryd", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": True}, "prompts": {}, "resources": {}}
_SECTIONS = {"uri": "memory://sections", "mimeType": "text/plain"}
_SECTIONS_ARE = "What long-term memory holds for this project, as text for a system prompt."
_PREFIXED = "Where memory's notes name a tool, call it with mcp__memoryd__ before that name."
_ROOTS_SECONDS = 2
_ASK_FOR_ROOTS = {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}
_TOOLS_CHANGED = "notifications/tools/list_changed"


class _Client(NamedTuple):
    name: str = ""
    has_roots: bool = False
    is_stateless: bool = False


class _Request(NamedTuple):
    id: Id
    params: Json
    client: _Client


class Server:
    def __init__(self, home: Home, agent: str | None) -> None:
        self._home, self._agent = home, agent
        self._link, self._keeper = Link(home), OfferKeeper(home)
        self._wire = Wire(self._answer, self._cancel)
        self._working = callers.working_directory()
        self._handshaken: _Client | None = None
        self._subscriptions: list[Id] = []
        self._last_listed: tuple[Tool, ...] | None = None
        self._methods: dict[str, Callable[[_Request], Json | None]] = {
            "initialize": self._initialize,
            "server/discover": lambda request: (
                {"supportedVersions": _STATELESS} | self._opening(request.client)
            ),
            "ping": lambda _: {},
            "subscriptions/listen": self._listen,
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "prompts/list": lambda _: {"prompts": [] if self._is_off() else commands.listed()},
            "prompts/get": lambda request: commands.expanded(
                _field(request.params, "name", str), _field(request.params, "arguments", dict[str, str], {})
            ),
            "resources/list": lambda _: {
                "resources": [_SECTIONS | {"name": "memory", "description": _SECTIONS_ARE}]
            },
            "resources/templates/list": lambda _: {"resourceTemplates": []},
            "resources/read": self._read_resource,
        }

    def serve(self) -> None:
        if not switch.process_is_off():
            threading.Thread(target=self._keeper.follow, args=(self._announce_tools,), daemon=True).start()
        self._wire.serve()

    def _answer(self, id: Id, method: str, params: Json) -> Json | None:
        if method not in self._methods:
            raise RpcError(NO_SUCH_METHOD, f"There is no method {method[:100]!r}.")
        client = _stateless_client(_field(params, "_meta", dict, {})) or self._handshaken or _Client()
        result = self._methods[method](_Request(id, params, client))
        if result is None or not client.is_stateless:
            return result
        may_be_cached = method.endswith(("/list", "/read", "/discover")) and result is not _ASK_FOR_ROOTS
        caching = {"ttlMs": 0, "cacheScope": "private"} if may_be_cached else {}
        return {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}} | caching | result

    def _initialize(self, request: _Request) -> Json:
        wanted = _field(request.params, "protocolVersion", str)
        self._handshaken = _client(request.params, "clientInfo", "capabilities")
        revision = wanted if wanted in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
        return {"protocolVersion": revision, "serverInfo": _SERVER} | self._opening(self._handshaken)

    def _opening(self, client: _Client) -> Json:
        instructions = self._instructions(self._agent or callers.agent_of(client.name))
        return {"capabilities": _CAPABILITIES} | ({"instructions": instructions} if instructions else {})

    def _instructions(self, host: str) -> str:
        # They are due before the client can be asked for its roots.
        with contextlib.suppress(MemorydError):
            if not self._link.is_off(self._working):
                is_hooked = host_hooks.are_running(self._home, host, self._working)
                protocol = "" if is_hooked else self._keeper.current().instructions
                return "\n".join(filter(None, (protocol, _PREFIXED if host == "claude-code" else "")))
        return ""

    def _is_off(self) -> bool:
        """A pause does not count: it ends by itself, and some clients list only once."""
        try:
            return switch.process_is_off() or switch.is_off(self._home, self._working)
        except MemorydError:
            # A call names the damaged file.
            return False

    def _tools(self) -> tuple[Tool, ...]:
        return () if self._is_off() else self._keeper.current().tools

    def _list_tools(self, request: _Request) -> Json:
        self._last_listed = tools = self._tools()
        in_session = callers.names_its_session(request.client.name)
        return {"tools": [_as_mcp(tool) for tool in tools if in_session or not tool.needs_session]}

    def _listen(self, request: _Request) -> None:
        wanted = _field(request.params, "notifications", dict).get("toolsListChanged")
        granted = {"notifications": {"toolsListChanged": True} if wanted else {}}
        self._wire.notify("notifications/subscriptions/acknowledged", granted | _of_subscription(request.id))
        if wanted:
            self._subscriptions.append(request.id)

    def _cancel(self, id: object) -> None:
        self._subscriptions = [each for each in self._subscriptions if each != id]

    def _announce_tools(self) -> None:
        if self._last_listed not in (None, tools := self._tools()):
            self._last_listed = tools
            for id in self._subscriptions:
                self._wire.notify(_TOOLS_CHANGED, _of_subscription(id))
            if self._handshaken:
                self._wire.notify(_TOOLS_CHANGED, {})

    def _call_tool(self, request: _Request) -> Json:
        name, arguments = _field(request.params, "name", str), _field(request.params, "arguments", dict, {})
        if (caller := self._caller(request)) is None:
            return _ASK_FOR_ROOTS
        text, is_error = self._link.call_tool(caller, name, arguments)
        return {"content": [{"type": "text", "text": text}], "isError": is_error}

    def _read_resource(self, request: _Request) -> Json:
        if request.params.get("uri") != _SECTIONS["uri"]:
            raise RpcError(INVALID_PARAMS, f"The only resource is {_SECTIONS['uri']}.")
        if (caller := self._caller(request)) is None:
            return _ASK_FOR_ROOTS
        try:
            return {"contents": [_SECTIONS | {"text": self._link.sections(caller)}]}
        except OfflineError as error:
            raise RpcError(INTERNAL_ERROR, f"Memory is offline: {error}") from None
        except MemorydError as error:
            raise RpcError(INTERNAL_ERROR, error.message) from None

    def _caller(self, request: _Request) -> Caller | None:
        """None if the client must first be asked for its roots: at each call, so no change of them is missed."""
        client, answer = request.client, None
        if client.has_roots and client.is_stateless:
            # Here a server may send no requests: it answers with a question, and the client repeats its call.
            if request.params.get("inputResponses") is None:
                return None
            answer = _field(request.params, "inputResponses", dict).get("roots")
        elif client.has_roots:
            answer = self._wire.ask("roots/list", _ROOTS_SECONDS)
        return Caller(
            agent=self._agent or callers.agent_of(client.name),
            cwd=callers.directory_of(_root_uris(answer), self._working),
            session=callers.session_of(client.name, _field(request.params, "_meta", dict, {})),
        )


def _field(fields: Json, name: str, sort: object, default: object = None) -> Any:
    try:
        return msgspec.convert(default if fields.get(name) is None else fields[name], sort)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"{name}: {error}") from None


def _client(fields: Json, info: str, capabilities: str) -> _Client:
    name = _field(_field(fields, info, dict, {}), "name", str, "")
    return _Client(name, _field(fields, capabilities, dict, {}).get("roots") is not None)


def _stateless_client(meta: Json) -> _Client | None:
    revision = meta.get(f"{_META}protocolVersion")
    if revision is None:
        return None
    if revision not in _STATELESS:
        raise RpcError(
            _UNSUPPORTED_REVISION, "Unsupported protocol version", supported=_STATELESS, requested=revision
        )
    return _client(meta, f"{_META}clientInfo", f"{_META}clientCapabilities")._replace(is_stateless=True)


def _root_uris(answer: object) -> list[str]:
    match answer:
        case {"roots": list(roots)}:
            uris = (root.get("uri") for root in roots if isinstance(root, dict))
            return [uri for uri in uris if isinstance(uri, str) and uri.startswith("file:")]
    return []


def _of_subscription(id: Id) -> Json:
    return {"_meta": {f"{_META}subscriptionId": id}}


def _as_mcp(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.parameters,
        "annotations": {
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "openWorldHint": False,
        },
        # Otherwise Claude Code hides it behind its tool search.
        "_meta": {"anthropic/alwaysLoad": True},
    }
