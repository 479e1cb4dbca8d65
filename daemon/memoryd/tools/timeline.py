"""memory_browse and memory_summarize."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import recall
from memoryd.tools.definition import WAIT_SECONDS, Arguments, Call, Definition, fields_of
from memoryd_protocol import methods
from memoryd_protocol.timeline import Browse, Summarised, SummariseSession

EMPTY = Phrase("Nothing here.", "这里没有内容。")
_PAGE = Phrase(
    "{first}-{last} of {total}; offset pages on.", "第 {first}-{last} 条，共 {total} 条；用 offset 翻页。"
)
_SAVED = Phrase("Saved as episode {ids}.", "已保存为情景摘要 {ids}。")
_OUTCOMES = {
    "done": Phrase("No finished turn has anything new to summarise.", "已结束的回合里没有新内容可总结。"),
    "running": Phrase("The summary is being written in the background.", "总结正在后台生成。"),
}
_NOT_WRITTEN = Phrase(
    "No summary was written yet: {reason}. You can pass {text}.",
    "总结尚未写成：{reason}。可直接传入 {text}。",
)


async def _browse(call: Call, arguments: Arguments) -> str:
    page = await call.method(methods.TIMELINE_BROWSE, arguments)
    lines = [call.say(EMPTY)]
    if page.entries:
        first = arguments.get("offset", 0) + 1
        where = call.say(_PAGE, first=first, last=first + len(page.entries) - 1, total=page.total)
        lines = [where, *recall.listing(call, page.entries)]
    if not arguments:
        lines += await counts(call, {})
    return "\n".join(lines)


async def counts(call: Call, arguments: Arguments) -> list[str]:
    stats = await call.method(methods.STATS_GET, arguments)
    return [
        f"{name}: {', '.join(f'{key} {count}' for key, count in latest)}"
        for name in ("kind", "level", "period", "state")
        if (latest := list(getattr(stats, name).items())[-24:])
    ]


async def _summarize(call: Call, arguments: Arguments) -> str:
    return report(call, await start_summary(call, arguments))


async def start_summary(call: Call, arguments: Arguments) -> Summarised:
    return await call.method(methods.SUMMARY_SESSION, arguments | {"wait": WAIT_SECONDS})


def report(call: Call, result: Summarised, text_argument: str = "text") -> str:
    lines = [call.say(_SAVED, ids=", ".join(episode.id for episode in result.episodes))] * bool(
        result.episodes
    )
    if result.run and not (lines and result.run.state == "done"):
        lines.append(
            call.say(
                _OUTCOMES.get(result.run.state, _NOT_WRITTEN), reason=result.run.reason, text=text_argument
            )
        )
    return " ".join(lines)


BROWSE = Definition(
    "memory_browse",
    Phrase(
        "Page through what happened, by year, month, week and day. With id, list what that summary was made from.",
        "按年、月、周、日浏览发生过的事。给出 id 则列出该摘要的来源。",
    ),
    _browse,
    fields_of(Browse, "id", "level", "period", "tags", "offset"),
    hints={"period": Phrase("Such as 2026-03 or 2026-W10.", "如 2026-03、2026-W10。")},
    unlisted=fields_of(Browse, "kind", "since", "until", "include_archived", "scope", "limit"),
    effect="reads",
)

SUMMARIZE = Definition(
    "memory_summarize",
    Phrase(
        "Save a summary of this conversation: your own text, or else one made of the new turns (full: of all).",
        "保存本次对话的总结：给出 text 则存你写的，否则自动总结新增的回合（full：全部回合）。",
    ),
    _summarize,
    fields_of(SummariseSession, "text", "title", "instructions", "full"),
    effect="adds",
    needs_session=True,
)
