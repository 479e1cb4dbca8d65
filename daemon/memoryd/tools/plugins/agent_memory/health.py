"""memory_check, memory_health and memory_version."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import drafts, timeline
from memoryd.tools.definition import Arguments, Call, Definition
from memoryd_protocol import __version__

_WELL = Phrase("Memory is working.", "记忆服务运行正常。")
_OFF = Phrase("It is switched off: nothing is injected or captured.", "它已关闭：不注入，也不捕获。")


async def _health(call: Call, _: Arguments) -> str:
    # Counting proves that the store answers. The gateway cannot ask itself for `status`.
    counts = await timeline.counts(call, {})
    return "\n".join([call.say(_WELL), *[call.say(_OFF)] * (not call.config.settings.enabled), *counts])


async def _version(_: Call, __: Arguments) -> str:
    return f"memoryd {__version__}"


CHECK = Definition(
    "memory_check",
    Phrase(
        "List drafts: quotes from past turns that may be worth keeping. Save what lasts with remember, "
        "and drop each draft with forget.",
        "列出草稿，即过往对话中可能值得保留的原话。用 remember 保存值得保留的，再用 forget 丢弃草稿。",
    ),
    drafts.DRAFTS.run,
    {},
    effect="reads",
)
HEALTH = Definition(
    "memory_health",
    Phrase("Check that memory is working.", "检查记忆服务是否正常。"),
    _health,
    {},
    effect="reads",
)
VERSION = Definition(
    "memory_version",
    Phrase("The memory service's version.", "记忆服务的版本。"),
    _version,
    {},
    effect="reads",
)
