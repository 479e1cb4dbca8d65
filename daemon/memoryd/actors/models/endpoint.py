"""A call to an OpenAI-compatible API."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import trio
from msgspec import Meta, Struct

from memoryd.actors.models.key import UnusableKeyError, read_key
from memoryd.messages.models import Ask
from memoryd.rules.models import failures
from memoryd.rules.models.failures import Reply
from memoryd_protocol.settings import ModelSettings

if TYPE_CHECKING:
    import httpx

_MAX_RESPONSE_BYTES = 2 * 1024 * 1024
# Ollama reads the first, llama.cpp and vLLM the second, DeepSeek the third.
_THINKING_OFF = {
    "reasoning_effort": "none",
    "chat_template_kwargs": {"enable_thinking": False},
    "thinking": {"type": "disabled"},
}
# A strict server names the field that it objects to, and is asked again without it. The last is what
# OpenAI's reasoning models want in place of `max_tokens`.
_NEGOTIABLE = (*_THINKING_OFF, "response_format", "max_completion_tokens")
_Count = Annotated[int, Meta(ge=0, le=10**9)]


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class Endpoint:
    """Lasts as long as its settings do."""

    def __init__(self, settings: ModelSettings, now: Callable[[], datetime]) -> None:
        self.settings = settings
        self._now = now
        self._objections: dict[str, frozenset[str]] = {}

    async def call(self, model: str, ask: Ask) -> Reply:
        # A total deadline, because a queued request is kept alive with blank lines.
        with trio.move_on_after(ask.timeout_seconds):
            try:
                client = await trio.to_thread.run_sync(_new_client, self.settings, abandon_on_cancel=True)
                async with client:
                    return await self._negotiate(client, model, ask)
            except UnusableKeyError as error:
                return Reply("pause", reason=str(error), used=failures.NOTHING)
            # Odd URLs, proxies and certificate files raise far more than httpx's own errors, and a
            # message could quote a header.
            except Exception as error:
                name = type(error).__name__
                sent = name in ("ReadError", "RemoteProtocolError")
                used = None if sent else failures.NOTHING
                return Reply("outage", reason=f"the connection failed ({name})", used=used)
        return failures.late(ask.timeout_seconds)

    async def _negotiate(self, client: httpx.AsyncClient, model: str, ask: Ask) -> Reply:
        url = f"{self.settings.base_url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        objections = self._objections.get(model, frozenset())
        while True:
            async with client.stream("POST", url, json=_request(model, ask, objections)) as response:
                body = await _read(response)
            if response.is_success:
                self._objections[model] = objections
                return _parse(body)
            named = [name for name in _NEGOTIABLE if name not in objections and name.encode() in body]
            if response.status_code not in (400, 422) or not named:
                retry_after = _seconds(response.headers.get("retry-after", ""), self._now())
                return failures.refused(response.status_code, retry_after)
            objections |= {named[0]}


def _new_client(settings: ModelSettings) -> httpx.AsyncClient:
    """Run in a thread, because the import, the certificates and the key's file would stall every actor."""
    import httpx

    # Uncompressed, so that the limit on its size holds.
    headers = {"Accept-Encoding": "identity"}
    if key := read_key(settings):
        headers["Authorization"] = f"Bearer {key}"
    # Plain HTTP is a server nearby, and a proxy would see the key.
    remote = settings.base_url.startswith("https:")
    return httpx.AsyncClient(timeout=None, trust_env=remote, verify=remote, headers=headers)


def _request(model: str, ask: Ask, objections: frozenset[str]) -> dict[str, Any]:
    limit = "max_completion_tokens" if "max_completion_tokens" in objections else "max_tokens"
    optional = _THINKING_OFF | ({"response_format": {"type": "json_object"}} if ask.wants_json else {})
    return {
        "model": model,
        "messages": [{"role": "system", "content": ask.system}, {"role": "user", "content": ask.prompt}],
        limit: ask.max_tokens,
        **{name: value for name, value in optional.items() if name not in objections},
    }


async def _read(response: httpx.Response) -> bytes:
    """Stops just past the limit."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > _MAX_RESPONSE_BYTES:
            break
    return bytes(body)


def _parse(body: bytes) -> Reply:
    if len(body) > _MAX_RESPONSE_BYTES:
        return Reply("failed", reason="the reply was too large")
    try:
        completion = msgspec.json.decode(body, type=_Completion)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return Reply("failed", reason="the reply was not a chat completion")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    used = failures.usage(usage.prompt_tokens, usage.completion_tokens)
    return failures.completed(choice.message.content or "", choice.finish_reason, used)


def _seconds(retry_after: str, now: datetime) -> float:
    from email.utils import parsedate_to_datetime

    if retry_after.isdecimal():
        return float(retry_after)
    with contextlib.suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(retry_after)
        return (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds()
    return 0
