from datetime import UTC, datetime

import pytest

from memoryd.rules.models.peak_hours import is_deepseek
from memoryd_protocol.events import Route
from support.in_process import Clock, running_daemon, until
from support.talk import exchange

MONDAY_AT_TEN_IN_SHANGHAI = datetime(2026, 3, 2, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("provider", "url", "expected"),
    [
        ("endpoint", "https://api.deepseek.com", True),
        ("endpoint", "https://API.deepseek.com:443/v1", True),
        ("endpoint", "https://api.deepseek.com.example.invalid/v1", False),
        ("endpoint", "http://127.0.0.1:8080/api.deepseek.com", False),
        ("deepseek-official", "", True),
        ("ollama", "https://api.deepseek.com", False),
    ],
)
def test_only_the_api_counts_and_not_the_models_name(provider, url, expected):
    assert is_deepseek(Route(provider=provider, model="deepseek-chat"), url) == expected


async def test_a_local_endpoint_is_held_only_in_hours_that_the_user_set(endpoint):
    async with running_daemon(Clock(MONDAY_AT_TEN_IN_SHANGHAI)) as client:

        async def held():
            return {
                each["provider"]: each.get("held") for each in (await client.call("model.list"))["models"]
            }

        async def asked():
            return endpoint.requests

        await client.set_settings(endpoint.settings() | {"model.peak.enabled": None})
        messages = exchange("Why is the login page slow?", "The sessions table has no index.")
        await client.record_turns(
            [{"session": "s", "seq": n, "cwd": "/p", "messages": messages} for n in range(3)]
        )
        await until(asked)

        lent = {"provider": "deepseek-official", "model": "deepseek-chat"}
        await client.call("model.poll", agent="dsh", lender="a", default=lent, wait=0)
        why = "peak hours (09:00-12:00, Asia/Shanghai)"
        assert await held() == {"endpoint": None, "deepseek-official": why}
        await client.set_settings({"model.peak.windows": ["09:00-12:00", "14:00-18:00"]})
        assert await held() == {"endpoint": why, "deepseek-official": why}
        await client.set_settings({"model.peak.windows": None})
        assert (await held())["endpoint"] is None


async def test_work_that_waits_for_deepseek_holds_up_no_other_route(endpoint):
    async with running_daemon(Clock(MONDAY_AT_TEN_IN_SHANGHAI)) as client:

        async def asked():
            return endpoint.requests

        await client.set_settings(endpoint.settings() | {"model.peak.enabled": None, "summary.mode": "off"})
        messages = exchange("Why is the login page slow?", "The sessions table has no index.")
        for session, agent in enumerate(["dsh"] * 12 + ["codex"] + ["dsh"] * 12):
            turn = {"session": f"s{session:02}", "agent": agent, "cwd": "/p", "messages": messages}
            await client.record_turns([turn | {"seq": n} for n in range(3)])
        lent = {"provider": "deepseek-official", "model": "deepseek-chat"}
        await client.call("model.poll", agent="dsh", lender="a", default=lent, wait=0)
        await client.set_settings({"summary.mode": "llm"})
        await until(asked)
        assert len(endpoint.requests) == 1


def test_a_pasted_newline_is_no_part_of_the_endpoint(client, endpoint):
    settings = client.set_settings(endpoint.settings() | {"model.base_url": f"{endpoint.url}\n"})
    assert settings["model.base_url"] == endpoint.url
