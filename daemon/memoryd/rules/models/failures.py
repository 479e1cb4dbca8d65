"""What a model's reply, or the lack of one, means for the work and for the route."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

_PAUSE_FACTOR = 20
_LONGEST_WAIT_SECONDS = 3_600.0
_LONGEST_RETRY_AFTER_SECONDS = 86_400.0
_NEEDS_THE_USER = {
    401: "the key was refused",
    402: "the balance is used up",
    403: "access was denied",
    404: "the URL or the model's name is wrong",
}
# A tag after a backtick is one that the text talks about.
_OPENING, _CLOSING = r"(?<!`)<(?:think|thinking|thought)>", r"(?<!`)</(?:think|thinking|thought)>"
_BLOCK = re.compile(rf"{_OPENING}.*?(?:{_CLOSING}|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates put the opening tag in the prompt.
_UP_TO_CLOSING = re.compile(rf"\A.*{_CLOSING}", re.DOTALL | re.IGNORECASE)


class Tokens(NamedTuple):
    input: int
    output: int


NOTHING = Tokens(0, 0)


class Reply(NamedTuple):
    """`outage` passes by itself, `pause` needs the user, and `lost` is a lender that went away.

    `again` has taught how to ask: the call is booked and made once more.
    """

    kind: Literal["ok", "failed", "outage", "pause", "lost", "again"]
    text: str = ""
    reason: str = ""
    # None when nobody knows, so that the reservation stands.
    used: Tokens | None = None
    retry_after: float = 0

    def quoting(self, said: str) -> Reply:
        """With the provider's own sentence, which must be masked already."""
        return self._replace(reason=f'{self.reason}: "{said}"') if said else self

    @property
    def own_reason(self) -> str:
        """Without the quotation, for the log, which holds nobody's text."""
        return self.reason.partition(': "')[0]


def completed(text: str, finish: str | None, used: Tokens | None) -> Reply:
    if finish in ("insufficient_system_resource", "aborted"):
        return Reply("outage", reason="the provider broke the reply off", used=used)
    if finish == "length":
        return Reply("failed", reason="the reply was cut off at the token limit", used=used)
    if finish in ("content_filter", "tool_calls", "error"):
        return Reply("failed", reason=f"the reply was ended by {finish}", used=used)
    if not (text := without_thinking(text)):
        return Reply("failed", reason="the reply was empty", used=used)
    return Reply("ok", text, used=used)


def refused(status: int, retry_after: float = 0, *, sent_as: int | None = None) -> Reply:
    """`sent_as` is the status on the wire, where the body showed that it stands for another."""
    shown = sent_as or status
    if status in _NEEDS_THE_USER:
        return Reply("pause", reason=f"{_NEEDS_THE_USER[status]} (HTTP {shown})", used=NOTHING)
    if status in (408, 429) or status >= 500:
        reason = f"the provider is busy or down (HTTP {shown})"
        return Reply("outage", reason=reason, used=NOTHING, retry_after=retry_after)
    return Reply("failed", reason=f"the request was refused (HTTP {shown})", used=NOTHING)


def late(seconds: float) -> Reply:
    return Reply("failed", reason=f"no reply within the deadline of {seconds:g} s")


def usage(input_tokens: int | None, output_tokens: int | None) -> Tokens | None:
    # No prompt is free: a server that reports 0 does not count.
    return Tokens(input_tokens, output_tokens) if input_tokens and output_tokens is not None else None


def without_thinking(text: str) -> str:
    return _UP_TO_CLOSING.sub("", _BLOCK.sub("", text)).strip()


def wait_seconds(reply: Reply, failures: int, retry_seconds: float) -> float:
    """How long a route rests after `failures` in a row, the last of which is `reply`."""
    first = retry_seconds * (_PAUSE_FACTOR if reply.kind == "pause" else 1)
    doubled = min(first * 2.0 ** min(failures - 1, 64), _LONGEST_WAIT_SECONDS)
    return max(doubled, min(reply.retry_after, _LONGEST_RETRY_AFTER_SECONDS))
