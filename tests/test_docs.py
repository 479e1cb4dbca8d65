import re

from generators.reference import DOCS, pages


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run `make docs`"


def test_every_link_leads_somewhere_and_the_readmes_lead_to_every_page():
    manual = {*DOCS.rglob("*.md")}
    for page in (readme := DOCS.with_name("README.md"), *manual):
        targets = set()
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            targets.add(target := (page.parent / name).resolve() if name else page)
            assert target.exists(), (page.name, link)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], link
        if page.name.startswith(readme.stem):
            assert manual - targets <= {page}
