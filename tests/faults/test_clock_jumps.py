"""What a wrong clock may do to stored things. Noticing it is tested with the time-sync actor."""

from memoryd.actors.store import backups
from support import endpoint as scripted
from support.in_process import Clock, running_daemon, until
from support.talk import exchange


async def say(client, session, text):
    await client.record_turns([{"session": session, "seq": 1, "messages": exchange(text)}])


async def counted(client, **expected):
    async def reached():
        counts = (await client.call("status"))["counts"]
        return {name: counts[name] for name in expected} == expected

    await until(reached)


async def run_every_schedule(client, asleep):
    for enabled in (False, True):
        await client.set_settings({"enabled": enabled})
    await asleep(client)


async def test_a_year_ahead_and_back_expires_nothing_and_stalls_nothing(endpoint, monkeypatch, asleep):
    monkeypatch.setattr(backups, "CHECK_SECONDS", 0.02)
    clock = Clock()
    async with running_daemon(clock) as client:

        async def daily(*days):
            async def reached():
                return (
                    tuple(each["at"][:10] for each in (await client.call("backup.list"))["backups"]) == days
                )

            await until(reached)

        await client.set_settings(
            endpoint.settings() | {"backup.keep": 2, "model.retry_seconds": 60, "capture.draft_days": 14}
        )
        note = await client.write("The staging cache listens on 6380", kind="note", by="agent")
        await say(client, "before", "We decided to use Postgres for the job queue.")
        await counted(client, drafts=1)
        await daily("2026-03-02")

        clock.jump(days=365)
        await run_every_schedule(client, asleep)
        await counted(client, memories=1, drafts=1, messages=2, episodes=1)
        assert (await client.get(note.id)).state == "active"
        await daily("2027-03-02", "2026-03-02")
        # A summary that fails now is to be tried again in a minute, by this clock.
        endpoint.default = scripted.EMPTY
        await say(
            client, "ahead", "The importer drops rows whose date column is empty, which breaks the report."
        )
        assert (await client.call("summary.run"))["state"] == "failed"

        endpoint.default = "A summary by the model."
        clock.jump(days=-365)
        clock.advance(days=1)
        await run_every_schedule(client, asleep)
        await counted(client, memories=1, drafts=2, messages=4, episodes=2)
        await daily("2026-03-03", "2026-03-02")
        assert (await client.status()).problems == []


async def test_turns_that_arrive_while_it_is_a_year_behind_are_kept_their_full_time():
    clock = Clock()
    async with running_daemon(clock) as client:
        await client.set_settings({"summary.mode": "off", "capture.message_days": 180})
        note = await client.write("The staging cache listens on 6380", kind="note", by="agent")
        await say(client, "before", "Which port is the cache on?")
        clock.jump(days=-365)
        await say(client, "behind", "We decided to use Postgres for the job queue.")
        await counted(client, drafts=1)
        assert (await client.get(note.id)).heat == 1
        clock.jump(days=365)
        await client.call("forget.run")
        await counted(client, memories=1, messages=4)
        clock.advance(days=181)
        await client.call("forget.run")
        await counted(client, messages=0)
