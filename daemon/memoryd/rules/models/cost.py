"""What a call to a model may cost."""

MAX_PROMPT_CHARS = 100_000
_TEMPLATE_TOKENS = 64
_FASTEST_TOKENS_A_SECOND = 250
_LONGEST_REPLY_TOKENS = 128_000


def input_tokens_at_most(system: str, prompt: str) -> int:
    """About twice what English takes, and more than Chinese or code does."""
    return len((system + prompt).encode()) // 2 + _TEMPLATE_TOKENS


def output_tokens_within(seconds: float) -> int:
    """Of a program that takes no output limit, so that only its deadline ends a reply."""
    return min(round(seconds * _FASTEST_TOKENS_A_SECOND), _LONGEST_REPLY_TOKENS)
