"""The index: a menu of groups, so that the model knows what it could ask for."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from memoryd.messages.control import Config
from memoryd.messages.prompting import Listing
from memoryd.rules.text import entries, tool_names
from memoryd.rules.text.containers import escape, one_line, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.rules.text.sameness import canonical
from memoryd_protocol.common import Language
from memoryd_protocol.groups import Group
from memoryd_protocol.memories import Memory

_NAME_CHARS = 60
_DESCRIPTION_CHARS = 80
_TITLE_CHARS = 40

_HEADING = Phrase("Memory groups:", "记忆组：")
_HOW = Phrase(
    "Read one with {recall} (group or id); keep one in this prompt with {apply}.",
    "用 {recall}（group 或 id）查看；用 {apply} 接入本会话。",
)
_MORE = Phrase("{count} more: see {group}.", "另有 {count} 组，见 {group}。")
# For a model that has no tool for applying or listing groups.
_HOW_BY_SEARCH = Phrase("Search them with {recall}.", "用 {recall} 检索其中的内容。")
_MORE_UNLISTED = Phrase("{count} more.", "另有 {count} 组。")
_SUMMARISED = Phrase("auto-summary", "自动总结")
_APPLIED = Phrase("applied", "已应用")
_BOUND = Phrase("bound", "已绑定")


def render(
    listings: Sequence[Listing], shown: Collection[Memory], config: Config, agent: str | None
) -> tuple[str, list[Memory]]:
    """The section, and the memories whose titles it lists. Titles are dropped first, then the last groups."""
    settings, language = config.settings.prompt, config.language
    blocks = [[_group_line(listing.group, language)] for listing in listings[: settings.index_groups]]
    how = _HOW if tool_names.can_apply(config, agent) else _HOW_BY_SEARCH
    rest = _MORE if tool_names.in_force(config).group else _MORE_UNLISTED

    def text() -> str:
        more = (
            [tool_names.say(rest, config, count=len(listings) - len(blocks))]
            if len(blocks) < len(listings)
            else []
        )
        body = "\n".join(line for block in blocks for line in block)
        return "\n".join([_HEADING(language), wrap("memory-data", body), *more, tool_names.say(how, config)])

    while blocks and len(text()) > settings.index_chars:
        blocks.pop()
    if not blocks:
        return "", []
    room = settings.index_chars - len(text())
    said = {canonical(memory.text) for memory in shown}
    unseen = [[each for each in listing.top if canonical(each.text) not in said] for listing in listings]
    titled = []
    # Every group gets its best title before any gets its second.
    for rank in range(settings.index_titles):
        for block, memory in (
            (block, top[rank]) for block, top in zip(blocks, unseen, strict=False) if rank < len(top)
        ):
            line = _title_line(memory)
            if len(line) < room and canonical(memory.text) not in said:
                room -= len(line) + 1
                block.append(line)
                said.add(canonical(memory.text))
                titled.append(memory)
    return text(), titled


def _title_line(memory: Memory) -> str:
    facts = ", ".join([entries.short(memory.id), *_priority(memory.priority)])
    return escape(f"  · [{facts}] {one_line(memory.title or memory.text, _TITLE_CHARS)}")


def _priority(priority: int) -> list[str]:
    return [f"P{priority}"] if priority else []


def _group_line(group: Group, language: Language) -> str:
    facts = [str(group.count), *_priority(group.priority), *filter(None, [group.scope])]
    marks = (_SUMMARISED, group.auto_summary), (_APPLIED, group.applied), (_BOUND, group.bound)
    facts += [mark(language) for mark, holds in marks if holds]
    about = " ".join(
        [one_line(group.description, _DESCRIPTION_CHARS), *(f"#{tag}" for tag in group.tags[:5])]
    )
    return escape(
        f"- {one_line(group.name, _NAME_CHARS)} ({', '.join(facts)}) {' '.join(about.split())}".rstrip()
    )
