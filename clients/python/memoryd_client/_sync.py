"""The blocking client."""

from __future__ import annotations

import socket
import time
from typing import Any, Self

import msgspec

from memoryd_client._conversation import Conversation
from memoryd_client._core import READ_BYTES, ClientCore, Messages, PathLike
from memoryd_client._typed import TypedCalls
from memoryd_protocol import codec, framing
from memoryd_protocol.methods import Method, P, R


class _Connection:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self._deframer: framing.Deframer | None = None

    def exchange(self, address: str, request: bytes, deadline: float) -> bytes:
        self._limit(deadline)
        if self._deframer is None:
            self.socket.connect(address)
            self._deframer = framing.Deframer(framing.REQ)
            request = framing.greeting(framing.REQ) + request
        self.socket.sendall(request)
        while (reply := self._deframer.next_message()) is None:
            self._limit(deadline)
            self._deframer.feed(self.socket.recv(READ_BYTES))
        return reply

    def _limit(self, deadline: float) -> None:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self.socket.settimeout(left)


class Client(ClientCore[_Connection], TypedCalls):
    """Talks to the daemon of one home. Threads and forks may share it; it connects when needed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_doorbell()
        while self._idle:
            self._idle.pop().socket.close()

    def call(self, method: str, /, **params: Any) -> Any:
        """Any method, with its result as plain JSON values. Raises `MemorydError`, or its `OfflineError`."""
        if (answer := self._answer_when_off(method, params)) is not None:
            return answer
        request = self._encode(method, params)
        deadline = time.monotonic() + self._seconds_for(method)
        try:
            try:
                reply = self._exchange(self._idle.pop(), request, deadline)
            except (IndexError, ConnectionError):
                # No connection is open, or the daemon was restarted since it was opened.
                reply = self._exchange(_Connection(), request, deadline)
        except TimeoutError:
            raise self._timed_out(method) from None
        except OSError as error:
            raise self._unreachable(error) from None
        return self._decode(reply)

    def request(self, method: Method[P, R], params: P) -> R:
        """Any method of `memoryd_protocol.methods`, typed."""
        return msgspec.convert(self.call(method.name, **codec.loads(codec.dumps(params))), method.result)

    def publish_turn(
        self, *, session: str, seq: int, messages: Messages, cwd: PathLike | None = None, **fields: Any
    ) -> bool:
        """`publish` for a finished turn. Other `fields`: `agent`, `at`, `tools`, `route`, `steps`, `branch`."""
        return self.publish("turn.end", session=session, seq=seq, messages=messages, cwd=cwd, **fields)

    def publish(self, topic: str, /, **event: Any) -> bool:
        """Put an event on disk for the daemon, without waiting for it. Once this returns, the event is safe.

        Returns False if memory is switched off here. Raises `OSError` if the spool cannot take the event.
        """
        return self._publish(topic, event)

    def conversation(self, session: str, cwd: PathLike | None = None) -> Conversation:
        return Conversation(self, session, cwd)

    def _exchange(self, connection: _Connection, request: bytes, deadline: float) -> bytes:
        try:
            reply = connection.exchange(str(self.home.rpc_socket), request, deadline)
        except BaseException:
            connection.socket.close()
            raise
        self._idle.append(connection)
        return reply
