"""memory_write."""

from __future__ import annotations

from memoryd.rules.text.containers import item, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Arguments, Call, Definition, fields_of, known
from memoryd_protocol import methods
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import WriteMemory, WriteResult, Written

_FIELDS = fields_of(
    WriteMemory,
    *(
        "text",
        "title",
        "kind",
        "tags",
        "cues",
        "files",
        "key",
        "replaces",
        "about_user",
        "importance",
        "scope",
        "group",
        "pin",
    ),
)
_UNLISTED = fields_of(WriteMemory, "priority", "epistemic", "at", "reason")

_ACTIONS = {
    "created": Phrase("Created memory {id} ({facts}).", "已新建记忆 {id}（{facts}）。"),
    "updated": Phrase(
        "Updated memory {id}, which has that key ({facts}). Its old text is kept in history.",
        "已覆盖同 key 的记忆 {id}（{facts}），旧内容保留在历史中。",
    ),
    "merged": Phrase(
        "Merged into memory {id}, which already says this ({facts}).",
        "已有相同内容，已合并到记忆 {id}（{facts}）。",
    ),
}
_REPLACED = Phrase("It replaces {id}, which is now archived.", "它取代了 {id}，后者已归档。")
_MASKED = Phrase("A secret in it was masked and not stored.", "其中的密钥或密码已被遮蔽，没有保存。")
_HIDDEN = Phrase(
    "It is hidden, so recall and prompts leave it out.", "它处于隐藏状态，不会出现在检索和提示中。"
)
_NO_ROOM = Phrase(
    "The prompt's budget has no room for it; {recall} finds it.",
    "提示的预算容不下它，但 {recall} 可以找到。",
)
_SIMILAR = Phrase(
    "Is one of these similar memories now out of date? If so, call {forget} with its id.",
    "下列相似的记忆是否已经过时？如是，请用其 id 调用 {forget}。",
)


def report(call: Call, written: Written) -> str:
    facts = ", ".join(filter(None, (written.kind, written.scope, written.pin)))
    notes = [call.say(_ACTIONS[written.action], id=written.id, facts=facts)]
    if written.replaced:
        notes.append(call.say(_REPLACED, id=written.replaced))
    notes += [
        call.say(note) for note, holds in ((_MASKED, written.masked), (_HIDDEN, written.hidden)) if holds
    ]
    if isinstance(written, WriteResult) and not written.fits:
        notes.append(call.say(_NO_ROOM))
    lines = [" ".join(notes)]
    if isinstance(written, WriteResult) and written.similar:
        similar = "\n".join(item(other.id, other.text) for other in written.similar)
        lines += [call.say(_SIMILAR), wrap("memory-data", similar)]
    return "\n".join(lines)


async def _write(call: Call, arguments: Arguments) -> str:
    if not (several := arguments.pop("memories", None)):
        return report(call, await call.method(methods.MEMORY_WRITE, arguments))
    if "text" in arguments or not isinstance(several, list):
        raise invalid("memories", "must be a list of objects, given in place of text")
    each = [arguments | known(memory, _FIELDS | _UNLISTED, "memories") for memory in several]
    reply = await call.method(methods.MEMORY_WRITE_MANY, {"memories": each})
    return "\n".join(report(call, written) for written in reply.results)


WRITE = Definition(
    "memory_write",
    Phrase(
        "Save what will still matter in later conversations: a preference, convention, decision and its reason, or "
        "lesson. One self-contained statement each, in the user's language. Not progress, not what a file already "
        "says, never credentials.",
        "保存以后的对话仍用得上的内容：偏好、约定、决定及理由、教训。每条一个独立完整的陈述，用用户的语言。"
        "不要记进度、文件里已有的内容或任何凭证。",
    ),
    _write,
    _FIELDS | {"memories": {"type": "array", "items": {"type": "object"}}},
    hints={
        "cues": Phrase(
            "Other words someone might ask with, in both Chinese and English. Always give some.",
            "别人提问时可能用的其他说法，中英文都要。务必提供。",
        ),
        "files": Phrase(
            "Paths it is about; it is shown when one is opened.", "相关文件的路径；打开时会显示这一条。"
        ),
        "key": Phrase(
            "A later write with the same key overwrites this one.", "之后同 key 的写入会覆盖这一条。"
        ),
        "replaces": Phrase("Id of the memory that this makes obsolete.", "被这一条取代的记忆的 id。"),
        "about_user": Phrase(
            "True only for what holds of the user in every project; not for project conventions or other people.",
            "仅当内容关于用户本人且适用于所有项目时为 true；项目约定或他人的事不算。",
        ),
        "scope": Phrase(
            "Default: project, or global if about_user.", "默认 project；about_user 时为 global。"
        ),
        "pin": Phrase("core or base: show it in every prompt.", "core 或 base：在每次提示中出现。"),
        "memories": Phrase("Several at once, each with the fields above.", "一次写多条，每条的字段同上。"),
    },
    unlisted=_UNLISTED,
    effect="adds",
)
