"""What the panel asks of a large store, over all projects and in one."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice
from statistics import median

from benchmarks import corpus
from benchmarks.measure import header, row, timed
from benchmarks.stores import KINDS, daemon_with
from memoryd_protocol.common import MAX_BATCH
from support.talk import exchange

MEMORIES = 100_000
REPEATS = 7
PAGE = {"sources": ["memories", "episodes"], "limit": 50, "excerpts": True}
FILTERS = {
    "first page": {},
    "offset 40,000": {"offset": 40_000},
    "kind": {"kind": "note"},
    "group": {"group": "group-7"},
    "group, offset 1,000": {"group": "group-7", "offset": 1_000},
    "common tag": {"tags": ["tag-0"]},
    "rare tag": {"tags": ["tag-190"]},
    "two tags": {"tags": ["tag-0", "tag-60"]},
    "system tag, no match": {"tags": ["origin:import"]},
    "untagged": {"untagged": True},
    "core": {"pin": "core"},
    "hidden": {"hidden": True},
    "archived, no match": {"state": "archived"},
    "unconfirmed": {"confirmed": False},
    "own scope, no match": {"own_scope": "session"},
    "from a session": {"from_session": "session-7", "sources": None},
    "search with a tag": {"query": "painting with the kids", "tags": ["tag-0"], "touch": False},
}
LISTS = ("group.list", "tag.list", "stats.get", "timeline.browse", "conflict.list", "session.list")


def main():
    header("Call, median", "All projects", "One project")
    with daemon_with(MEMORIES, fill) as daemon:

        def cost(method, **params):
            seconds = median(timed(daemon.client.call, method, **params)[0] for _ in range(REPEATS))
            return f"{seconds * 1000:.0f} ms"

        def both(method, **params):
            return cost(method, scope="all", **params), cost(method, project="project-0", **params)

        for name, chosen in FILTERS.items():
            row(f"`recall`: {name}", *both("recall", **PAGE | chosen))
        for method in LISTS:
            row(f"`{method}`", *both(method))
        for method in ("project.list", "status"):
            row(f"`{method}`", cost(method), "")


def fill(client, count):
    """Three years in 10 projects, 20 groups, 200 tags and 2,000 sessions. The first project has half."""
    chance, texts, now = random.Random(0), corpus.texts(), datetime.now(UTC)
    folders = [f"/benchmark/project-{n}" for n in range(10)]
    sessions = {f"session-{n}": chance.choices(folders, [9] + [1] * 9)[0] for n in range(2_000)}
    client.call("settings.set", values={"summary.mode": "off"})
    turns = [
        {"session": session, "seq": 1, "cwd": cwd, "messages": exchange(next(texts), next(texts))}
        for session, cwd in sessions.items()
    ]
    for start in range(0, len(turns), 500):
        client.call("turn.record", turns=turns[start : start + 500])
    places = list(sessions.items())

    def memory(text):
        session, cwd = chance.choice(places)
        return {
            "text": text,
            "kind": chance.choice([*KINDS, "episode"]),
            "at": (now - timedelta(days=chance.uniform(0, 1_095))).isoformat(),
            "session": session,
            "cwd": cwd,
            "scope": "global" if chance.random() < 0.1 else "project",
            "group": f"group-{chance.randrange(20)}",
            "tags": [f"tag-{int(200 * chance.random() ** 3)}" for _ in range(chance.randrange(4))],
            "pin": "core" if chance.random() < 0.0003 else None,
            "hidden": chance.random() < 0.001,
            "by": "person" if chance.random() < 0.2 else "agent",
        }

    for _ in range(count // MAX_BATCH):
        client.call("memory.write_many", memories=list(map(memory, islice(texts, MAX_BATCH))))
