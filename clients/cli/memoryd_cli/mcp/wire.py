"""JSON-RPC in lines, on standard input and output. Each request is answered in a thread of its own."""

import contextlib
import itertools
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import msgspec

Json = dict[str, Any]
Id = str | int

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
# A client that closes its end straight after asking is still answered.
_PARTING_SECONDS = 10


class RpcError(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class _Message(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    params: Json | None = None
    result: Json | None = None


class Wire:
    def __init__(
        self, answer: Callable[[Id, str, Json], Json | None], cancel: Callable[[object], None]
    ) -> None:
        """`answer` returns None for a request that stays open."""
        self._answer, self._cancel = answer, cancel
        # Whatever else is printed goes to standard error, so that nothing stray reaches the client.
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._asked: dict[Id | None, queue.SimpleQueue[Json | None]] = {}

    def serve(self) -> None:
        """Returns when the client closes standard input."""
        working: list[threading.Thread] = []
        for line in filter(bytes.strip, sys.stdin.buffer):
            working = [*filter(threading.Thread.is_alive, working)]
            working.append(threading.Thread(target=self._take, args=(line,), daemon=True))
            working[-1].start()
            if b'"initialize"' in line:
                # What follows depends on it, and a client may not wait.
                working[-1].join(1)
        for thread in working:
            thread.join(_PARTING_SECONDS)

    def notify(self, method: str, params: Json) -> None:
        self._send({"jsonrpc": "2.0", "method": method, "params": params})

    def ask(self, method: str, seconds: float) -> Json | None:
        """None if the client refuses, or is silent."""
        id = next(self._ids)
        self._asked[id] = reply = queue.SimpleQueue[Json | None]()
        self._send({"jsonrpc": "2.0", "id": id, "method": method})
        try:
            return reply.get(timeout=seconds)
        except queue.Empty:
            return None
        finally:
            del self._asked[id]

    def _take(self, line: bytes) -> None:
        try:
            parsed = msgspec.json.decode(line.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            self._send(_failure(None, RpcError(PARSE_ERROR, f"The line is not JSON: {error}")))
            return
        # Revision 2025-03-26 has batches.
        is_batch = isinstance(parsed, list) and parsed
        if reply := [*filter(None, map(self._reply_to, parsed))] if is_batch else self._reply_to(parsed):
            self._send(reply)

    def _reply_to(self, parsed: object) -> Json | None:
        try:
            message = msgspec.convert(parsed, _Message)
        except msgspec.ValidationError as error:
            id = parsed.get("id") if isinstance(parsed, dict) else None
            return _failure(id, RpcError(INVALID_REQUEST, str(error)))
        if message.method is None:
            if waiting := self._asked.get(message.id):
                waiting.put(message.result)
        elif message.id is not None:
            return self._outcome(message.id, message.method, message.params or {})
        elif message.method == "notifications/cancelled":
            self._cancel((message.params or {}).get("requestId"))
        return None

    def _outcome(self, id: Id, method: str, params: Json) -> Json | None:
        try:
            result = self._answer(id, method, params)
        except RpcError as error:
            return _failure(id, error)
        except msgspec.ValidationError as error:
            return _failure(id, RpcError(INVALID_PARAMS, str(error)))
        except Exception as error:
            traceback.print_exc()
            return _failure(id, RpcError(INTERNAL_ERROR, f"memoryd failed: {error!r}"))
        return None if result is None else {"jsonrpc": "2.0", "id": id, "result": result}

    def _send(self, message: object) -> None:
        # The client may leave while it is being answered.
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._output.write(msgspec.json.encode(message) + b"\n")
            self._output.flush()


def _failure(id: object, error: RpcError) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": error.error}
