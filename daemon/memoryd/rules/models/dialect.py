"""The request to an endpoint, and what its replies have taught about how one model wants to be asked."""

from __future__ import annotations

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memoryd.messages.models import Ask
from memoryd.rules.models import cost

# Reasoning is paid from the output limit. With the default limits, the sum stays under the common 8,192.
THINKING_TOKENS = 4_096
# Ollama loads the model again for each new size of window.
_WINDOW_STEP = 8_192
# llama.cpp and vLLM read the first, DeepSeek the second. Most others read `reasoning_effort`.
_THINKING_OFF = {"chat_template_kwargs": {"enable_thinking": False}, "thinking": {"type": "disabled"}}
# The last is what OpenAI's reasoning models want in place of `max_tokens`.
_NEGOTIABLE = (*_THINKING_OFF, "response_format", "max_completion_tokens")
_ABOUT_REASONING = re.compile(r"reasoning|thinking|思考|推理", re.IGNORECASE)


class Dialect(NamedTuple):
    # The fields that a refusal has named.
    objections: frozenset[str] = frozenset()
    effort: str | None = "none"
    thinks: bool = False
    # Set once Ollama has cut an input. Only its own API takes a window.
    window: int = 0

    def output_limit(self, ask: Ask) -> int:
        return ask.max_tokens + (THINKING_TOKENS if self.thinks else 0)

    def after_refusal(self, body: str) -> Dialect | None:
        """What to try next, if the refusal is about a field that can be done without."""
        left = [name for name in _NEGOTIABLE if name not in self.objections]
        named = [name for name in left if name in body]
        if not named and _ABOUT_REASONING.search(body):
            if self.effort:
                return self._replace(effort="low" if self.effort == "none" else None)
            named = [name for name in left if name in _THINKING_OFF]
        return self._replace(objections=self.objections | {named[0]}) if named else None

    def with_room_for(self, ask: Ask) -> Dialect:
        needed = cost.input_tokens_at_most(ask.system, ask.prompt) + self.output_limit(ask)
        return self._replace(window=max(self.window, -(-needed // _WINDOW_STEP) * _WINDOW_STEP))

    def url(self, base_url: str) -> str:
        address, mark, query = base_url.partition("?")
        root = address.rstrip("/").removesuffix("/chat/completions")
        path = f"{root.removesuffix('/v1')}/api/chat" if self.window else f"{root}/chat/completions"
        return path + mark + query

    def request(self, model: str, ask: Ask) -> dict[str, Any]:
        messages = [{"role": "system", "content": ask.system}, {"role": "user", "content": ask.prompt}]
        request: dict[str, Any] = {"model": model, "messages": messages}
        if self.window:
            options = {"num_ctx": self.with_room_for(ask).window, "num_predict": self.output_limit(ask)}
            request |= {"stream": False, "think": False, "options": options}
            return request | ({"format": "json"} if ask.wants_json else {})
        limit = "max_completion_tokens" if "max_completion_tokens" in self.objections else "max_tokens"
        optional: dict[str, Any] = {
            **_THINKING_OFF,
            "reasoning_effort": self.effort,
            "response_format": {"type": "json_object"} if ask.wants_json else None,
        }
        request[limit] = self.output_limit(ask)
        return request | {
            name: each for name, each in optional.items() if each and name not in self.objections
        }


def key_header(base_url: str, key: str) -> dict[str, str]:
    """Azure takes a key in a header of its own, and only an Entra token, which is a JWT, as a bearer."""
    if not key:
        return {}
    is_azure = urlsplit(base_url).query.startswith("api-version=")
    return {"api-key": key} if is_azure and not key.startswith("eyJ") else {"Authorization": f"Bearer {key}"}
