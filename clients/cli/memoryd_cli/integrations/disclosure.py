"""Which text may go to which model, under the given settings."""

from collections.abc import Sequence

from memoryd_protocol import routing
from memoryd_protocol.events import Route
from memoryd_protocol.settings import Settings

_LENDER = "dsh"
_SHARING = (
    "What memoryd recalls is put in an agent's prompt, so text from any connected agent can reach "
    "the model provider of every other."
)


def lines(settings: Settings, lent_programs: Sequence[str] = ()) -> list[str]:
    model = settings.model
    routes = []
    if _reaches_a_lender(settings, _LENDER):
        whose = "every agent (model.share_lent)" if _reaches_a_lender(settings, None) else "dsh only"
        routes.append(f"the models that a running dsh lends, for text from {whose}")
    for agent in lent_programs if model.borrow else ():
        whose = (
            "every agent (model.share_lent)" if model.share_lent else f"{agent} and what you write by hand"
        )
        routes.append(f"the model of {agent}, for text from {whose}")
    if any(routing.choose(demand, model, offers=()) for demand in _demands(settings, None)):
        routes.append(f"{model.base_url}, for text from every agent")
    if not routes:
        return [_SHARING, "No model is set for summaries and refinement, so they send nothing."]
    return [
        _SHARING,
        "Summaries and refinement may send conversations and memories, with known forms of secret masked, "
        f"to {'; and to '.join(routes)}. The daily cap is {model.daily_tokens:,} tokens.",
    ]


def chosen_providers(settings: Settings) -> set[str]:
    """Those that the settings name for some job."""
    choices = (routing.manual_choice(demand, settings.model) for demand in _demands(settings, None))
    return {route.provider for route in choices if route}


def _reaches_a_lender(settings: Settings, author: str | None) -> bool:
    """Supposing that the lender has whatever the settings name."""
    models = [Route(provider=name, model="any") for name in chosen_providers(settings)]
    offer = routing.Offer("any", _LENDER, Route(provider="any", model="any"), models)
    choices = (routing.choose(demand, settings.model, [offer]) for demand in _demands(settings, author))
    return any(chosen and chosen.lender for chosen in choices)


def _demands(settings: Settings, author: str | None) -> list[routing.Demand]:
    refine = settings.refine
    choices = settings.summary.model, refine.model, refine.merge_model or refine.model
    return [routing.Demand(choice=choice, agents=[author]) for choice in choices]
