"""Failures, in words that tell a person what to do. Standard library only."""

from memoryd_protocol.errors import MemorydError

# Fields of the wire whose flag has another name, and those that are given as arguments.
_TYPED_AS = {"tags": "--tag", "cues": "--cue", "sources": "--source"}
_ARGUMENTS = {"id", "text", "query", "name", "to", "cwd", "params"}


class CommandError(Exception):
    """Its message is all that the person sees, so it says what to do."""


def explain_refusal(error: MemorydError) -> str:
    """The daemon's message, with a field named as it is typed here."""
    field, separator, problem = error.message.partition(": ")
    name = field.partition("[")[0]
    if separator and field == error.field and name.isidentifier() and name not in _ARGUMENTS:
        return f"{_TYPED_AS.get(name, '--' + name.replace('_', '-'))}: {problem}"
    return error.message
