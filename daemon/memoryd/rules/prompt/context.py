"""The text appended at a step: whatever the session has not been told, once each."""

from __future__ import annotations

from memoryd.messages.control import Config
from memoryd.messages.prompting import Marks, News
from memoryd.rules.prompt import date_section, selection, standing
from memoryd.rules.text import entries, times, tool_names
from memoryd.rules.text.containers import item, one_line, shorten, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.clock import Clock
from memoryd_protocol.drafts import Draft
from memoryd_protocol.memories import Memory
from memoryd_protocol.receipts import Why

_LONGEST_CORRECTION = 1_200
_DRAFT_PREVIEW_CHARS = 160
_SHORTEST_HIT_CHARS = 40

_CHECKPOINT = Phrase(
    "The conversation was compacted, and its checkpoint is saved as episode [{id}]. If it holds a lasting "
    "preference, decision or lesson, save that with {write}. Otherwise nothing needs doing.",
    "对话已被压缩，检查点已保存为情景摘要 [{id}]。其中若有长期有效的偏好、决定或教训，请用 {write} 保存；"
    "否则无需任何操作。",
)
_RETRACTED = Phrase("No longer true or wanted; disregard: {ids}", "以下条目已不再成立，请勿再依据：{ids}")
_REPLACED = Phrase("{old} (replaced by {new})", "{old}（已被 {new} 取代）")
_CORRECTED = Phrase("Corrected memories; these words replace the earlier ones:", "已更正的记忆，以此为准：")
_ADDED = Phrase("New memories (already saved):", "新的记忆（已保存）：")
_MORE_ADDED = Phrase("More was saved than fits here; use {recall}.", "还有新记忆未列出，可用 {recall} 查找。")
_RELEVANT = Phrase("Memories that may bear on this message:", "可能与这条消息有关的记忆：")
_INSTRUCTIONS = Phrase(
    "The user asked for these to be remembered, oldest first. They hold, but are only drafts: "
    "save each with {promote} (promote), or discard it if it was for one occasion.",
    "用户曾要求记住以下内容（由旧到新）。它们依然有效，但还只是草稿："
    "请用 {promote} 的 promote 保存，若只是一时之需则 discard。",
)
_DRAFTS = Phrase(
    "Pending drafts: {count}. When there is a pause, promote or discard them with {promote}. The newest:",
    "有 {count} 条待处理的草稿。空闲时请用 {promote} 保存（promote）或丢弃（discard）。最新的：",
)
# For a set of tools that lists drafts and cannot promote one.
_INSTRUCTIONS_TO_WRITE = Phrase(
    "The user asked for these to be remembered, oldest first. They hold, but are only drafts: "
    "save each with {write} unless it was for one occasion, then drop the draft with {forget}.",
    "用户曾要求记住以下内容（由旧到新）。它们依然有效，但还只是草稿："
    "若非一时之需，请用 {write} 保存，然后用 {forget} 丢弃草稿。",
)
_DRAFTS_TO_WRITE = Phrase(
    "Pending drafts: {count}. When there is a pause, save what lasts with {write}, "
    "and drop each draft with {forget}. The newest:",
    "有 {count} 条待处理的草稿。空闲时请用 {write} 保存值得保留的，再用 {forget} 丢弃草稿。最新的：",
)
# For a set with no tool for drafts, which leaves them to the user.
_INSTRUCTIONS_TO_FOLLOW = Phrase(
    "The user asked for these to be remembered, oldest first. They hold:",
    "用户曾要求记住以下内容（由旧到新），它们依然有效：",
)
_MORE_INSTRUCTIONS = Phrase(
    "{count} more instructions exist; {recall} finds them by their subject.",
    "另有 {count} 条要求未列出，可用 {recall} 按主题查找。",
)


class _Report:
    def __init__(self, news: News, config: Config) -> None:
        self.news = news
        self.config = config
        self.lines: list[str] = []
        self.marks: Marks = {}

    def say(self, phrase: Phrase, **values: object) -> None:
        self.lines.append(tool_names.say(phrase, self.config, **values))

    def quote(self, heading: Phrase, items: list[str], **values: object) -> None:
        if items:
            self.say(heading, **values)
            self.lines.append(wrap("memory-data", "\n".join(items)))

    def mark_of(self, item: str) -> str | None:
        return self.marks.get(item, self.news.shown.get(item))

    def is_new(self, memory: Memory) -> bool:
        return self.mark_of(f"memory:{memory.id}") != entries.mark(memory)

    def show(self, memories: list[Memory], why: Why) -> None:
        for memory in memories:
            self.marks |= {f"memory:{memory.id}": entries.mark(memory), f"why:{memory.id}": why}


def render(news: News, config: Config, clock: Clock | None) -> tuple[str, Marks]:
    """The text, often empty, and the marks to record if it is delivered."""
    report = _Report(news, config)
    if clock and news.shown.get("date", today := date_section.mark(clock, config)) != today:
        report.lines.append(date_section.render(clock, config))
        report.marks["date"] = today
    if news.checkpoint:
        report.say(_CHECKPOINT, id=entries.short(news.checkpoint))
        report.marks[f"checkpoint:{news.checkpoint}"] = "shown"
    _retractions(report)
    _corrections(report)
    _additions(report)
    _relevant(report)
    _drafts(report)
    return wrap("memory-context", "\n".join(report.lines)) if report.lines else "", report.marks


