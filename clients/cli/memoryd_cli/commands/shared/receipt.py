"""A prompt's receipt, laid out for a person."""

from memoryd_cli.terminal import output, tables
from memoryd_protocol.knowledge import Applied
from memoryd_protocol.receipts import BudgetUse, Line, Receipt

_LINES_PER_MEMORY = 3


def show(receipt: Receipt) -> None:
    sizes = [f"{section.name} {len(section.text)}" for section in receipt.sections if section.text]
    total = sum(len(section.text) for section in receipt.sections)
    tables.details(
        {
            "sections": f"{total} characters: {', '.join(sizes)}" if sizes else "none",
            **({"context": f"{len(receipt.context)} characters"} if receipt.context else {}),
            "applied": _applied(receipt.applied),
        }
    )
    if receipt.budgets:
        output.say()
        tables.table(["budget", "characters", "entries", ""], [_budget(each) for each in receipt.budgets])
    _show_lines("In the prompt", [line for line in receipt.lines if line.included])
    _show_lines("Left out", [line for line in receipt.lines if not line.included])
    if receipt.notes:
        output.say("\nNotes:\n" + "\n".join(f"- {output.one_line(note)}" for note in receipt.notes))


def _applied(applied: Applied) -> str:
    names = ", ".join([*applied.groups, *map(output.short, applied.ids)]) or "nothing"
    return f"{names} (the default)" if applied.state == "default" else names


def _budget(use: BudgetUse) -> list[str]:
    entries = str(use.entries or "-") if use.max_entries is None else f"{use.entries}/{use.max_entries}"
    return [use.name, f"{use.chars}/{use.max_chars}", entries, "more exists" if use.more else ""]


def _show_lines(heading: str, lines: list[Line]) -> None:
    """Many memories share a reason, so each sentence is given once, under the table."""
    if not lines:
        output.say(f"\n{heading}: no memories.")
        return
    output.say(f"\n{heading}:")
    rows = [[output.short(line.id), line.place, _why(line), line.excerpt] for line in lines]
    tables.table(["id", "place", "why", "text"], rows, _LINES_PER_MEMORY)
    for why, explanation in dict.fromkeys((_why(line), line.explanation) for line in lines):
        if explanation:
            output.say(f"  {why}: {output.one_line(explanation)}")


def _why(line: Line) -> str:
    return line.why.replace("_", " ")
