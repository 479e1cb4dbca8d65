import pytest
import structlog.testing
import trio

from memoryd.actors import draft_capture
from memoryd.actors.gateway import tools
from memoryd.bus import supervisor
from memoryd.rules import ranking, sections
from memoryd.storage import groups
from memoryd_client import MemorydError
from support.in_process import running_daemon, until
from support.talk import exchange


def bug(*arguments, **keywords):
    raise KeyError("a private thought")


@pytest.mark.parametrize(
    ("actor", "module", "function", "method", "params"),
    [
        ("injector", sections, "render", "prompt.sections", {}),
        ("store", ranking, "idf", "recall", {"query": "tea"}),
        ("store", groups, "ensure", "memory.write", {"text": "coffee", "group": "Drinks"}),
        ("gateway", tools, "describe", "tools.list", {}),
    ],
)
async def test_a_crashed_actor_restarts_while_the_others_answer(
    monkeypatch, actor, module, function, method, params
):
    async with running_daemon() as client:
        await client.write("green tea")
        with monkeypatch.context() as patch, structlog.testing.capture_logs() as lines:
            patch.setattr(module, function, bug)
            with pytest.raises(MemorydError) as raised:
                await client.call(method, **params)
            assert raised.value.type == "internal"

            async def restarted():
                try:
                    return (await client.status()).actors[actor].restarts
                except MemorydError:
                    return False

            await until(restarted)
        assert [line["actor"] for line in lines if line["event"] == "actor crashed"] == [actor]
        assert "private" not in str(lines)
        assert await client.call(method, **params)
        restarts = {name: each.restarts for name, each in (await client.status()).actors.items()}
        assert restarts == dict.fromkeys(restarts, 0) | {actor: 1}


async def test_background_work_resumes_after_a_crash(monkeypatch):
    async with running_daemon() as client:

        def once(messages):
            monkeypatch.setattr(draft_capture, "find_signals", real)
            bug()

        real = draft_capture.find_signals
        monkeypatch.setattr(draft_capture, "find_signals", once)
        await client.publish_turn(session="s", seq=1, messages=exchange("记住以后都用 pnpm"))

        async def drafted():
            return (await client.list_drafts()).drafts

        assert len(await until(drafted)) == 1
        assert (await client.status()).actors["draft-capture"].restarts == 1


async def test_past_the_cap_the_supervisor_gives_up(monkeypatch):
    monkeypatch.setattr(supervisor, "MOST_RESTARTS", 2)
    monkeypatch.setattr(draft_capture, "find_signals", bug)

    async def crash_for_ever():
        async with running_daemon() as client:
            await client.publish_turn(session="s", seq=1, messages=exchange("hello"))
            await trio.sleep_forever()

    with pytest.RaisesGroup(supervisor.GaveUpError, flatten_subgroups=True):
        await crash_for_ever()


async def test_a_burst_of_concurrent_requests_loses_no_reply():
    async with running_daemon() as client:
        async with trio.open_nursery() as nursery:
            for n in range(120):
                nursery.start_soon(client.write, f"note {n}")
        assert (await client.status()).counts.memories == 120
