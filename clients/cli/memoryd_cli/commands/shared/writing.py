"""What the subcommands that change memories share."""

from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods
from memoryd_protocol.memories import Memory, Origin, WriteResult

_HEADLINES = {
    "created": "Created {id} ({traits}).",
    "updated": "Updated {id} ({traits}). It has this key; its old text stays in the history.",
    "merged": "Merged into {id} ({traits}), which already says this.",
}
_EXCERPT_CHARS = 100


def find_all(ids: list[str]) -> list[Memory]:
    """Every id is looked up before anything changes, so that a slip in one changes none."""
    return list({memory.id: memory for memory in (call(methods.MEMORY_GET, id=id) for id in ids)}.values())


def excerpt(text: str) -> str:
    line = output.one_line(text)
    return line if len(line) <= _EXCERPT_CHARS else line[:_EXCERPT_CHARS] + "…"


def author(origin: Origin) -> str:
    parts = (
        origin.by,
        origin.agent and f"in {origin.agent}",
        origin.session and f"(session {origin.session})",
    )
    return " ".join(part for part in parts if part)


def describe_write(written: WriteResult) -> str:
    id = output.short(written.id)
    traits = [
        written.kind,
        written.scope,
        written.pin and f"pinned {written.pin}",
        written.hidden and "hidden",
    ]
    lines = [_HEADLINES[written.action].format(id=id, traits=", ".join(each for each in traits if each))]
    if written.replaced:
        lines.append(f"It replaces {output.short(written.replaced)}, which is now archived.")
    if written.masked:
        lines.append(f"A secret in it was masked. `memoryd show {id}` shows what was stored.")
    if not written.fits:
        lines.append(
            "It does not fit the prompt, though recall finds it. "
            "Shorten it, or raise the prompt.* budgets in `memoryd config`."
        )
    if written.similar:
        lines.append("Similar memories (`memoryd forget ID` if one is now out of date):")
        lines += [f"  {output.short(other.id)}  {excerpt(other.text)}" for other in written.similar]
    return "\n".join(lines)
