"""Reading the body of an endpoint's reply: a completion, or the provider's complaint."""

from __future__ import annotations

import re
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from memoryd.rules.models import failures
from memoryd.rules.models.failures import Tokens

_Count = Annotated[int, Meta(ge=0, le=10**9)]
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
_COMPLAINT_BYTES = 16_384
_TITLE = re.compile(r"<title>([^<]*)", re.IGNORECASE)
# What providers say under a status that means something else. "Quota" alone is also said of a rate limit.
_MEANT = {
    401: re.compile(
        r"API_KEY_INVALID|valid[ _]api[ _]key|api key (?:not valid|expired)|incorrect api key", re.I
    ),
    402: re.compile(
        r"insufficient[ _](?:quota|balance|credits)|credit balance is too low|Arrearage|余额不足|欠费", re.I
    ),
}
# No tokenizer packs ordinary text so tightly.
_MOST_CHARS_A_TOKEN = 8


class _Part(Struct):
    type: str = "text"
    text: str | None = None


class _Message(Struct):
    content: str | list[_Part] | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    thinking: Any = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None
    error: Any = None


class _Details(Struct):
    reasoning_tokens: _Count | None = None


class _Usage(Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None
    completion_tokens_details: _Details | None = None


class _Chat(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    system_fingerprint: Any = None


class _OllamaChat(Struct):
    message: _Message
    done_reason: str | None = None
    prompt_eval_count: _Count | None = None
    eval_count: _Count | None = None


class Completion(NamedTuple):
    text: str
    finish: str | None
    used: Tokens | None
    has_reasoned: bool
    is_ollamas: bool

    def has_lost_input(self, sent_chars: int) -> bool:
        """Ollama tells only by its count: it keeps a window's worth, or half of that and a few tokens."""
        if not (self.is_ollamas and self.used):
            return False
        read = self.used.input
        is_a_window = any(-1 <= read - 2**power <= 4 for power in range(10, 16))
        return is_a_window or read * _MOST_CHARS_A_TOKEN < sent_chars


class Complaint(NamedTuple):
    # The status that it stands for.
    status: int
    sentence: str


def completion(body: bytes, *, is_native: bool) -> Completion | None:
    try:
        if is_native:
            own = msgspec.json.decode(body, type=_OllamaChat)
            counts = _Usage(own.prompt_eval_count, own.eval_count)
            chat = _Chat([_Choice(own.message, own.done_reason)], counts, "fp_ollama")
        else:
            chat = msgspec.json.decode(body, type=_Chat)
    except _UNREADABLE:
        return None
    choice, usage = chat.choices[0], chat.usage or _Usage()
    if choice.error:
        return None
    message = choice.message
    parts = message.content if isinstance(message.content, list) else [_Part(text=message.content)]
    text = "".join(part.text or "" for part in parts if part.type == "text")
    used = failures.usage(usage.prompt_tokens, usage.completion_tokens)
    # Gemini counts its reasoning in the total alone.
    hidden = max((usage.total_tokens or 0) - sum(used), 0) if used else 0
    signs = (
        hidden,
        (usage.completion_tokens_details or _Details()).reasoning_tokens,
        message.reasoning_content or message.reasoning or message.thinking,
        any(part.type == "thinking" for part in parts),
        failures.without_thinking(text) != text.strip(),
    )
    used = Tokens(used.input, used.output + hidden) if used else None
    return Completion(text, choice.finish_reason, used, any(signs), chat.system_fingerprint == "fp_ollama")


def complaint(status: int, body: bytes) -> Complaint | None:
    """None for a success that holds no error. The sentence is not yet fit to be shown."""
    text, is_success = body[:_COMPLAINT_BYTES].decode(errors="replace"), 200 <= status < 300
    try:
        error = _error(msgspec.json.decode(body))
    except _UNREADABLE:
        error = {} if is_success else {"message": "".join(_TITLE.findall(text)[:1]) or text}
    # OpenRouter passes on what the model's own provider said.
    raw = metadata.get("raw") if isinstance(metadata := error.get("metadata"), dict) else None
    said = (error.get("message") or error.get("msg") or error.get("detail"), raw)
    sentence = ": ".join(str(each) for each in said if each)
    if is_success:
        if not sentence:
            return None
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 400
    if status in (400, 403, 429):
        signs = f"{sentence[:_COMPLAINT_BYTES]} {error.get('code')} {error.get('type')}"
        status = next((meant for meant, pattern in _MEANT.items() if pattern.search(signs)), status)
    return Complaint(status, sentence)


def _error(value: Any) -> dict[str, Any]:
    """Gemini wraps it in a list, Ollama gives a bare string, and OpenRouter may put it in the choice."""
    if isinstance(value, list) and value:
        return _error(value[0])
    if not isinstance(value, dict):
        return {"message": value} if isinstance(value, str) else {}
    if inner := value.get("error"):
        return _error(inner) or value
    choice = _error(value.get("choices"))
    return choice if isinstance(choice.get("message"), str) else value
