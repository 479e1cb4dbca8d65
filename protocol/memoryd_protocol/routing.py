"""Which model gets a text. The daemon routes by this, and `setup` tells the user by it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, field

from memoryd_protocol.events import Route
from memoryd_protocol.models import ENDPOINT
from memoryd_protocol.settings import ModelSettings

# In place of a harness: a memory that the person wrote in the command or the panel.
BY_HAND = "(by hand)"


class Demand(Struct, frozen=True, kw_only=True):
    # The job's own `*.model` setting.
    choice: str = ""
    # The harnesses that the text came from. None stands for any other source.
    agents: list[str | None] = field(default_factory=list)
    session_route: Route | None = None


class Offer(NamedTuple):
    """What one process of a harness lends."""

    lender: str
    agent: str
    default: Route | None = None
    models: Sequence[Route] = ()
    # The daemon runs the harness's program, by the user's leave and on their quota.
    is_program: bool = False

    @property
    def routes(self) -> list[Route]:
        listed = [self.default, *self.models] if self.default else self.models
        return [route for route in dict.fromkeys(listed) if route.provider != ENDPOINT]


class Target(NamedTuple):
    """A route, and the harness through which it leads. Processes of one harness share an account."""

    route: Route
    agent: str | None = None

    def __str__(self) -> str:
        name = f"{self.route.provider}/{self.route.model}"
        return f"{name} (lent by {self.agent})" if self.agent else name


class Chosen(NamedTuple):
    target: Target
    # None for the endpoint.
    lender: str | None = None


def choose(demand: Demand, settings: ModelSettings, offers: Sequence[Offer]) -> Chosen | None:
    """Among equals, the earlier offer wins."""
    allowed = [offer for offer in offers if _may_see(offer, demand, settings)]
    if route := manual_choice(demand, settings):
        # The user named a provider, so the text goes to no other.
        return _endpoint(settings, route.model) if route.provider == ENDPOINT else _lent(route, allowed)
    # A program is lent with its cheapest model, whichever the conversation had.
    running = [offer for offer in allowed if not offer.is_program]
    if demand.session_route and (chosen := _lent(demand.session_route, running)):
        return chosen
    for offer in allowed:
        if offer.default and (chosen := _lent(offer.default, [offer])):
            return chosen
    return _endpoint(settings, settings.name)


def manual_choice(demand: Demand, settings: ModelSettings) -> Route | None:
    for choice in (settings.choice, demand.choice):
        provider, _, model = (part.strip() for part in choice.partition("/"))
        if provider and model:
            return Route(provider=provider, model=model)
    return None


def _may_see(offer: Offer, demand: Demand, settings: ModelSettings) -> bool:
    own = {offer.agent, BY_HAND} if offer.is_program else {offer.agent}
    return settings.borrow and (settings.share_lent or own.issuperset(demand.agents))


def _lent(route: Route, offers: Sequence[Offer]) -> Chosen | None:
    # An adapter also serves models that it does not list.
    for offer in offers:
        if any(route.provider == lent.provider for lent in offer.routes):
            return Chosen(Target(route, offer.agent), offer.lender)
    return None


def _endpoint(settings: ModelSettings, model: str) -> Chosen | None:
    return Chosen(Target(Route(provider=ENDPOINT, model=model))) if settings.base_url and model else None
