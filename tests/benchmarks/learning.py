"""What later requests are told after a fortnight of ordinary work, with no tool call.

FORTNIGHTS  more folders like those in `fortnights/`, separated as in PATH
SETS        the sets to run, separated by commas; `prompts` is the single prompts
CONDITIONS  of `now`, `later` and `crowded`, separated by commas
TOLD        a folder that gets all that each request was told, and the misses
MODEL_URL   an OpenAI-compatible API that summarises and refines after each conversation; none by default
MODEL_NAME  its model; the key, if any, is in MEMORYD_API_KEY
"""

import os
import re
import shutil
import sys
import tempfile
import time
import tomllib
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import learning_crowd
from benchmarks.learning_hosts import HOSTS, ClaudeCode
from benchmarks.learning_machine import Machine
from benchmarks.measure import header, row
from support.talk import exchange

FOLDER = Path(__file__).with_name("fortnights")
# The day of the requests, from which a set counts back.
TODAY = datetime(2026, 12, 29, tzinfo=UTC)
CONDITIONS = {"now": "At once", "later": "Three weeks later", "crowded": "Ten times as many"}
MODEL_URL = os.environ.get("MODEL_URL")
RULE_SIGNALS = ("remember", "rule", "for_now")


def main():
    more = [Path(each).resolve() for each in os.environ.get("FORTNIGHTS", "").split(os.pathsep) if each]
    folders = {each.name: each for each in [*sorted(FOLDER.glob("*/")), *more]}
    names, conditions = chosen("SETS", [*folders, "prompts"]), chosen("CONDITIONS", CONDITIONS)
    if sets := [name for name in names if name in folders]:
        header(
            "Set",
            "Asked",
            "Told the fact",
            "Outdated",
            "Junk",
            "Characters",
            "Across languages: told; found",
            "Found",
            "Took",
        )
        row(
            "Target",
            "",
            *(("≥ 95%", "0") if MODEL_URL else ("≥ 80%", "≤ 5%")),
            "≤ 10%",
            "≤ 4,000",
            "; ≥ 80%",
            "",
            "",
        )
    for name in sets:
        measure(folders[name], conditions)
    if "prompts" in names:
        measure_prompts()


def chosen(variable, known):
    names = os.environ.get(variable, "").replace(",", " ").split() or [*known]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"{variable} names {unknown[0]}; there are {', '.join(known)}")
    return names


@contextmanager
def scratch_machine(at):
    with tempfile.TemporaryDirectory(prefix="learn") as root, Machine(Path(root).resolve(), at) as machine:
        yield machine


def began(talk):
    return TODAY + timedelta(days=talk["day"], hours=talk["hour"])


def measure(folder, conditions):
    talks = tomllib.loads((folder / "conversations.toml").read_text())["conversation"]
    probes = tomllib.loads((folder / "probes.toml").read_text())
    patterns = "|".join([*(fact["need"] for fact in probes["fact"]), *probes["outdated"], *probes["junk"]])
    for group, times in ((("now", "later"), 0), (("crowded",), 10)):
        if not (wanted := [each for each in group if each in conditions]):
            continue
        crowd = sorted(learning_crowd.conversations(talks, times, patterns), key=began)
        start = time.monotonic()
        with scratch_machine(min(map(began, talks + crowd))) as machine:
            if MODEL_URL:
                use_model(machine)
            replay(machine, talks, crowd)
            machine.stop()
            # Being told counts as a use, which must not keep anything alive for the next condition.
            clean = shutil.copytree(
                machine.store, machine.root / "clean", ignore=shutil.ignore_patterns("run")
            )
            for condition in wanted:
                shutil.rmtree(machine.store)
                shutil.copytree(clean, machine.store)
                told = ask(machine, probes["fact"], days=21 if condition == "later" else 0)
                report(folder.name, condition, probes, told, time.monotonic() - start)
                start = time.monotonic()


def use_model(machine):
    """The machine's clock jumps, so `think` starts the runs that the schedule would have started."""
    settings = {
        "model.base_url": MODEL_URL,
        "model.name": os.environ.get("MODEL_NAME") or sys.exit("MODEL_URL needs MODEL_NAME"),
        "refine.auto": "false",
    }
    if key := os.environ.get("MEMORYD_API_KEY"):
        (machine.root / "key").write_text(key)
        settings["model.key_file"] = str(machine.root / "key")
    for name, value in settings.items():
        machine.run("config", "set", name, value)


def think(machine):
    for job in ("summarize", "refine"):
        try:
            machine.run(job)
        except AssertionError as failed:
            # A reply that cannot be used is part of the model's result.
            print(f"{job}: {failed}".strip(), file=sys.stderr)


def replay(machine, talks, crowd):
    waiting = list(enumerate(crowd))

    def send_crowd(until):
        while waiting and began(waiting[0][1]) <= until:
            number, talk = waiting.pop(0)
            machine.wait_until(began(talk))
            send(machine, f"{talk['host']}:crowd-{number}", talk)

    for talk in sorted(talks, key=began):
        send_crowd(began(talk))
        machine.wait_until(began(talk))
        conversation = HOSTS[talk["host"]](machine, talk["repo"])
        conversation.start()
        for turn in talk["turn"]:
            conversation.turn(turn["user"], turn["agent"], turn.get("steps", ()))
        conversation.end()
        machine.settle()
        if MODEL_URL:
            think(machine)
    send_crowd(TODAY)
    machine.settle()
    said = sum(2 * len(talk["turn"]) for talk in talks + crowd)
    assert messages(machine) >= said, f"{messages(machine)} of {said} messages were kept"


