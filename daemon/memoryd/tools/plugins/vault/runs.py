"""memory_curate and memory_summarize."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import curate, timeline
from memoryd.tools.definition import Arguments, Call, Definition, action
from memoryd.tools.plugins.translating import BOOLEAN, NUMBER, STRING, STRINGS, chosen, clamped, only
from memoryd.tools.plugins.vault import places
from memoryd_protocol import methods
from memoryd_protocol.curation import MAX_REVIEWED

_NOT_PLACED = Phrase(
    "What it writes from here on goes to the session's bound group; memory_assign can move it.",
    "之后写成的总结会进入本会话绑定的组，可用 memory_assign 调整。",
)


async def _curate(call: Call, arguments: Arguments) -> str:
    applying = chosen("action", arguments["action"], {"review": False, "apply": True})
    if "limit" in arguments:
        arguments["limit"] = clamped("limit", arguments["limit"], 1, MAX_REVIEWED)
    # With no run, apply reviews first, as in the plugin.
    review = await curate.start_review(call.part("review"), only(arguments, "group", "ids", "limit", "run"))
    if not (applying and review.state == "done" and review.verdicts):
        return curate.report(call, review)
    return await curate.apply(call, only(arguments, "ids", "raise_priority") | {"run": review.run})


async def _summarize(call: Call, arguments: Arguments) -> str:
    place = only(arguments, "group")
    if "scope" in arguments:
        place["scope"] = places.scope_for(call, arguments["scope"])
    result = await timeline.start_summary(call, only(arguments, "text", "title", "instructions", "full"))
    if place and (ids := [episode.id for episode in result.episodes]):
        await call.part("place").method(methods.MEMORY_UPDATE_MANY, place | {"ids": ids})
    late = bool(place and result.run and result.run.state == "running")
    return " ".join([timeline.report(call, result, "content"), *[call.say(_NOT_PLACED)] * late])


CURATE = Definition(
    "memory_curate",
    Phrase(
        "Sort memories into reusable and one-off, at the cost of a model call. review only proposes; "
        "apply carries out the review named by run, or else a new one.",
        "用一次模型调用把记忆分为可复用与单次性。review 只给建议；"
        "apply 按 run 指定的建议归类，不给 run 则重新整理后归类。",
    ),
    _curate,
    action("review", "apply")
    | {"group": STRING, "ids": STRINGS, "limit": NUMBER, "applyPriority": BOOLEAN, "run": STRING},
    required=("action",),
    effect="alters",
    needs_model=True,
    renamed={"applyPriority": "raise_priority"},
)

SUMMARIZE = Definition(
    "memory_summarize",
    Phrase(
        "Save a summary of this conversation: your own content, or else one made of the new turns (full: of all).",
        "保存本次对话的总结：给出 content 则存你写的，否则自动总结新增的回合（full：全部回合）。",
    ),
    _summarize,
    dict.fromkeys(("group", "content", "title", "instructions"), STRING)
    | {"scope": places.SCOPE, "full": BOOLEAN},
    effect="adds",
    needs_session=True,
    renamed={"content": "text"},
)
