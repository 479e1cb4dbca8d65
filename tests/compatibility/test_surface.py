import pytest

from generators import surface


def test_what_was_released_still_holds_and_what_is_new_is_recorded():
    released, current = surface.released(), surface.facts()
    assert surface.breaks(released, current) == []
    assert current - released == set(), "run `make surface`"


RELEASED = {"Write is object", "Write text is string", "Write text at most 20", "Write text is required"}


@pytest.mark.parametrize(
    ("removed", "added", "compatible"),
    [
        (["Write text is required"], ["Write title is string", "Write title at most 5"], True),
        (["Write text at most 20"], ["Write text at most 30"], True),
        ([], ["Other is object", "Other id is string", "Other id is required"], True),
        (["Write text is string"], [], False),
        (["Write text at most 20"], ["Write text at most 10"], False),
        ([], ["Write text at least 1"], False),
        ([], ["Write title is string", "Write title is required"], False),
    ],
)
def test_a_break_is_told_from_an_addition(removed, added, compatible):
    assert (surface.breaks(RELEASED, RELEASED - {*removed} | {*added}) == []) is compatible
