"""What the daemon learns from an import, so that a new user sees it at once."""

import time
from typing import NamedTuple

from memoryd_cli.connection import call
from memoryd_cli.terminal import progress
from memoryd_protocol import methods
from memoryd_protocol.drafts import Draft

_PAGE = 1_000
_PATIENCE_SECONDS, _LOOK_SECONDS = 30.0, 0.1
_RULES = ("remember", "rule")


class News(NamedTuple):
    # The user's rules first, then the most often said and the latest.
    drafts: list[Draft]
    unread: int


def known() -> set[str]:
    return {draft.id for draft in _pending()}


def since(known: set[str]) -> News:
    unread = _wait()
    new = [draft for draft in _pending() if draft.id not in known and not draft.outdated_by]
    new.sort(key=lambda each: (each.signal in _RULES, each.role == "user", each.count, each.at), reverse=True)
    return News(new, unread)


def _wait() -> int:
    """Returns how many turns are still unread."""
    deadline, most = time.monotonic() + _PATIENCE_SECONDS, 0
    with progress.bar("Learning") as show_progress:
        while (unread := call(methods.DRAFT_LIST, limit=1).unread) and time.monotonic() < deadline:
            most = max(most, unread)
            show_progress(most - unread, most)
            time.sleep(_LOOK_SECONDS)
    return unread


def _pending() -> list[Draft]:
    found: list[Draft] = []
    while page := call(methods.DRAFT_LIST, scope="all", limit=_PAGE, offset=len(found)).drafts:
        found += page
    return found
