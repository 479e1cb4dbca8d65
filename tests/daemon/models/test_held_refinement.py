from datetime import UTC, datetime

from support.in_process import Clock, running_daemon, until

MONDAY_AT_TEN_IN_SHANGHAI = datetime(2026, 3, 2, 2, tzinfo=UTC)


async def test_refinement_that_waits_for_deepseek_holds_up_no_other_route(endpoint):
    async with running_daemon(Clock(MONDAY_AT_TEN_IN_SHANGHAI)) as client:

        async def asked():
            return endpoint.requests

        await client.set_settings(endpoint.settings() | {"model.peak.enabled": None, "refine.auto": False})
        for n, agent in enumerate(["dsh"] * 12 + ["codex"] + ["dsh"] * 12):
            text = f"We found that the login page of {agent} is slow since its sessions table has no index."
            await client.call("memory.write", text=text, kind="episode", agent=agent, cwd=f"/p{n}")
        lent = {"provider": "deepseek-official", "model": "deepseek-chat"}
        await client.call("model.poll", agent="dsh", lender="a", default=lent, wait=0)
        await client.set_settings({"refine.auto": True, "refine.after_seconds": 1})
        await until(asked)
        assert "page of codex" in str(endpoint.requests)
        assert "page of dsh" not in str(endpoint.requests)
