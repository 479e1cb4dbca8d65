"""Asking the models actor, and its account with the store."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from memoryd_protocol.common import Done
from memoryd_protocol.events import Route
from memoryd_protocol.methods import Method
from memoryd_protocol.routing import Demand


class Purpose(Demand, frozen=True, kw_only=True):
    """What decides the route of a call, and whether it may be made now."""

    job: str
    # Scheduled work waits out peak hours, a back-off and a pause. Work on request is tried at once.
    scheduled: bool = True


class Ask(Purpose, frozen=True, kw_only=True):
    run: str
    system: str
    prompt: str
    max_tokens: int
    timeout_seconds: float
    wants_json: bool = False


class Answer(Struct, frozen=True, kw_only=True):
    """`held` says nothing about the work: the cap, peak hours, an outage, a vanished lender.

    `failed` may be the work's fault: an empty or cut-off reply, a missed deadline, a refused request.
    """

    outcome: Literal["ok", "no_route", "held", "failed"]
    # Without any thinking.
    text: str = ""
    # Never quotes the prompt, the reply or the key.
    reason: str = ""


class Reach(Struct, frozen=True, kw_only=True):
    """Whose text has a route, whatever `agents` says."""

    everyone: bool = False
    agents: list[str] = field(default_factory=list)
    # Those of `agents` whose route also takes what the person wrote by hand.
    by_hand: list[str] = field(default_factory=list)
    # False when imported history must wait for a request, since it could spend a plan's quota.
    imports: bool = True
    # Why a call would be held now.
    held: str | None = None
    # The models that the settings choose for some job, and that nothing offers.
    unavailable: list[str] = field(default_factory=list)


class Reserve(Struct, frozen=True, kw_only=True):
    run: str
    job: str
    route: Route
    input_tokens: int
    output_tokens: int


class Reservation(Struct, frozen=True, kw_only=True):
    day: str
    reserved: Reserve


class Settle(Struct, frozen=True, kw_only=True):
    """Replaces a reservation by what was really used."""

    reservation: Reservation
    input_tokens: int
    output_tokens: int


ASK = Method("model.ask", "models", Ask, Answer)
GET_REACH = Method("model.reach", "models", Purpose, Reach)
# Counts the tokens as spent before the call, so that a crash cannot lift the cap. `refused` if they do not fit.
RESERVE = Method("usage.reserve", "store", Reserve, Reservation)
SETTLE = Method("usage.settle", "store", Settle, Done)
# Published when a route appears, goes, or works again.
ROUTES_CHANGED = "model.changed"
