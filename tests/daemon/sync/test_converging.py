"""Three daemons with skewed clocks, kills in mid-sync, and files that arrive late or cut short."""

import contextlib
import os
import random
import time

import pytest

from memoryd_client import MemorydError
from support.consistency import check_file, opened
from support.soak import sized

FIELDS = ("id", "text", "pin", "hidden", "state", "tags", "importance")


def carry(drives, names, chance=None):
    """Each machine's files from its own drive to the others. By `chance`, only some, and not all of those whole."""
    for source, name in zip(drives, names, strict=True):
        for path in (source / "memoryd-sync" / name).glob("[!.]*"):
            for drive in set(drives) - {source} if chance is None else [chance.choice(drives)]:
                if drive != source and (chance is None or chance.random() < 0.8):
                    content = path.read_bytes()
                    cut = chance.randrange(len(content) + 1) if chance and chance.random() < 0.1 else None
                    (copy := drive / path.relative_to(source)).parent.mkdir(exist_ok=True)
                    copy.write_bytes(content[:cut])


def state(machine):
    live = (each for each in machine.records("memory") if "deleted_at" not in each)
    return sorted(tuple(str(each.get(name)) for name in FIELDS) for each in live)


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", range(int(os.environ.get("SOAK_SEED", 0)), int(os.environ.get("SOAK_SEED", 0)) + sized(2, 20))
)
def test_three_machines_converge_and_lose_no_write(machine, scratch, seed):
    chance = random.Random(seed)
    machines = [machine(name, skew) for name, skew in (("a", 0), ("b", -7_200), ("c", 3 * 86_400))]
    drives, key = [scratch / f"drive-{name}" for name in "abc"], None
    for each, drive in zip(machines, drives, strict=True):
        key = each.call("sync.add", target=str(drive), key=key)["key"] or key
    names = [each.sync()["machines"][0]["id"] for each in machines]
    written, deleted, erased = {machines[0].write("The anchor", tags=["kept"]): ["The anchor"]}, set(), set()
    for step in range(200):
        one, text = chance.choice(machines), f"Statement {step} about w{chance.randrange(10**9)}"
        id = chance.choice([*written][1:][-8:] or [None])
        [action] = chance.choices(
            ["write", "edit", "label", "delete", "erase", "sync", "carry", "kill"],
            [12, 20, 10, 3, 2, 25, 25, 2],
        )
        try:
            if action == "write" or id is None:
                written[one.write(text)] = [text]
            elif action == "edit":
                one.call("memory.update", id=id, text=text)
                written[id].append(text)
            elif action == "label":
                change = chance.choice(
                    [{"pin": "core"}, {"hidden": True}, {"importance": 5}, {"tags": [f"t{step}"]}]
                )
                one.call("memory.update", id=id, **change)
            elif action in ("delete", "erase"):
                one.call(f"memory.{action}", id=id)
                (deleted if action == "delete" else erased).add(id)
            elif action == "sync":
                one.call("sync.run", wait=60)
            elif action == "carry":
                with contextlib.suppress(FileNotFoundError):
                    carry(drives, names, chance)
            else:
                one.call("sync.run", wait=0)
                time.sleep(chance.random() / 30)
                one.restart()
        except MemorydError as error:
            if error.type != "not_found":
                raise AssertionError(one.log_file.read_text()[-1500:]) from error
    for _ in range(4):
        for each in machines:
            carry(drives, names)
            each.sync()
    assert state(machines[0]) == state(machines[1]) == state(machines[2])
    assert {each[0] for each in state(machines[0])} == written.keys() - deleted - erased
    everything = [str(each.records("memory")) for each in machines]
    for id, texts in written.items():
        for text in texts:
            holders = sum(text in each for each in everything)
            # An edit that met a deletion is in the snapshot of the machine that made it.
            assert holders in ([0] if id in erased else [1, 2, 3] if id in deleted else [3]), (id, text)
    for each in machines:
        carry(drives, names)
        assert each.sync()["counts"] == {}
        assert all(actor["restarts"] == 0 for actor in each.call("status")["actors"].values())
        with opened(each.home) as db:
            check_file(db)
