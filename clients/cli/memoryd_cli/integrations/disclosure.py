"""Which text may go to which model, under the given settings. The daemon's rule is `rules/routing.py`."""

from memoryd_protocol.models import ENDPOINT
from memoryd_protocol.settings import Settings

_SHARING = (
    "What memoryd recalls is put in an agent's prompt, so text from any connected agent can reach "
    "the model provider of every other."
)


def lines(settings: Settings) -> list[str]:
    model = settings.model
    providers = providers_in_use(settings)
    routes = []
    if model.borrow and providers != {ENDPOINT}:
        whose = "every agent (model.share_lent)" if model.share_lent else "dsh only"
        routes.append(f"the models that a running dsh lends, for text from {whose}")
    if model.base_url and (ENDPOINT in providers or (None in providers and model.name)):
        routes.append(f"{model.base_url}, for text from every agent")
    if not routes:
        return [_SHARING, "No model is set for summaries and refinement, so they send nothing."]
    return [
        _SHARING,
        "Summaries and refinement may send conversations and memories, with known forms of secret masked, "
        f"to {'; and to '.join(routes)}. The daily cap is {model.daily_tokens:,} tokens.",
    ]


def providers_in_use(settings: Settings) -> set[str | None]:
    """Those that the settings choose for the jobs. None stands for a job that takes whichever there is."""
    jobs = (
        settings.summary.model,
        settings.refine.model,
        settings.refine.merge_model or settings.refine.model,
    )
    return {_provider(settings.model.choice) or _provider(choice) for choice in jobs}


def _provider(choice: str) -> str | None:
    provider, _, model = (part.strip() for part in choice.partition("/"))
    return provider if provider and model else None
