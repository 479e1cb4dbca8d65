"""What a call to a model may cost."""

MAX_PROMPT_CHARS = 100_000
_TEMPLATE_TOKENS = 64


def input_tokens_at_most(system: str, prompt: str) -> int:
    """About twice what English takes, and more than Chinese or code does."""
    return len((system + prompt).encode()) // 2 + _TEMPLATE_TOKENS
