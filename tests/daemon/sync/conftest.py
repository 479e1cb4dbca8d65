import pytest

from support.machines import Machine, join


@pytest.fixture
def machine(scratch):
    made = []

    def start(name, skew=0, **env):
        made.append(Machine(scratch / name, skew))
        return made[-1].start(**env)

    yield start
    for each in made:
        each.close()


@pytest.fixture
def remote(scratch, git):
    git(scratch, "init", "--bare", "remote.git")
    return scratch / "remote.git"


@pytest.fixture
def pair(machine, scratch):
    """Two machines that sync in plain text through `scratch / "drive"`."""
    both = machine("a"), machine("b")
    join(scratch / "drive", *both, plain=True)
    return both


@pytest.fixture
def on_drive(scratch):
    return lambda: "".join(each.read_text() for each in (scratch / "drive").rglob("*") if each.is_file())


@pytest.fixture
def checkouts(folder, git):
    """One repository under two paths."""
    paths = folder("laptop/shop"), folder("desktop/src/webshop")
    for path in paths:
        git(path, "init")
        git(path, "remote", "add", "origin", "https://git.example.invalid/team/shop.git")
    return paths
