import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd_protocol.local import light_json

_TEXT = st.text(st.characters(exclude_categories=()))
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner),
    max_leaves=8,
)


@given(_VALUES)
def test_it_reads_and_writes_as_json_does(value):
    assert light_json.dumps(value) == json.dumps(value, separators=(",", ":")).encode()
    saved = f"\ufeff{json.dumps(value, indent=2)}\r\n".encode()
    assert light_json.loads(saved) == json.loads(saved)


@pytest.mark.parametrize("content", [b"", b"{", b'{"a": 1} x', b"[1,]", b'"\n"', b"nul"])
def test_what_is_not_json_is_refused_with_its_place(content):
    with pytest.raises(ValueError, match="line 1 column"):
        light_json.loads(content)
