"""The remarks under a listing: that it is empty, or that it goes on."""

from collections.abc import Callable, Sized

from memoryd_cli.terminal import output


def note_empty(sentence: str, *, everywhere: bool, offset: int | None = None) -> None:
    """`everywhere`: there is no other project to look in."""
    if offset:
        output.note("Nothing is that far down the list. Give a smaller --offset.")
    else:
        output.note(sentence if everywhere else f"{sentence} --all looks in every project.")


def note_more(shown: int, limit: int, offset: int | None, first_from: Callable[[int], Sized]) -> None:
    """For a list that is not counted. `first_from` asks for the one row at an offset."""
    following = (offset or 0) + shown
    if shown == limit and first_from(following):
        output.note(f"There are more: --offset {following} shows the next page.")


def note_total(shown: int, offset: int | None, total: int) -> None:
    if (following := (offset or 0) + shown) < total:
        output.note(f"There are {total:,} in all: --offset {following} shows the next page.")
