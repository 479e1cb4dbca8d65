import math
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.memory.heat import heat
from memoryd.rules.memory.ladder import cools_to
from memoryd_protocol.settings import ForgetSettings
from support.samples import NOW, memory

SETTINGS = ForgetSettings()


def after(days, **fields):
    return heat(memory(**fields), NOW + timedelta(days=days), SETTINGS)


@pytest.mark.parametrize(
    ("kinds", "half_life", "below_a_hundredth"),
    [
        (("env", "preference"), 84.5, 561),
        (("lesson", "knowledge"), 41.6, 277),
        (("decision",), 20.8, 138),
        (("note", "task"), 13.9, 92),
    ],
)
def test_half_lives(kinds, half_life, below_a_hundredth):
    for kind in kinds:
        assert after(half_life - 0.06, kind=kind) > 0.5 > after(half_life + 0.06, kind=kind)
        assert after(below_a_hundredth - 0.5, kind=kind) > 0.01 > after(below_a_hundredth + 0.5, kind=kind)


def test_facts_and_the_user_never_cool():
    assert after(3_650, kind="fact") == after(3_650, about_user=True) == 1


def test_a_lapsed_window_counts_as_no_recalls():
    recalled = {"recalls": 100, "window_start": NOW}
    assert after(29, **recalled) == pytest.approx(after(29) * (1 + math.log(101)))
    assert after(90, **recalled) == after(90) == pytest.approx(0.0112, abs=1e-4)


@given(st.integers(0, 500), st.floats(1, 400), st.sampled_from([0.05, 0.01]))
def test_the_forecast_names_the_moment_at_which_heat_falls_below_a_level(recalls, window, level):
    settings, used = ForgetSettings(window_days=window), memory(recalls=recalls, window_start=NOW)
    moment, minute = cools_to(used, level, settings), timedelta(minutes=1)
    assert heat(used, moment - minute, settings) > level > heat(used, moment + minute, settings)
