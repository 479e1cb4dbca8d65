"""How the hosts differ."""


class Host:
    def __init__(self, events: tuple[str, ...], limit_name: str, limit: int) -> None:
        self.events = events
        # Past this, the host puts the context in a file and shows the model only a preview.
        self.limit = {limit_name: limit}

    def fits(self, text: str) -> bool:
        sizes = {"max_chars": len(text.encode("utf-16-le")) // 2, "max_bytes": len(text.encode())}
        return all(sizes[name] <= most for name, most in self.limit.items())


_SHARED = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
HOSTS = {
    "claude-code": Host((*_SHARED, "PostCompact"), "max_chars", 10_000),
    # Its limit is 2,500 tokens, which it takes to be four bytes each. Its PostCompact carries no summary.
    "codex": Host(_SHARED, "max_bytes", 10_000),
}
