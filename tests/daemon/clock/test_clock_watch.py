from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.clock_watch import DAY_SECONDS as DAY
from memoryd.rules.clock_watch import begin, heard, observe, unanswered, verdict, without_network


def at(seconds):
    return datetime(2026, 3, 2, tzinfo=UTC) + timedelta(seconds=seconds)


START = begin(at(0), 0)


@given(st.lists(st.tuples(st.integers(0, 10**8), st.integers(-299, 299))))
def test_sleep_and_small_corrections_never_add_up_to_a_jump(steps):
    watch, wall, uptime = START, 0, 0
    for passed, correction in steps:
        wall, uptime = wall + passed + correction, uptime + passed
        watch = observe(watch, at(wall), uptime)
        assert watch.trusted


@pytest.mark.parametrize(
    ("jump", "words"), [(600, "10 minutes ahead"), (-3 * 3_600, "3 hours behind"), (9 * DAY, "9 days ahead")]
)
def test_a_jump_is_doubted_until_it_is_undone(jump, words):
    watch = observe(START, at(jump), 0)
    assert words in verdict(watch).doubt
    assert observe(watch, at(60), 60).trusted


def test_a_second_jump_starts_the_steady_day_again():
    watch = observe(observe(START, at(DAY), 0), at(9 * DAY), DAY / 2)
    assert not observe(watch, at(9.5 * DAY), DAY).trusted
    assert observe(watch, at(10 * DAY), 1.5 * DAY).trusted


def test_a_steady_day_does_not_outweigh_the_network():
    watch = heard(START, at(3_600), 0)
    assert not observe(watch, at(2 * DAY), 2 * DAY).trusted
    assert not observe(without_network(watch), at(2 * DAY), 2 * DAY, asking=True).trusted


def test_the_last_answer_bridges_an_outage_of_a_day():
    watch = heard(START, at(3_600), 0)
    early = verdict(observe(unanswered(watch, 60), at(60), 60))
    assert (early.now, early.source, early.trusted) == (at(3_660), "network", False)
    late = verdict(observe(unanswered(watch, DAY), at(DAY), DAY))
    assert (late.now, late.source, late.trusted) == (at(DAY), "local", True)
