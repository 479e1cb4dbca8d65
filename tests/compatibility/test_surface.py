import pytest

from generators import surface


def test_what_was_released_still_holds_or_has_an_upgrade_step():
    released, current = surface.read(surface.SNAPSHOT.read_text()), surface.facts()
    changelog = surface.CHANGELOG.read_text()
    assert surface.breaks(released, current, changelog) == [], (
        "keep these, or name the method, tool or subcommand and its field in backticks, "
        "in one of CHANGELOG.md's newest upgrade steps"
    )
    assert "\n## Unreleased\n" in changelog or current == released, "run `make surface` for a release"


def test_the_snapshot_can_hold_every_fact():
    current = surface.facts()
    assert surface.read(surface.written(current)) == current


RELEASED = surface.read("method write takes: text(string,required,<=20) pin(=core,=base)")
PIN = "pin(=core,=base)"


@pytest.mark.parametrize(
    ("now", "compatible"),
    [
        (f"text(string,<=20) {PIN} title(string,<=5)", True),
        ("text(string,required,<=30) pin(=core,=base,=top)", True),
        (f"text(string,required,<=20) {PIN}\nmethod other takes: id(string,required)", True),
        (PIN, False),
        (f"text(integer,required,<=20) {PIN}", False),
        ("text(string,required,<=20) pin(=core)", False),
        (f"text(string,required,<=10) {PIN}", False),
        (f"text(string,required,<=20,>=1) {PIN}", False),
        (f"text(string,required,<=20) {PIN} title(string,required)", False),
    ],
)
def test_a_break_is_told_from_an_addition(now, compatible):
    assert (surface.breaks(RELEASED, surface.read(f"method write takes: {now}")) == []) is compatible


@pytest.mark.parametrize(
    ("now", "section", "told"),
    [
        ("method write takes: text(string)", "### Upgrade steps\n\n- Leave `pin` out of `write`.", True),
        ("", "### Upgrade steps\n\n- Call `save` in place of `write`.", True),
        ("method write takes: text(string)", "### Upgrade steps\n\n- Mind `write`.\n- And `pin`.", False),
        ("", "### Changed\n\n- `write` is gone.", False),
        ("", "## 0.1.0\n\n### Upgrade steps\n\n- Call `save` in place of `write`.", False),
    ],
)
def test_a_break_needs_a_new_upgrade_step_that_names_it(now, section, told):
    changelog = f"# Changelog\n\n## Unreleased\n\n{section}\n"
    assert (surface.breaks(RELEASED, surface.read(now), changelog) == []) is told


def test_no_upgrade_step_lets_a_released_migration_change():
    changelog = "\n## Unreleased\n\n### Upgrade steps\n\n- `migrations`, `1`"
    assert surface.breaks(surface.read("migrations: 1(a)"), surface.read("migrations: 1(b)"), changelog)
