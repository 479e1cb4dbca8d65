"""Failures, in words that tell a person what to do. Standard library only."""

from collections.abc import Sequence

from memoryd_protocol.errors import MemorydError

# Fields of the wire whose flag has another name.
_FLAGS = {"tags": "--tag", "cues": "--cue"}


class CommandError(Exception):
    """Its message is all that the person sees, so it says what to do."""


def explain_refusal(error: MemorydError, arguments: Sequence[str]) -> str:
    """The daemon's message, in terms of the command line that led to it."""
    if error.type == "not_found" and error.field in ("id", "replaces"):
        of_draft = arguments[0] == "drafts" and error.field == "id"
        listing = "drafts --all" if of_draft else "list --all --include-archived"
        return f"{error}; see `memoryd {listing}`"
    if error.type == "invalid_params" and error.field in ("id", "replaces"):
        return "Give an id, or at least its first four characters."
    field, _, problem = error.message.partition(": ")
    name = field.partition("[")[0]
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if field == error.field and any(argument.partition("=")[0] == flag for argument in arguments):
        return f"{flag}: {problem}"
    return error.message
