from memoryd.storage.search.ranked import Effort


def test_effort_is_fixed_up_to_100_000_entries_and_then_grows_with_the_root():
    efforts = [Effort().enough_for(size) for size in (0, 100_000, 1_000_000)]
    assert efforts == [(100, 10_000), (100, 10_000), (316, 31_622)]