def send(machine, session, talk):
    """By the library, which is quicker than the hooks."""
    cwd, at = str(machine.repository(talk["repo"])), machine.now().isoformat()
    common = {"session": session, "agent": talk["host"], "cwd": cwd, "at": at}
    turns = [
        common
        | {
            "seq": seq,
            "branch": "main",
            "steps": turn["steps"],
            "messages": exchange(turn["user"], turn["agent"]),
        }
        for seq, turn in enumerate(talk["turn"])
    ]
    machine.client.call("turn.record", turns=turns)
    machine.client.call("event.record", topic="session.end", event=common | {"seq": len(turns)})


def messages(machine):
    return machine.client.call("status")["counts"]["messages"]


def ask(machine, facts, days):
    """For each request: what a new conversation is told at its start and with it, and what a search finds."""
    machine.wait_until(TODAY + timedelta(days=days, hours=10))
    machine.start()
    assert machine.client.call("clock.get")["trusted"]
    # What the background would have done by now.
    think(machine) if MODEL_URL else machine.run("summarize")
    if days:
        machine.run("forget", "--run")
    machine.settle()
    before, told = messages(machine), []
    for fact in facts:
        conversation = ClaudeCode(machine, fact["repo"])
        search = {"query": fact["search"], "cwd": str(machine.repository(fact["repo"])), "touch": False}
        found = "\n".join(hit["text"] for hit in machine.client.call("recall", limit=5, **search)["hits"])
        told.append((conversation.start(), conversation.ask(fact["request"]), found))
    assert messages(machine) == before, "a request became a turn, which the next could be told"
    machine.stop()
    return told


def matches(patterns, text):
    return [found[0] for pattern in patterns if (found := re.search(pattern, text, re.I))]


def share(marks):
    marks = [*map(bool, marks)]
    return f"{sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.0%})" if marks else "none"


def report(name, condition, probes, told, seconds):
    verdicts, across, everything, misses = [], [], [], []
    for fact, (at_start, with_request, hits) in zip(probes["fact"], told, strict=True):
        text = f"{at_start}\n{with_request}"
        found = {sort: matches(probes[sort], text) for sort in ("outdated", "junk")}
        verdict = found | {"told": matches([fact["need"]], text), "size": len(at_start + with_request)}
        verdict["found"] = matches([fact["need"]], hits)
        verdicts.append(verdict)
        across += [verdict] * ("cross-language" in fact["type"])
        title = f"{fact['id']} ({fact['type']}): {fact['request']}"
        faults = [f"{sort}: {quotes}" for sort, quotes in found.items() if quotes]
        faults += [] if verdict["told"] else [f"not told: {fact['need']}"]
        faults += [] if verdict["found"] else [f"not found by: {fact['search']}"]
        misses += ["\n    ".join([title, *faults])] if faults else []
        everything.append(
            f"##### {title}\n== at the start\n{at_start}\n== with the request\n{with_request}\n"
        )
    row(
        name,
        CONDITIONS[condition],
        *(share(each[sort] for each in verdicts) for sort in ("told", "outdated", "junk")),
        f"{sum(each['size'] for each in verdicts) // len(verdicts):,}",
        "; ".join(share(each[sort] for each in across) for sort in ("told", "found")),
        share(each["found"] for each in verdicts),
        f"{seconds:.0f} s",
    )
    keep(f"{name}-{condition}.txt", everything)
    keep(f"{name}-{condition}-misses.txt", misses)


def keep(file, lines):
    if folder := os.environ.get("TOLD"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, file).write_text("".join(f"{line}\n" for line in lines))


def overlaps(draft, span):
    """Whether the draft quotes half of the span, or is itself a part of it."""
    draft, span = (re.sub(r"\W", "", text.casefold()) for text in (draft, span))
    half = (len(span) + 1) // 2
    return bool(draft) and (
        draft in span or any(span[n : n + half] in draft for n in range(len(span) - half + 1))
    )


def measure_prompts():
    prompts = tomllib.loads((FOLDER / "prompts.toml").read_text())["prompt"]
    with scratch_machine(TODAY) as machine:
        # A project each: the prompts are of different people, so none repeats or outdates another.
        folders = [str(machine.repository(f"p{number}")) for number in range(len(prompts))]
        turns = [
            {"session": f"s{number}", "seq": 1, "cwd": folders[number], "messages": exchange(prompt["text"])}
            for number, prompt in enumerate(prompts)
        ]
        for turn in turns:
            machine.client.call("turn.record", turns=[turn])
        machine.settle()
        drafts = []
        while page := machine.client.call("draft.list", scope="all", offset=len(drafts))["drafts"]:
            drafts += page
    kept, rules, misses = {"rule": [], "fact": []}, [], []
    for number, prompt in enumerate(prompts):
        own = [draft for draft in drafts if draft.get("session") == f"s{number}"]
        for sort, marks in kept.items():
            for span in prompt.get(sort, ()):
                assert span in prompt["text"], span
                marks.append(any(overlaps(draft["text"], span) for draft in own))
                misses += [] if marks[-1] else [f"missed {sort}: {span}"]
        for draft in own:
            if draft["signal"] in RULE_SIGNALS:
                rules.append(any(overlaps(draft["text"], span) for span in prompt.get("rule", ())))
                misses += [] if rules[-1] else [f"not a rule ({draft['signal']}): {draft['text']}"]
    print()
    header("First prompts", "Lasting statements kept", "Rules", "Facts", "Quoted as rules, and are", "Drafts")
    row(
        len(prompts),
        share(kept["rule"] + kept["fact"]),
        *map(share, kept.values()),
        share(rules),
        len(drafts),
    )
    keep("prompts.txt", (f"{draft['signal']}: {draft['text']}" for draft in drafts))
    keep("prompts-misses.txt", sorted(misses))
