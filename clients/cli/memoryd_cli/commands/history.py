from memoryd_cli.commands.shared import options, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.memories import Memory, Revision

# Not the counters and times, which move with every change or use.
_COMPARED = (
    *(
        "state",
        "title",
        "kind",
        "tags",
        "cues",
        "files",
        "level",
        "bucket",
        "key",
        "scope",
        "group",
        "about_user",
    ),
    *("importance", "priority", "pin", "epistemic", "hidden", "confirmed"),
)


def history(id: options.Id, as_json: options.Json = False) -> None:
    """Show every version of a memory: who changed what, and why."""
    found = call(methods.MEMORY_HISTORY, id=id)
    if as_json:
        output.say_json(found)
    elif found.revisions:
        rows = [_row(revision, first=not index) for index, revision in enumerate(found.revisions)]
        tables.table(["version", "time", "action", "by", "run", "change (why)"], rows)
    else:
        output.note("No change to it is on record any more; see `memoryd config get forget.history_days`.")


def _row(revision: Revision, first: bool) -> list[str]:
    before, after = revision.before, revision.after
    change = _difference(before, after) if before and after else (after.text if after else "")
    if first and before:
        # Older revisions have expired, so no other row shows this version.
        change += f"{'; ' if change else ''}version {before.version} said: {before.text}"
    why = f" ({revision.origin.reason})" if revision.origin.reason else ""
    return [
        str(after.version) if after else "-",
        output.minute(revision.at),
        revision.action,
        writing.author(revision.origin),
        output.short(revision.run or "-"),
        change + why,
    ]


def _difference(before: Memory, after: Memory) -> str:
    changes = [f"text: {after.text}"] if after.text != before.text else []
    for name in _COMPARED:
        old, new = getattr(before, name), getattr(after, name)
        if old != new:
            changes.append(f"{name.replace('_', ' ')}: {_spell(old)} -> {_spell(new)}")
    if after.at != before.at:
        changes.append(f"happened: {output.minute(before.at)} -> {output.minute(after.at)}")
    if after.project != before.project and after.scope == before.scope:
        changes.append("moved to another project")
    if after.superseded_by and after.superseded_by != before.superseded_by:
        changes.append(f"replaced by {output.short(after.superseded_by)}")
    return "; ".join(changes)


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(value)
    return "none" if value in (None, "") else str(value)
