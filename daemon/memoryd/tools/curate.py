"""memory_curate."""

from __future__ import annotations

from memoryd.rules.text import entries
from memoryd.rules.text.containers import item, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import WAIT_SECONDS, Arguments, Call, Definition, action, fields_of
from memoryd_protocol import methods
from memoryd_protocol.curation import ApplyReview, Review, ReviewMemories
from memoryd_protocol.errors import MemorydError, invalid

_RUNNING = Phrase(
    "The review is under way. Call review again with run={run} for its verdicts.",
    "整理仍在进行。请带上 run={run} 再次调用 review 获取结果。",
)
_NOTHING = Phrase("There is nothing to review.", "没有可整理的记忆。")
_REVIEWED = Phrase(
    "Nothing has changed yet. Apply with run={run} carries out these verdicts:",
    "尚未做任何改动。带上 run={run} 调用 apply 即按以下建议归类：",
)
_APPLIED = Phrase("Applied as run {run}, which can be undone:", "已归类（运行 {run}，可撤销）：")


async def _curate(call: Call, arguments: Arguments) -> str:
    match arguments.pop("action", "review"):
        case "review":
            arguments.pop("raise_priority", None)
            return report(call, await start_review(call, arguments))
        case "apply":
            return await apply(call, arguments)
    raise invalid("action", "must be review or apply")


async def apply(call: Call, arguments: Arguments) -> str:
    applied = await call.method(methods.CURATE_APPLY, arguments)
    lines = [
        item(f"{entries.short(each.id)}, {each.action}", each.reason or "") for each in applied.decisions
    ]
    return "\n".join([call.say(_APPLIED, run=applied.run), wrap("memory-data", "\n".join(lines))])


async def start_review(call: Call, arguments: Arguments) -> Review:
    return await call.method(methods.CURATE_REVIEW, arguments | {"wait": WAIT_SECONDS})


def report(call: Call, review: Review) -> str:
    if review.state == "running":
        return call.say(_RUNNING, run=review.run)
    if review.state != "done":
        raise MemorydError("unavailable", review.reason or "the review was interrupted")
    if not review.verdicts:
        return call.say(_NOTHING)
    lines = [
        item(
            ", ".join(filter(None, (entries.short(each.id), each.verdict, each.group))),
            f"{each.excerpt} ({each.reason})",
        )
        for each in review.verdicts
    ]
    return "\n".join([call.say(_REVIEWED, run=review.run), wrap("memory-data", "\n".join(lines))])


CURATE = Definition(
    "memory_curate",
    Phrase(
        "Sort memories into reusable and one-off, at the cost of a model call. review only proposes; "
        "apply carries out that review's run.",
        "用一次模型调用把记忆分为可复用与单次性。review 只给建议；apply 按该次 run 的建议归类。",
    ),
    _curate,
    action("review", "apply")
    | fields_of(ReviewMemories, "group", "ids", "limit", "run")
    | fields_of(ApplyReview, "raise_priority"),
    effect="alters",
    needs_model=True,
)
