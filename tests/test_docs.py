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


def test_the_files_that_the_architecture_page_names_exist():
    roots = ("protocol", "daemon", "clients/cli", "tests")
    files = [path.as_posix() for root in roots for path in (DOCS.parent / root).rglob("*.py")]
    files += [path.as_posix() for path in DOCS.parent.glob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", (DOCS / "contributing/architecture.md").read_text())
    assert named
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
