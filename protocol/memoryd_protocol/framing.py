"""nng's wire format on a Unix socket, without I/O and without nng.

Clients use this in place of pynng, which cannot survive a fork, takes ten seconds to dial a frozen daemon
and resends requests unasked.
"""

from __future__ import annotations

PUB, SUB, REQ, REP = 0x20, 0x21, 0x30, 0x31
_PEER = {PUB: SUB, SUB: PUB, REQ: REP, REP: REQ}
_GREETING_BYTES = 8
_HEADER_BYTES = 9
# One request at a time on a connection, so one id serves. Its top bit must be set.
REQUEST_ID = b"\x80\0\0\1"


def greeting(protocol: int) -> bytes:
    return b"\0SP\0" + protocol.to_bytes(2, "big") + b"\0\0"


def frame(body: bytes) -> bytes:
    return b"\1" + len(body).to_bytes(8, "big") + body


class Deframer:
    """Turns the bytes that the peer of a `protocol` socket sends into messages."""

    def __init__(self, protocol: int) -> None:
        self._awaited_greeting: bytes | None = greeting(_PEER[protocol])
        self._buffer = bytearray()

    def feed(self, received: bytes) -> None:
        if not received:
            raise ConnectionResetError("the daemon closed the connection")
        self._buffer += received

    def next_message(self) -> bytes | None:
        buffer = self._buffer
        if self._awaited_greeting:
            if len(buffer) < _GREETING_BYTES:
                return None
            if not buffer.startswith(self._awaited_greeting):
                raise ConnectionError("the socket does not speak the expected nng protocol")
            del buffer[:_GREETING_BYTES]
            self._awaited_greeting = None
        end = _HEADER_BYTES + int.from_bytes(buffer[1:_HEADER_BYTES], "big")
        if len(buffer) < end:
            return None
        message = bytes(buffer[_HEADER_BYTES:end])
        del buffer[:end]
        return message
