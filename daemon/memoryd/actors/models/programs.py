"""The agents' own programs as lenders: which are lent, and running one."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from memoryd.messages.models import Ask
from memoryd.rules.models import failures, program_replies, program_runs
from memoryd.rules.models.failures import Reply
from memoryd.rules.models.program_runs import Call, Run
from memoryd.rules.secrets.quoting import quotable
from memoryd_protocol import lending
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.events import Route
from memoryd_protocol.lending import LentProgram
from memoryd_protocol.local import lent_programs, versions
from memoryd_protocol.local.home import Home
from memoryd_protocol.routing import Offer

_MOST_OUTPUT_BYTES = 4 * 1024 * 1024
# Between SIGTERM and SIGKILL, so that it can finish saving a renewed login.
_GRACE_SECONDS = 2.0
# Its input ends only if the daemon dies. Linux's parent-death signal would reach one process, and not its group.
_WATCHER = f'read _; kill -s TERM -- "-$0" && sleep {_GRACE_SECONDS:g} && kill -s KILL -- "-$0"'


@dataclass
class _Lent:
    program: LentProgram
    # Of the program's file.
    version: tuple[int, ...]
    # Why this version is not run again.
    stop: Reply | None = None


class Programs:
    def __init__(self, home: Home, on_change: Callable[[str], None]) -> None:
        self._home, self._on_change = home, on_change
        self._scratch = home.run / "lent"
        self._lent: dict[str, _Lent] = {}
        self._turn = trio.Lock()

    def offers(self) -> list[Offer]:
        return [lent.program.offer for lent in map(self._current, lending.AGENTS) if lent]

    def stopped(self, route: Route) -> str | None:
        lent = self._lent.get(route.provider)
        return lent.stop.reason if lent and lent.stop else None

    def clear_scratch(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    async def call(self, route: Route, ask: Ask) -> Reply:
        async with self._turn:
            if not (lent := self._current(route.provider)):
                return Reply("lost", reason="it is no longer lent", used=failures.NOTHING)
            if lent.stop:
                return lent.stop._replace(used=failures.NOTHING)
            reply = failures.late(ask.timeout_seconds)
            with trio.move_on_after(ask.timeout_seconds):
                reply = await self._make(
                    program_runs.call(lent.program, route.model, ask, str(self._scratch))
                )
            if reply.kind != "ok":
                reply = reply.quoting(quotable(reply.text, prompt=ask.prompt))
            if program_replies.is_stop(reply):
                lent.stop = reply
            return reply

    def _current(self, agent: str) -> _Lent | None:
        """Read each time, so that taking the loan back holds from the next call."""
        try:
            program = lent_programs.read(self._home, agent)
        except MemorydError:
            # `doctor` names the damage.
            program = None
        known = self._lent.pop(agent, None)
        if program:
            version = versions.of(Path(program.path))
            is_same = known and (known.program, known.version) == (program, version)
            self._lent[agent] = known if known and is_same else _Lent(program, version)
        if self._lent.get(agent) is not known:
            self._on_change(agent)
        return self._lent.get(agent)

    async def _make(self, call: Call) -> Reply:
        try:
            self._lay_out(call)
            for run in call.runs:
                if reply := await _run(run, self._scratch):
                    return reply
            raise AssertionError("the last process of a call always gives a reply")
        except OSError as error:
            return Reply("pause", str(error), "the program cannot be run", used=failures.NOTHING)
        finally:
            self.clear_scratch()

    def _lay_out(self, call: Call) -> None:
        self.clear_scratch()
        for folder in program_runs.FOLDERS:
            (self._scratch / folder).mkdir(mode=0o700, parents=True)
        for name, text in call.files.items():
            (self._scratch / name).write_text(text, "utf-8")
        for name, target in call.links.items():
            (self._scratch / name).symlink_to(target)


async def _run(run: Run, scratch: Path) -> Reply | None:
    # Files with no name, where pipes would each need a task to keep them from filling.
    with tempfile.TemporaryFile(dir=scratch) as stdin, tempfile.TemporaryFile(dir=scratch) as stderr:
        stdin.write(run.stdin.encode())
        stdin.seek(0)
        process = await trio.lowlevel.open_process(
            run.command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=scratch / program_runs.WORKING,
            env=run.environment,
            start_new_session=True,
        )
        assert process.stdout
        async with _ending(process):
            reply = await _listen(process.stdout, run)
        stderr.seek(0)
        return reply or run.ended(stderr.read(_MOST_OUTPUT_BYTES).decode(errors="replace"))


async def _listen(stdout: trio.abc.ReceiveStream, run: Run) -> Reply | None:
    events, unfinished, size = [], b"", 0
    async for chunk in stdout:
        if (size := size + len(chunk)) > _MOST_OUTPUT_BYTES:
            return Reply("failed", reason="the reply was too large")
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for event in filter(None, map(program_replies.event, lines)):
            events.append(event)
            if reply := run.hear(events):
                return reply
    return None


@contextlib.asynccontextmanager
async def _ending(process: trio.Process) -> AsyncIterator[None]:
    """Ends its group afterwards, even if the daemon is killed meanwhile."""
    watcher = None
    try:
        watcher = await trio.lowlevel.open_process(
            ["/bin/sh", "-c", _WATCHER, str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        yield
    finally:
        with trio.CancelScope(shield=True):
            await _end_group(process)
            if watcher:
                watcher.kill()
                await watcher.wait()
            for pipe in filter(None, (process.stdout, watcher and watcher.stdin)):
                await pipe.aclose()


async def _end_group(process: trio.Process) -> None:
    for signum in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signum)
        with trio.move_on_after(_GRACE_SECONDS):
            await process.wait()
