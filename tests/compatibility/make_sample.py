"""Writes the sample of the current format: `PYTHONPATH=tests python -m compatibility.make_sample`."""

import gzip
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

from benchmarks.stores import scratch_home
from generators import surface
from memoryd.storage.db.database import migrations
from memoryd_protocol.local import spool
from support.daemon import MEMORYD, Daemon, eventually
from support.talk import record, sections

SHOP = {"cwd": "/srv/shop"}
TALK = {"session": "talk", "agent": "dsh", **SHOP}


def fill(client):
    def write(text, **fields):
        return client.call("memory.write", text=text, **SHOP | fields)["id"]

    client.set_settings({"forget.enabled": False, "prompt.applied_entries": 9, "timezone": "Asia/Shanghai"})
    client.call("identity.set", soul="Answer briefly.\n", user="后端工程师。\n")
    client.call("group.create", group="Release", description="发版", tags=["ops"], priority=40, **SHOP)
    write("Always use pnpm.", kind="preference", pin="core", importance=5)
    write("I prefer answers in Chinese.", about_user=True, epistemic="subjective")
    write(
        "发版前先跑 ruff，再清理缓存。",
        title="发版",
        tags=["ci"],
        cues=["release"],
        group="Release",
        priority=70,
    )
    for port in (6380, 6381):
        write(f"Staging listens on port {port}.", key="staging", reason="It moved")
    write("CI moved to Buildkite.", replaces=write("CI runs on Jenkins."), at="2026-03-14")
    write("Only for this conversation.", scope="session", **TALK)
    write("Put away.", hidden=True)
    for method in ("forget", "delete", "erase"):
        client.call(f"memory.{method}", id=write(f"One to {method}."))
    record(client, seq=1, user="Remember that we deploy on Thursdays.", at="2026-03-02T09:00Z", **TALK)
    record(
        client,
        seq=2,
        user="Why does the build fail?",
        assistant="The root cause is a stale lock file.",
        at="2026-03-02T09:05Z",
        **TALK,
    )
    client.call(
        "event.record", topic="compaction.end", event={"seq": 3, "text": "The build was fixed.", **TALK}
    )
    record(client, seq=4, user="My locker word is quokka.", at="2026-03-02T09:10Z", **TALK)
    [message] = [
        hit for hit in client.recall("quokka", sources=["messages"], **SHOP).hits if "quokka" in hit.text
    ]
    client.call("memory.forget", id=message.id)
    client.call("group.update", group="Release", scope="global", **SHOP)
    client.call("knowledge.apply", groups=["Release"], **TALK)
    sections(client, "talk", SHOP["cwd"])
    eventually(lambda: client.status().counts.drafts)
    assert client.call("summary.run")["state"] == "done"
    # So that the sample does not age while a later version looks at it.
    client.set_settings({"enabled": False})


def main():
    number = str(len(migrations()))
    if any(fact[:2] == ("migrations", number) for fact in surface.read(surface.SNAPSHOT.read_text())):
        raise SystemExit(f"Format {number} is released, so its sample never changes.")
    sample = Path(__file__).with_name(f"format-{number}")
    shutil.rmtree(sample, ignore_errors=True)
    sample.mkdir()
    with scratch_home() as root, closing(Daemon(root)) as daemon:
        fill(client := daemon.start().client)
        subprocess.run([MEMORYD, "export", sample / "export.jsonl"], check=True)
        client.call("backup.create", path=str(backup := root.with_name("backup.db")), request_id=None)
        assert daemon.stop() == 0
        for path in (backup, daemon.home.database):
            (sample / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        for path in (daemon.home.config, daemon.home.soul, daemon.home.user):
            shutil.copy(path, sample)
        said = [{"role": "user", "text": "This turn was still spooled."}]
        client.publish_turn(session="next", seq=1, messages=said, **SHOP)
        shutil.copy(*spool.waiting(root), sample / "spooled.event")


if __name__ == "__main__":
    main()
