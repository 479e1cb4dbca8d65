"""The trio client."""

from __future__ import annotations

from typing import Any, Self

import msgspec
import trio

from memoryd_client._conversation import AsyncConversation
from memoryd_client._core import READ_BYTES, ClientCore, Messages, PathLike
from memoryd_client._typed import TypedCalls
from memoryd_protocol import codec, framing
from memoryd_protocol.methods import Method, P, R

_Connection = tuple[trio.SocketStream, framing.Deframer]


class AsyncClient(ClientCore[_Connection], TypedCalls):
    """`Client` for trio, with the same methods, awaited. Tasks may share it."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._close_doorbell()
        while self._idle:
            self._idle.pop()[0].socket.close()
        await trio.lowlevel.checkpoint()

    async def call(self, method: str, /, **params: Any) -> Any:
        if (answer := self._answer_when_off(method, params)) is not None:
            return answer
        request = self._encode(method, params)
        with trio.move_on_after(self._seconds_for(method)):
            try:
                try:
                    reply = await self._exchange(self._idle.pop(), request)
                except (IndexError, ConnectionError, trio.BrokenResourceError):
                    # No connection is open, or the daemon was restarted since it was opened.
                    connection = (
                        await trio.open_unix_socket(self.home.rpc_socket),
                        framing.Deframer(framing.REQ),
                    )
                    reply = await self._exchange(connection, framing.greeting(framing.REQ) + request)
            except (OSError, trio.BrokenResourceError) as error:
                raise self._unreachable(error) from None
            return self._decode(reply)
        raise self._timed_out(method)

    async def request(self, method: Method[P, R], params: P) -> R:
        return msgspec.convert(
            await self.call(method.name, **codec.loads(codec.dumps(params))), method.result
        )

    async def publish_turn(
        self, *, session: str, seq: int, messages: Messages, cwd: PathLike | None = None, **fields: Any
    ) -> bool:
        return await self.publish("turn.end", session=session, seq=seq, messages=messages, cwd=cwd, **fields)

    async def publish(self, topic: str, /, **event: Any) -> bool:
        return await trio.to_thread.run_sync(self._publish, topic, event)

    def conversation(self, session: str, cwd: PathLike | None = None) -> AsyncConversation:
        return AsyncConversation(self, session, cwd)

    async def _exchange(self, connection: _Connection, request: bytes) -> bytes:
        stream, deframer = connection
        try:
            await stream.send_all(request)
            while (reply := deframer.next_message()) is None:
                deframer.feed(bytes(await stream.receive_some(READ_BYTES)))
        except BaseException:
            stream.socket.close()
            raise
        self._idle.append(connection)
        return reply
