"""Failures, in words that tell a person what to do. Standard library only."""

from collections.abc import Sequence

from memoryd_protocol.errors import MemorydError

# Fields of the wire whose flag has another name.
_FLAGS = {
    "tags": "--tag",
    "cues": "--cue",
    "files": "--file",
    "add_tags": "--add-tag",
    "remove_tags": "--remove-tag",
    "groups": "--group",
}
_ID_FIELDS = ("id", "ids", "replaces", "keep", "drop")


class CommandError(Exception):
    """Its message is all that the person sees, so it says what to do."""


def explain_refusal(error: MemorydError, arguments: Sequence[str]) -> str:
    """The daemon's message, in terms of the command line that led to it."""
    at_fault = (error.field or "").partition("[")[0]
    if error.type == "not_found" and at_fault in ("group", "groups"):
        return f"{error}; see `memoryd group --all`"
    if error.type == "not_found" and at_fault == "run":
        return f"{error}; see `memoryd runs`"
    if error.type == "invalid_params" and at_fault == "run":
        return "Give a run's id, or at least its first four characters; see `memoryd runs`."
    if error.type == "not_found" and at_fault == "version":
        return f"{error}; `memoryd history ID` lists the versions"
    if (
        at_fault == "id"
        and arguments[0] == "erase"
        and any(each.startswith("--session") for each in arguments)
    ):
        return f"{error}; `memoryd sessions --all` gives whole ids"
    # For a deleted memory, the daemon has already said what to do.
    if error.type == "not_found" and at_fault in _ID_FIELDS and "`memoryd " not in error.message:
        of_draft = arguments[0] == "drafts" and error.field == "id"
        if of_draft:
            return f"{error}; see `memoryd drafts --all`"
        return f"{error}; see `memoryd list --all --include-archived`"
    if error.type == "invalid_params" and arguments[0] == "conflicts" and at_fault in _ID_FIELDS:
        return "Give the ids of two different memories, or at least the first four characters of each."
    # A fault in `ids` as a whole is about their number, not about one id.
    if error.type == "invalid_params" and at_fault in _ID_FIELDS and error.field != "ids":
        return "Give an id, or at least its first four characters."
    field, _, problem = error.message.partition(": ")
    flag = _FLAGS.get(at_fault, "--" + at_fault.replace("_", "-"))
    if field == error.field and any(argument.partition("=")[0] == flag for argument in arguments):
        return f"{flag}: {problem}"
    return error.message
