from support.reference import pages


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run `make docs`"
