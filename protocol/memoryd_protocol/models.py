"""Language models: the routes to them, a harness's loan of its own, and what they cost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, field

from memoryd_protocol.common import Counter, Name, Params, Result
from memoryd_protocol.events import Route

# The provider name of `model.base_url`.
ENDPOINT = "endpoint"
# Before the name in `model.key_env`: the key that `service install` saved, which yields to every other.
SAVED_KEY_PREFIX = "MEMORYD_SAVED_"


class ModelInfo(Result, frozen=True, kw_only=True):
    provider: str
    model: str
    # The harness that lends it; None for the endpoint.
    agent: str | None = None
    default: bool = False
    # Why it is not being used for now.
    paused: str | None = None
    # Why scheduled work waits though the model is sound: peak hours, the daily cap or `enabled`.
    held: str | None = None


class Models(Result, frozen=True, kw_only=True):
    models: list[ModelInfo]


class CheckedCall(Result, frozen=True, kw_only=True):
    model: str
    # None if it answered.
    problem: str | None = None


class Checked(Result, frozen=True, kw_only=True):
    calls: list[CheckedCall]


class PollJobs(Params, frozen=True, kw_only=True):
    """A harness, named by `agent`, offers its models. It polls again at once, also while it works."""

    # Random, and new for each process.
    lender: Name
    default: Route | None = None
    models: Annotated[Sequence[Route], Meta(max_length=1_000)] = ()
    # The jobs that it is working on.
    working: Annotated[Sequence[Name], Meta(max_length=100)] = ()
    wait: Annotated[float, Meta(ge=0, le=60)] = 20


class Job(Result, frozen=True, kw_only=True):
    id: str
    provider: str
    model: str
    system: str
    prompt: str
    max_tokens: int
    timeout_seconds: float


class Polled(Result, frozen=True, kw_only=True):
    job: Job | None = None


class FinishJob(Params, frozen=True, kw_only=True):
    job: Name
    finish: Literal["stop", "length", "error"]
    text: str = ""
    input_tokens: Counter | None = None
    output_tokens: Counter | None = None
    # Of an error: the HTTP status, or the one that stands for it.
    status: Annotated[int, Meta(ge=100, le=599)] | None = None


class GetUsage(Params, frozen=True):
    days: Annotated[int, Meta(ge=1, le=3_650)] = 30


class UsageRow(Result, frozen=True, kw_only=True):
    day: str
    job: str
    provider: str = ""
    model: str = ""
    calls: int
    input_tokens: int
    output_tokens: int


class Usage(Result, frozen=True, kw_only=True):
    # Today's date, in the `timezone` setting.
    day: str
    today: int
    daily_tokens: int
    # Model calls, newest day first.
    calls: list[UsageRow]
    # Estimates of what memory added to prompts, counted once each: the jobs "sections" and "context".
    prompts: list[UsageRow] = field(default_factory=list)