def _is_retracted(memory: Memory) -> bool:
    """One that only went cold is still true."""
    return memory.hidden or memory.archive_reason in ("forgotten", "superseded")


def _retractions(report: _Report) -> None:
    """By id alone: the text may be just what someone wanted hidden."""
    labels = {id: f"[{entries.short(id)}]" for id in report.news.gone}
    for memory in filter(_is_retracted, report.news.changed):
        label = f"[{entries.short(memory.id)}]"
        if memory.superseded_by:
            label = _REPLACED(
                report.config.language, old=label, new=f"[{entries.short(memory.superseded_by)}]"
            )
        labels[memory.id] = label
    if labels:
        report.say(_RETRACTED, ids=", ".join(labels.values()))
        report.marks |= {item: "" for item in report.news.shown if item.partition(":")[2] in labels}


def _corrections(report: _Report) -> None:
    """Outside the budget, because leaving one out would leave the model with something false."""

    def differs(memory: Memory) -> bool:
        told = report.mark_of(f"memory:{memory.id}") or report.mark_of(f"title:{memory.id}")
        # A summary that only grew was not wrong.
        grew = memory.kind == "episode" and memory.origin.by == "summary" and not memory.confirmed
        return not _is_retracted(memory) and not grew and told != entries.mark(memory)

    corrected = list(filter(differs, report.news.changed))
    items = [
        item(entries.short(each.id), shorten(entries.words(each), _LONGEST_CORRECTION)) for each in corrected
    ]
    report.quote(_CORRECTED, items)
    report.show(corrected, "corrected")


def _additions(report: _Report) -> None:
    news, config, grounds = report.news, report.config, report.news.grounds
    added = [
        each for each in news.added.memories if selection.claim(each, grounds, config) and report.is_new(each)
    ]
    # If there is not room for all, what is pinned comes first.
    added.sort(key=lambda memory: selection.claim(memory, grounds, config) == "applied")
    choice = selection.Choice("context", config.settings.prompt.change_chars, more=news.added.more)
    selection.Selector(grounds.file.inject).fill(choice, ((memory, "added") for memory in added))
    report.quote(_ADDED, [entries.entry(memory) for memory in reversed(choice.chosen)])
    report.show(choice.chosen, "added")
    if choice.more and choice.chosen and not news.added.more:
        # The rest follows at the next step. A bulk load is only mentioned.
        return
    if choice.more:
        report.say(_MORE_ADDED)
    if news.added.memories or news.changed or "revision" not in news.shown:
        report.marks["revision"] = str(grounds.revision)
    if grounds.project != news.shown.get("project"):
        report.marks["project"] = grounds.project


def _relevant(report: _Report) -> None:
    settings = report.config.settings.recall
    hits = list(filter(report.is_new, report.news.relevant))[: settings.auto_hits]
    hits = hits[: settings.auto_chars // _SHORTEST_HIT_CHARS]
    room, items = settings.auto_chars, {}
    # The shortest first, so that what they leave over goes to the long ones, which are cut to fit.
    for position, hit in enumerate(sorted(hits, key=lambda memory: len(memory.text))):
        label = f"{entries.short(hit.id)}, {times.local_date(hit.at, report.config.zone)}"
        items[hit.id] = shorten(item(label, entries.words(hit)), room // (len(hits) - position) - 1)
        room -= len(items[hit.id]) + 1
    report.quote(_RELEVANT, [items[hit.id] for hit in hits])
    report.show(hits, "relevant")


def _drafts(report: _Report) -> None:
    news = report.news

    def unseen(drafts: list[Draft]) -> list[Draft]:
        fresh = [draft for draft in reversed(drafts) if not news.shown.get(f"draft:{draft.id}")]
        report.marks |= {f"draft:{draft.id}": "shown" for draft in fresh}
        return fresh

    def quoted(draft: Draft, text: str) -> str:
        return item(f"{entries.short(draft.id)}, {times.local_date(draft.at, report.config.zone)}", text)

    names, instructions = (
        tool_names.in_force(report.config),
        unseen(standing.by_worth(news.instructions)[::-1]),
    )
    quotes = [quoted(draft, draft.text) for draft in instructions]
    heading = _INSTRUCTIONS if names.promote else _INSTRUCTIONS_TO_WRITE
    report.quote(heading if names.list_drafts else _INSTRUCTIONS_TO_FOLLOW, quotes)
    if instructions and (more := sum(not report.mark_of(f"draft:{each.id}") for each in news.instructions)):
        report.say(_MORE_INSTRUCTIONS, count=more)
    if not names.list_drafts:
        return
    others = unseen(news.other_drafts)
    previews = [quoted(draft, one_line(draft.text, _DRAFT_PREVIEW_CHARS)) for draft in others]
    report.quote(_DRAFTS if names.promote else _DRAFTS_TO_WRITE, previews, count=news.pending_drafts)
