"""The MCP side. The SDK serves both the revisions that open with a handshake and those that have none."""

import contextlib
from collections.abc import Callable

import mcp.types as types
import trio
from mcp import MCPError
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from memoryd_cli.mcp import callers
from memoryd_cli.mcp.callers import Caller
from memoryd_cli.mcp.link import Link
from memoryd_cli.mcp.offer import OfferKeeper
from memoryd_client import MemorydError, OfflineError
from memoryd_protocol import __version__
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import process_is_off
from memoryd_protocol.prompts import Tool

_SECTIONS = types.Resource(
    uri="memory://sections",
    name="memory",
    description="What long-term memory holds for this project, as text for a system prompt.",
    mime_type="text/plain",
)
# Codex gives a server 10 s to start. The longer wait is for a daemon on its way when no tools are remembered.
_FIRST_START_SECONDS = 5
_CONFIRM_SECONDS = 1
_ROOTS_SECONDS = 2
_ROOTS_KEY = "roots"
_ASK_FOR_ROOTS = types.InputRequiredResult(input_requests={_ROOTS_KEY: types.ListRootsRequest()})


async def serve(home: Home, agent: str | None, daemon_is_starting: Callable[[], bool]) -> None:
    """Returns when the client closes standard input."""
    keeper = OfferKeeper(home)
    relay = _Relay(Link(home), keeper, agent)
    try:
        # The SDK points the process's own standard output at standard error, so nothing stray reaches the client.
        async with stdio_server() as (incoming, outgoing), trio.open_nursery() as nursery:
            if not process_is_off():
                nursery.start_soon(keeper.follow, relay.announce_tools)
                await _await_daemon(keeper, daemon_is_starting)
            server = relay.server()
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            await server.run(incoming, outgoing, options)
            nursery.cancel_scope.cancel()
    except* BrokenPipeError:
        # The client left while it was being answered.
        pass


async def _await_daemon(keeper: OfferKeeper, is_starting: Callable[[], bool]) -> None:
    """Instructions are given only once, and some clients list the tools only once."""
    with trio.move_on_after(_FIRST_START_SECONDS):
        while is_starting() and not keeper.offer.tools:  # noqa: ASYNC110 (a thread has no trio event)
            await trio.sleep(0.05)
        with trio.move_on_after(_CONFIRM_SECONDS if keeper.offer.tools else 2 * _CONFIRM_SECONDS):
            await keeper.confirmed.wait()


class _Relay:
    def __init__(self, link: Link, keeper: OfferKeeper, agent: str | None) -> None:
        self._link = link
        self._keeper = keeper
        self._agent = agent
        self._working = callers.working_directory()
        self._listeners = InMemorySubscriptionBus()
        self._handshaken: ServerSession | None = None

    def server(self) -> Server:
        return Server(
            "memoryd",
            version=__version__,
            instructions=self._instructions() or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscriptions_listen=ListenHandler(self._listeners),
        )

    async def announce_tools(self) -> None:
        await self._listeners.publish(ToolsListChanged())
        if self._handshaken:
            await self._handshaken.send_tool_list_changed()

    def _instructions(self) -> str:
        # They are due before the client can be asked for its roots.
        with contextlib.suppress(MemorydError):
            if not self._link.is_off(self._working):
                return self._keeper.offer.instructions
        return ""

    async def _list_tools(self, context: ServerRequestContext, _: object) -> types.ListToolsResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._handshaken = context.session
        tools = () if process_is_off() else self._keeper.offer.tools
        in_session = callers.names_its_session(_client_name(context))
        return types.ListToolsResult(
            tools=[_as_mcp(tool) for tool in tools if in_session or not tool.needs_session]
        )

    async def _call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if (caller := await self._caller(context, params)) is None:
            return _ASK_FOR_ROOTS
        text, is_error = await self._link.call_tool(caller, params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def _list_resources(self, *_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[_SECTIONS])

    async def _list_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(
        self, context: ServerRequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        if params.uri != _SECTIONS.uri:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_SECTIONS.uri}.")
        if (caller := await self._caller(context, params)) is None:
            return _ASK_FOR_ROOTS
        try:
            text = await self._link.sections(caller)
        except OfflineError as error:
            raise MCPError(types.INTERNAL_ERROR, f"Memory is offline: {error}") from None
        except MemorydError as error:
            raise MCPError(types.INTERNAL_ERROR, error.message) from None
        contents = types.TextResourceContents(uri=_SECTIONS.uri, mime_type=_SECTIONS.mime_type, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def _caller(
        self, context: ServerRequestContext, params: types.InputResponseRequestParams
    ) -> Caller | None:
        """None if the client must first be asked for its roots."""
        if (roots := await _roots(context, params)) is None:
            return None
        client = _client_name(context)
        return Caller(
            agent=self._agent or callers.agent_of(client),
            cwd=callers.directory_of((str(root.uri) for root in roots), self._working),
            session=callers.session_of(client, context.meta or {}),
        )


def _client_name(context: ServerRequestContext) -> str:
    client = context.session.client_params
    return client.client_info.name if client else ""


async def _roots(
    context: ServerRequestContext, params: types.InputResponseRequestParams
) -> list[types.Root] | None:
    """Asked for at each call, so that a change of workspace is never missed."""
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # Here a server may send no requests: it answers with a question, and the client repeats its call.
        if params.input_responses is None:
            return None
        answer = params.input_responses.get(_ROOTS_KEY)
        return answer.roots if isinstance(answer, types.ListRootsResult) else []
    with trio.move_on_after(_ROOTS_SECONDS), contextlib.suppress(MCPError, ValueError):
        return (await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)).roots
    return []


def _as_mcp(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.parameters, annotations=hints
    )
