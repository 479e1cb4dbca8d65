"""`memoryd mcp` as a process, under the SDK's own client."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import trio
from mcp import Client, MCPError, StdioServerParameters, types

from memoryd_cli.lifecycle import process
from memoryd_cli.mcp import callers
from memoryd_client import Client as Memory
from support import dsh
from support.daemon import MEMORYD
from support.refining import shown
from support.talk import drafts, found, record


def connect(cwd, *arguments, env=None, **options):
    server = StdioServerParameters(
        command=MEMORYD, args=["mcp", *arguments], cwd=cwd, env=os.environ | (env or {})
    )
    return Client(server, cache=None, **options)


def offering(roots):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=Path(root).as_uri()) for root in roots])

    return list_roots


async def use(mcp, name, /, fails=False, **arguments):
    result = await mcp.call_tool(name, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


async def names(mcp):
    return {tool.name for tool in (await mcp.list_tools()).tools}


async def sections(mcp):
    [resource] = (await mcp.list_resources()).resources
    return (await mcp.read_resource(resource.uri)).contents[0].text


def id_in(text):
    return re.search(r"\b[0-9a-f]{16}\b", text)[0]


async def test_a_current_client_calls_every_tool_in_the_project_of_its_root(client, refiner, folder, memoryd):
    shop = folder("商店 2")
    record(client, "dsh:1", 1, "Remember that invoices are sent on Mondays.", cwd=shop, agent="dsh")
    drafts(client, shop)
    [draft] = client.list_drafts(cwd=shop).drafts
    refiner.replies["curate"] = lambda prompt: [
        {"id": id, "verdict": "reusable", "reason": "a rule"} for id in shown(prompt)
    ]
    editor = types.Implementation(name="some-editor", version="1")
    async with connect(folder("other"), client_info=editor, list_roots_callback=offering([shop])) as mcp:
        assert mcp.protocol_version == "2026-07-28"
        assert "Call memory_recall when" in mcp.instructions
        id = id_in(await use(mcp, "memory_write", text="CI runs on Jenkins"))
        calls = {
            "memory_update": ({"id": id, "text": "CI runs on Buildkite"}, "version 2"),
            "memory_recall": ({"query": "buildkite"}, id),
            "memory_drafts": ({"action": "promote", "id": draft.id}, "Created memory"),
            "memory_group": ({"action": "create", "group": "Billing"}, "Created the group"),
            "memory_curate": ({"action": "review", "ids": [id]}, "reusable"),
            "memory_browse": ({}, "active 2"),
            "memory_read_user": ({}, "user.md is empty"),
            "memory_forget": ({"id": id}, "archived"),
        }
        for name, (arguments, expected) in calls.items():
            assert expected in await use(mcp, name, **arguments)
        hints = {tool.name: tool.annotations for tool in (await mcp.list_tools()).tools}
        assert set(hints) == {"memory_write", *calls}
        assert [
            (hints[name].read_only_hint, hints[name].destructive_hint)
            for name in ("memory_recall", "memory_write", "memory_forget")
        ] == [(True, False), (False, False), (False, True)]
        assert "text: is required" in await use(mcp, "memory_write", fails=True)
        assert "invoices are sent on Mondays" in await sections(mcp)

        async with mcp.listen(tools_list_changed=True) as changes:
            client.set_settings({"tools.set": "vault"})
            await anext(aiter(changes))
        assert await names(mcp) == {tool.name for tool in client.list_tools().tools if not tool.needs_session}

    [promoted] = client.recall("invoices", cwd=shop, sources=["memories"]).hits
    assert promoted.origin.agent == "some-editor"
    assert found(client, "invoices", cwd=folder("other")) == []
    assert re.search(r"written by +agent in some-editor", memoryd("show", id))


async def test_an_older_client_starts_the_daemon_and_outlives_it(home, folder, memoryd):
    roots, working, shop = [], folder("working"), folder("shop")
    changed, announced = trio.open_memory_channel(10)

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.send_nowait(message)

    options = {"mode": "legacy", "list_roots_callback": offering(roots), "message_handler": on_message}
    async with connect(working, "--agent", "mine", env={"MEMORYD_AUTOSTART": "1"}, **options) as mcp:
        assert mcp.protocol_version == "2025-11-25"
        while "memory_write" not in await names(mcp):
            await announced.receive()
        await use(mcp, "memory_write", text="Written with no roots")
        first = process.stop(home)
        roots.append(shop)
        # On a busy machine the start may outlast one call's deadline.
        while (await mcp.call_tool("memory_write", {"text": "Written in a root"})).is_error:
            assert process.is_locked(home)
        assert process.daemon_pid(home) != first

        memoryd("project", "off", cwd=shop)
        assert "switched off" in await use(mcp, "memory_write", fails=True, text="Written while off")
        assert await sections(mcp) == ""
        memoryd("project", "on", cwd=shop)

        with Memory() as memory:
            assert found(memory, "written", cwd=working) == ["Written with no roots"]
            [hit] = memory.recall("written", cwd=shop).hits
            assert (hit.text, hit.origin.agent) == ("Written in a root", "mine")
    assert process.is_listening(home)


async def test_codex_names_its_session_and_gets_the_tools_that_need_one(client, folder):
    shop, meta = folder("shop"), {"sessionId": "parent", "threadId": "sub-agent"}
    record(client, "codex:parent", 1, "Why is the build slow?", cwd=shop, agent="codex")
    codex = types.Implementation(name="codex-mcp-client", version="1")
    async with connect(shop, mode="legacy", client_info=codex) as mcp:
        assert await names(mcp) == {tool.name for tool in client.list_tools().tools if not tool.needs_model}
        applied = await mcp.call_tool("memory_apply", {"action": "set"}, meta=meta)
        assert "applies no knowledge" in applied.content[0].text
        saved = await mcp.call_tool("memory_summarize", {"text": "The cache was cold."}, meta=meta)
    origin = client.get(id_in(saved.content[0].text)).origin
    assert (origin.agent, origin.session) == ("codex", "codex:parent")


@pytest.mark.slow
async def test_tools_are_there_before_any_daemon_and_changes_are_remembered(stopped_daemon, model, folder):
    changed = trio.Event()

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with connect(folder("shop"), mode="legacy", message_handler=on_message) as mcp:
        at_first = await names(mcp)
        assert "Call memory_recall when" in mcp.instructions
        stopped_daemon.start()
        assert await names(mcp) == at_first >= {"memory_write", "memory_update"}
        assert "memory_curate" not in at_first
        stopped_daemon.client.set_settings({"model.base_url": model.url, "model.name": "any"})
        await changed.wait()
        offered = await names(mcp)
        assert offered == {"memory_curate", *at_first}
        await use(mcp, "memory_write", text="Deploys go out on Thursday")
        stopped_daemon.restart()
        assert "Thursday" in await use(mcp, "memory_recall", query="deploys")

    stopped_daemon.freeze()
    async with connect(folder("shop")) as mcp:
        assert await names(mcp) == offered
        assert "long-term memory" in mcp.instructions
        assert "offline" in await use(mcp, "memory_recall", fails=True, query="deploys")
        assert "offline" in await use(mcp, "memory_write", fails=True, text="Never sent")
        stopped_daemon.thaw()
        stopped_daemon.client.status()
        assert "Thursday" in await use(mcp, "memory_recall", query="deploys")
        assert found(stopped_daemon.client, "never sent", scope="all") == []
        stopped_daemon.kill()
        assert "memoryd start" in await use(mcp, "memory_recall", fails=True, query="deploys")
        with pytest.raises(MCPError, match="offline"):
            await sections(mcp)


def test_switched_off_it_offers_nothing_and_still_exits_with_its_client(home):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
    write = {"name": "memory_write", "arguments": {"text": "A secret"}}
    environment = os.environ | {"MEMORYD_OFF": "1", "MEMORYD_AUTOSTART": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([MEMORYD, "mcp"], env=environment, text=True, **pipes) as server:

        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        opening = ask("initialize", hello)
        assert opening["protocolVersion"] == "2024-11-05"
        assert "instructions" not in opening
        assert ask("tools/list", {}) == {"tools": []}
        assert "switched off" in ask("tools/call", write)["content"][0]["text"]
        server.stdin.close()
        assert (server.stdout.read(), server.wait()) == ("", 0)
    assert not home.root.exists()


async def test_prompts_and_a_project_that_is_off(client, folder, memoryd):
    async with connect(folder("shop")) as mcp:
        assert [each.name for each in (await mcp.list_prompts()).prompts] == ["remember", "recall", "forget"]
        [message] = (await mcp.get_prompt("remember", {"text": "用 {pnpm}\n安装"})).messages
        assert message.content.text.endswith("\n\n用 {pnpm}\n安装")
        assert "Ask me" in (await mcp.get_prompt("forget")).messages[0].content.text
        with pytest.raises(MCPError, match="takes `query`, not `text`"):
            await mcp.get_prompt("recall", {"text": "x"})
        assert await names(mcp)
        memoryd("project", "off", cwd=folder("shop"))
        assert (await names(mcp), (await mcp.list_prompts()).prompts) == (set(), [])


def test_bad_lines_are_refused_by_name_and_nothing_slow_is_imported(home):
    def request(id, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()

    lines = [
        b"\xff{",
        b"",
        b'{"id": 1, "method": 5}',
        request(2, "tools/dance"),
        request(3, "tools/call", name=7),
        request(4, "tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "2099-01-01"}),
        b"[" + request(5, "ping") + b"]",
        b"\xef\xbb\xbf" + request(6, "tools/list"),
    ]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([MEMORYD, "mcp"], input=b"\r\n".join(lines), capture_output=True, env=environment)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [{"jsonrpc": "2.0", "id": 5, "result": {}}] in replies
    by_id = {each["id"]: each for each in replies if isinstance(each, dict)}
    assert by_id.pop(6)["result"]["tools"]
    codes = {id: each["error"]["code"] for id, each in by_id.items()}
    assert codes == {None: -32700, 1: -32600, 2: -32601, 3: -32602, 4: -32022}
    imported = set(re.findall(r"\| +(\w+)$", done.stderr.decode(), re.MULTILINE))
    assert imported & {"msgspec", "mcp", "trio", "typer", "tomlkit", "memoryd"} == {"msgspec"}


@pytest.mark.slow
def test_dsh_calls_a_tool_through_its_own_mcp_client(client, model, folder):
    config = {"transport": "stdio", "serverName": "memoryd", "command": MEMORYD, "args": ["mcp"]}
    config["env"] = {"MEMORYD_HOME": os.environ["MEMORYD_HOME"], "MEMORYD_AUTOSTART": "0"}
    row = {"id": "memory-by-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": config}
    model.script.append(dsh.call("mcp__memoryd__memory_write", text="Deploys go out on Thursday"))
    with dsh.harness(model, folder("shop"), plugin=False, rows=[{"insert": [row]}]) as harness:
        harness.run("Remember when deploys go out.")
    assert "Call memory_recall when" in dsh.as_text(model.requests[0])
    assert "Created memory" in dsh.as_text(model.requests[1])
    [hit] = client.recall("deploys", cwd=folder("shop")).hits
    assert hit.origin.agent == "dsh"


@pytest.mark.parametrize(
    ("roots", "chosen"),
    [
        (["file:///a", "file:///b"], "/a"),
        (["file:///a", "file:///w", "file:///w/shop/"], "/w/shop"),
        (["file://another-host/a"], "/w/shop/api"),
    ],
)
def test_the_choice_among_roots(roots, chosen):
    assert callers.directory_of(roots, "/w/shop/api") == chosen
