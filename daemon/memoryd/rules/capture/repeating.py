"""Saying a thing again in a later conversation is a strong sign that it is a rule."""

from __future__ import annotations

from collections.abc import Sequence

from memoryd.rules.capture import claims
from memoryd.rules.text import sameness
from memoryd.rules.text.patterns import has
from memoryd_protocol.drafts import Draft

_ALIKE = 0.66


def says_the_same(one: str, other: str) -> bool:
    first, second = claims.of(one), claims.of(other)
    # One other name, number or "not" makes it another statement.
    agree = first.names == second.names and (first.affirmed == first.terms) == (
        second.affirmed == second.terms
    )
    numbers = [{term for term in each.terms if not term.isalpha()} for each in (first, second)]
    differences = first.terms - second.terms, second.terms - first.terms
    swaps_a_word = (
        all(0 < sameness.words(each) <= 1 for each in differences) and first.affirmed == first.terms
    )
    return (
        agree
        and numbers[0] == numbers[1]
        and not swaps_a_word
        and sameness.likeness(first.terms, second.terms) >= _ALIKE
    )


def strengthened(draft: Draft, here: Sequence[Draft], elsewhere: Sequence[Draft]) -> dict[str, object]:
    """The fields that change, given the user's other drafts in its project and their rules in others."""
    earlier = [
        each
        for each in here
        if each.role == "user"
        and each.session != draft.session
        and each.at < draft.at
        and says_the_same(each.text, draft.text)
    ]
    count = max([draft.count, *(each.count + 1 for each in earlier)])
    changes: dict[str, object] = {"count": count}
    if count > 1 and draft.signal in ("emphasis", "correction"):
        changes["signal"] = "rule"
    # A file or "this repository" ties it to its project.
    is_local = draft.files or has("only_here", draft.text)
    if not is_local and any(says_the_same(each.text, draft.text) for each in elsewhere):
        changes["about_user"] = True
    return changes
