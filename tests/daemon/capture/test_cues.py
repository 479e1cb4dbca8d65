import pytest

from memoryd import cues
from memoryd.rules.text.patterns import has


@pytest.mark.parametrize("name", cues.tables())
def test_each_cue_finds_its_examples_and_no_counterexample(name):
    cue = cues.tables()[name]
    assert cue["about"]
    assert cue["yes"]
    assert [text for text in cue["yes"] if not has(name, text)] == []
    assert [text for text in cue.get("no", ()) if has(name, text)] == []
