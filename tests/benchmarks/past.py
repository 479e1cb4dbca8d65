"""Questions about an earlier day, after a replayed fortnight. SETS and TOLD are as for `learning`."""

import re
import tomllib
from collections import defaultdict
from datetime import timedelta

from benchmarks.learning import FOLDER, TODAY, began, chosen, keep, replay, scratch_machine, share
from benchmarks.learning_hosts import ClaudeCode
from benchmarks.measure import header, row

_OF_THE_PAST = re.compile(r"This message asks about the past.*?</memory-data>", re.S)


def main():
    earlier = tomllib.loads((FOLDER / "past.toml").read_text())
    marks, misses = defaultdict(list), []
    for name in chosen("SETS", earlier):
        talks = tomllib.loads((FOLDER / name / "conversations.toml").read_text())["conversation"]
        facts = {
            each["id"]: each for each in tomllib.loads((FOLDER / name / "probes.toml").read_text())["fact"]
        }
        with scratch_machine(min(map(began, talks))) as machine:
            replay(machine, talks, [])
            machine.wait_until(TODAY + timedelta(hours=10))
            machine.run("summarize")
            machine.settle()
            for id, old in earlier[name].items():
                fact = facts[id]
                day = day_between(talks, fact["repo"], old, fact["need"])
                for way, text in answers(machine, fact, day).items():
                    has_old, has_new = (bool(re.search(each, text, re.I)) for each in (old, fact["need"]))
                    marks[way].append((has_old, has_new))
                    if not has_old or has_new != (way == "History"):
                        misses.append(f"##### {name} {id}, {way}: {fact['search']} on {day:%F}\n{text}")
    header("Asked by", "Gives the old value", "Gives the later one")
    for way, pairs in marks.items():
        row(way, *map(share, zip(*pairs, strict=True)))
    keep("past-misses.txt", misses)


def day_between(talks, repo, old, new):
    """Halfway from the day on which the old value was said to the last before it changed."""

    def days(pattern):
        return [
            talk["day"]
            for talk in talks
            for turn in talk["turn"]
            if talk["repo"] == repo and re.search(pattern, f"{turn['user']}\n{turn['agent']}", re.I)
        ]

    said = min(days(old))
    changed = min(day for day in days(new) if day > said)
    return TODAY + timedelta(days=(said + changed - 1) // 2)


def answers(machine, fact, day):
    subject, cwd = fact["search"], str(machine.repository(fact["repo"]))
    question = (
        f"what was the {subject} on {day.day} {day:%B}?"
        if subject.isascii()
        else f"{day.month}月{day.day}号那会儿{subject}是什么？"
    )

    def recalled(query, **more):
        hits = machine.client.call("recall", query=query, cwd=cwd, limit=5, touch=False, **more)["hits"]
        return "\n".join(hit["text"] for hit in hits)

    conversation = ClaudeCode(machine, fact["repo"])
    conversation.start()
    chains = machine.client.call("memory.history", subject=subject, cwd=cwd)["chains"]
    return {
        "No date": recalled(subject),
        "as_of": recalled(subject, as_of=f"{day:%F}"),
        "Plain words": recalled(question),
        "A prompt": "".join(_OF_THE_PAST.findall(conversation.ask(question))),
        "History": "\n".join(stage["text"] for chain in chains for stage in chain),
    }
