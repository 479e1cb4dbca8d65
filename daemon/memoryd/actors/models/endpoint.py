"""A call to an OpenAI-compatible API."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

import trio

from memoryd import network
from memoryd.actors.models.key import UnusableKeyError, read_key
from memoryd.messages.models import Ask
from memoryd.rules.models import completions, failures
from memoryd.rules.models.completions import Completion
from memoryd.rules.models.dialect import Dialect, key_header
from memoryd.rules.models.failures import Reply
from memoryd.rules.secrets.quoting import quotable
from memoryd_protocol.settings import ModelSettings

if TYPE_CHECKING:
    import httpx

_MAX_RESPONSE_BYTES = 2 * 1024 * 1024
_INPUT_CUT = "Ollama cut the input to fit its window; raise OLLAMA_CONTEXT_LENGTH or choose another model"

# The import, the certificates, the key's file and a long search would stall every actor.
_in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)
_CAUSES = {
    "ConnectError": "the address could not be reached",
    "ProxyError": "the proxy refused it",
    **dict.fromkeys(("ReadError", "WriteError", "RemoteProtocolError"), "it was broken off"),
}


class Endpoint:
    """Lasts as long as its settings do."""

    def __init__(self, settings: ModelSettings, now: Callable[[], datetime]) -> None:
        self.settings = settings
        self._now = now
        self._dialects: defaultdict[str, Dialect] = defaultdict(Dialect)

    def output_limit(self, model: str, ask: Ask) -> int:
        return self._dialects[model].output_limit(ask)

    async def call(self, model: str, ask: Ask) -> Reply:
        key = ""
        # A total deadline, because a queued request is kept alive with blank lines.
        with trio.move_on_after(ask.timeout_seconds):
            try:
                key = await _in_thread(read_key, self.settings)
                # Uncompressed, so that the limit on its size holds.
                headers = {"Accept-Encoding": "identity", **key_header(self.settings.base_url, key)}
                async with await _in_thread(network.new_client, self.settings.base_url, headers) as client:
                    return await self._negotiate(client, model, ask, key)
            except UnusableKeyError as error:
                return Reply("pause", reason=str(error), used=failures.NOTHING)
            # Odd URLs, proxies and certificate files raise far more than httpx's own errors.
            except Exception as error:
                name = type(error).__name__
                used = None if name in ("ReadError", "RemoteProtocolError") else failures.NOTHING
                cause = _CAUSES.get(name, name)
                reply = Reply("outage", reason=f"the connection failed ({cause})", used=used)
                return reply.quoting(quotable(str(error), key=key))
        return failures.late(ask.timeout_seconds)

    async def _negotiate(self, client: httpx.AsyncClient, model: str, ask: Ask, key: str) -> Reply:
        dialect = self._dialects[model]
        while True:
            url, request = dialect.url(self.settings.base_url), dialect.request(model, ask)
            async with client.stream("POST", url, json=request) as response:
                body, status = await _read(response), response.status_code
            if response.is_success and len(body) > _MAX_RESPONSE_BYTES:
                return Reply("failed", reason="the reply was too large")
            if response.is_success and (done := completions.completion(body, is_native=dialect.window > 0)):
                return self._judge(model, ask, dialect, done)
            if not (complaint := completions.complaint(status, body)):
                return Reply("failed", reason="the reply was not a chat completion")
            if dialect.window and status in (404, 405):
                # A gateway in front of Ollama passes on only the compatible API.
                self._dialects[model] = dialect._replace(window=0)
                return Reply("failed", reason=_INPUT_CUT, used=failures.NOTHING)
            is_negotiable = complaint.status in (400, 422) and not dialect.window and not response.is_success
            if is_negotiable and (milder := dialect.after_refusal(body.decode(errors="replace"))):
                dialect = milder
                continue
            retry_after = _seconds(response.headers.get("retry-after", ""), self._now())
            reply = failures.refused(complaint.status, retry_after, sent_as=status)
            said = await _in_thread(partial(quotable, complaint.sentence, key=key, prompt=ask.prompt))
            return reply.quoting(said)

    def _judge(self, model: str, ask: Ask, dialect: Dialect, done: Completion) -> Reply:
        learnt = dialect._replace(thinks=dialect.thinks or done.has_reasoned or dialect.effort == "low")
        is_cut = done.has_lost_input(len(ask.system) + len(ask.prompt))
        self._dialects[model] = learnt.with_room_for(ask) if is_cut or dialect.window else learnt
        if is_cut:
            return Reply("failed" if dialect.window else "again", reason=_INPUT_CUT, used=done.used)
        if done.finish == "length" and learnt.thinks and not dialect.thinks:
            return Reply("again", reason="reasoning used up the token limit", used=done.used)
        return failures.completed(done.text, done.finish, done.used)


async def _read(response: httpx.Response) -> bytes:
    """Stops just past the limit."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > _MAX_RESPONSE_BYTES:
            break
    return bytes(body)


def _seconds(retry_after: str, now: datetime) -> float:
    from email.utils import parsedate_to_datetime

    if retry_after.isdecimal():
        return float(retry_after)
    with contextlib.suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        return (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds()
    return 0
