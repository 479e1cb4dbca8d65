"""What the hooks say after calls of tools: on errors that come again, on look-alikes, and in ordinary work.

FORTNIGHTS  as for `learning`
TOLD        if set, all that was told in ordinary work is printed, and every miss
"""

import os
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks.measure import header, row
from benchmarks.stores import daemon_with
from support.hooks import HookHost
from support.talk import context, drafts, record, solve

HERE = Path(__file__).parent
HOSTS = ("claude-code", "codex")


def main():
    with daemon_with(0) as daemon:
        measure_errors(daemon.client, daemon.home.root.parent)
        more = [Path(each) for each in os.environ.get("FORTNIGHTS", "").split(os.pathsep) if each]
        header("Set", "Steps", "Told of an error", "Told of a file", "Failures", "Told when they come again")
        for folder in [*sorted(HERE.glob("fortnights/*/")), *more]:
            measure_work(daemon.client, daemon.home.root.parent / folder.name, folder)


def show(*parts):
    if os.environ.get("TOLD"):
        print(*parts)


def measure_errors(client, root):
    errors = tomllib.loads((HERE / "errors.toml").read_text())["error"]
    (cwd := root / "errors").mkdir()
    for n, error in enumerate(errors):
        solve(
            client,
            f"solved{n}",
            str(cwd),
            error["command"],
            error["first"],
            f"REMEDY={n}x {error['command']}",
        )
    drafts(client)
    header("Host", "Told, same output", "Told, other paths and numbers", "Told on a look-alike")
    for name in HOSTS:
        right = Counter()
        for n, error in enumerate(errors):
            for sort in ("first", "again", "other"):
                told = HookHost(name, str(cwd), f"{sort}{n}").run(error["command"], error[sort], failed=True)
                right[sort] += (hit := bool(told) if sort == "other" else f"REMEDY={n}x" in told)
                if hit == (sort == "other"):
                    show(name, sort, error[sort], told)
        row(name, *(f"{right[sort]} of {len(errors)}" for sort in ("first", "again", "other")))


def measure_work(client, root, folder):
    talks = tomllib.loads((folder / "conversations.toml").read_text())["conversation"]
    counts, failures = Counter(), {}
    for n, talk in enumerate(talks):
        (cwd := root / talk["repo"]).mkdir(parents=True, exist_ok=True)
        host = HookHost("claude-code", str(cwd), f"{folder.name}{n}")
        host.start()
        for seq, turn in enumerate(talk["turn"]):
            context(client, host.session, str(cwd), text=turn["user"])
            steps = []
            for said, tool, value, output, failed in turn.get("steps", ()):
                told = (
                    host.run(value, output, failed=failed) if tool == "Bash" else host.open(cwd / value, tool)
                )
                counts.update(["steps", *["error" if failed else "file"] * bool(told)])
                if told:
                    show(tool, value, output, told)
                if failed and tool == "Bash":
                    failures.setdefault((str(cwd), output), value)
                target = {"command" if tool == "Bash" else "file": value}
                steps.append(
                    {"tool": tool, "said": said, "failed": failed, "error": output * failed} | target
                )
            record(client, host.session, seq, turn["user"], turn["agent"], cwd=str(cwd), steps=steps)
        drafts(client)
    for n, ((cwd, output), command) in enumerate(failures.items()):
        told = HookHost("claude-code", cwd, f"{folder.name}-again{n}").run(command, output, failed=True)
        counts["again"] += bool(told)
        if not told:
            show("missed", command, output)
    row(folder.name, counts["steps"], counts["error"], counts["file"], len(failures), counts["again"])
