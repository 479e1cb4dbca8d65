"""Events that arrive without a reply: on `events.sock`, and in the spool."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import trio

from memoryd.bus.actor import Wakeup, logged, serve
from memoryd.bus.nng import Packet, Socket
from memoryd.bus.port import Port
from memoryd.rules.masking import masked
from memoryd.rules.redaction import redact
from memoryd_protocol import codec, methods, spool
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.events import RecordEvent
from memoryd_protocol.home import Home, write_atomically
from memoryd_protocol.places import is_off

_SWEEP_SECONDS = 2.0
# Enough to share a commit, and few enough to leave the store room for requests.
_AT_ONCE = 24
_LARGEST_FILE_BYTES = 64 * 1024 * 1024
# After this, a turn that was begun is stored as far as it got. Its answer may still follow by itself.
_LONGEST_TURN_SECONDS = 3_600.0
_ABANDONED_SECONDS = 600.0
# The event is sound, so it stays in the spool for the next sweep.
_PASSING_TROUBLE = ("unavailable", "storage")


class Intake:
    def __init__(self, port: Port, home: Home) -> None:
        self._port = port
        self._home = home
        self._sweep_now = Wakeup()
        self._sweeping = trio.Lock()
        self._slots = trio.Semaphore(_AT_ONCE)
        self._trouble: str | None = None

    async def run(self, events: Socket, stop: trio.Event) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_sweeping)
            await serve(events.receive, self._hear, stop)
            nursery.cancel_scope.cancel()

    def waiting(self) -> list[Path]:
        try:
            return list(map(Path, spool.waiting(self._home)))
        except OSError:
            return []

    def problems(self) -> list[str]:
        problems = [f"Events wait in the spool: {self._trouble}"] if self._trouble else []
        if rejected := len(list(self._home.rejected.glob("*"))):
            problems.append(
                f"{rejected} events could not be stored and were set aside in {self._home.rejected}; each name ends "
                f"in the reason. Mend one and move it back to {self._home.spool}, or delete it."
            )
        return problems

    async def _hear(self, packet: Packet) -> None:
        if packet.body == spool.WAKE:
            self._sweep_now.set()
            return
        async with self._slots:
            try:
                await self._store(packet.body)
            except MemorydError as error:
                # The publisher cannot be told, so what may be a real turn is kept.
                with contextlib.suppress(OSError):
                    if error.type in _PASSING_TROUBLE:
                        await trio.to_thread.run_sync(spool.put, self._home, packet.body)
                    elif error.type == "conflict":
                        await trio.to_thread.run_sync(
                            self._set_aside, os.urandom(8).hex(), packet.body, error
                        )

    async def sweep(self, open_for_seconds: float = _LONGEST_TURN_SECONDS) -> None:
        async with self._sweeping:
            self._trouble = None
            with contextlib.suppress(OSError):
                spool.release_older_than(self._home, open_for_seconds)
            waiting = self.waiting()
            # A batch at a time and oldest first, so that turns reach the store nearly in order.
            for start in range(0, len(waiting), _AT_ONCE):
                async with trio.open_nursery() as nursery:
                    for path in waiting[start : start + _AT_ONCE]:
                        nursery.start_soon(self._take, path)
                if self._trouble:
                    break
            self._drop_abandoned()

    async def _keep_sweeping(self) -> None:
        while True:
            await self.sweep()
            await (trio.sleep if self._trouble else self._sweep_now.wait)(_SWEEP_SECONDS)

    async def _take(self, path: Path) -> None:
        try:
            if (message := await trio.to_thread.run_sync(self._read, path)) is None:
                return
            try:
                await self._store(message)
            except MemorydError as error:
                if error.type in _PASSING_TROUBLE:
                    self._trouble = error.message
                    return
                await trio.to_thread.run_sync(self._set_aside, path.name, message, error)
            await trio.Path(path).unlink()
        except FileNotFoundError:
            return
        except OSError as error:
            self._trouble = str(error)

    def _read(self, path: Path) -> bytes | None:
        if path.stat().st_size <= _LARGEST_FILE_BYTES:
            return path.read_bytes()
        self._home.rejected.mkdir(exist_ok=True)
        path.rename(self._home.rejected / f"{path.name}.too_large")
        return None

    async def _store(self, message: bytes) -> None:
        with logged("event") as line:
            topic, event = codec.decode_topic(message)
            codec.check_depth(event)
            params = codec.convert({"topic": topic, "event": event}, RecordEvent)
            line["topic"] = topic
            line |= await self._port.relay(methods.EVENT_RECORD, params)

    def _set_aside(self, name: str, message: bytes, error: MemorydError) -> None:
        """Masked, because it may rest there for a long time."""
        try:
            topic, event = codec.decode_topic(message)
            cwd = event.get("cwd") if isinstance(event, dict) else None
            if isinstance(cwd, str) and "\0" not in cwd and is_off(self._home, cwd):
                return
            codec.check_depth(event)
            safe = codec.encode_topic(redact(topic), masked(event))
        except MemorydError:
            safe = redact(message.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        self._home.rejected.mkdir(parents=True, exist_ok=True)
        write_atomically(self._home.rejected / f"{name[:200]}.{error.type}", safe)

    def _drop_abandoned(self) -> None:
        """A publisher that died while writing leaves a partial file, and was never told that it was safe."""
        with contextlib.suppress(OSError):
            for partial in self._home.spool.glob(".*.tmp"):
                if self._home.spool.stat().st_mtime - partial.stat().st_mtime > _ABANDONED_SECONDS:
                    partial.unlink()
