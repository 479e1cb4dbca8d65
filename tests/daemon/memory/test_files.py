"""The files that a memory is about."""

from pathlib import Path

import pytest

from memoryd_protocol.errors import MemorydError


@pytest.fixture
def shop(folder, git):
    root = Path(folder("shop"))
    git(root, "init", "-q")
    git(root, "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "a")
    (root / "src").mkdir()
    (root / "src/pay.py").touch()
    return root


def files_of(client, written):
    return client.get(written.id).files


def test_files_are_stored_from_the_root_of_the_repository(client, shop, git):
    git(shop, "worktree", "add", "-q", ".trees/fix")
    given = [
        "pay.py",
        "src/pay.py",
        f"{shop}/src/pay.py",
        "../docs/",
        " ",
        f"{shop}/.trees/fix/src/税.py",
        "/etc/hosts",
    ]
    written = client.write("Amounts are in cents.", files=given, cwd=str(shop / "src"))
    assert files_of(client, written) == ["src/pay.py", "docs", "src/税.py", "/etc/hosts"]
    assert client.update(written.id, files=[f"{shop}/Makefile"]).files == ["Makefile"]
    assert client.update(written.id, files=[]).files == []


def test_restating_adds_files_and_a_replacement_keeps_them(client, shop):
    first = client.write("Amounts are in cents.", files=["a.py"], cwd=str(shop))
    client.write("Amounts are in cents.", files=["b.py"], cwd=str(shop))
    second = client.write("Amounts are decimals.", replaces=first.id, cwd=str(shop))
    assert files_of(client, second) == ["a.py", "b.py"]


@pytest.mark.parametrize("files", [["a\0b"], [f"{n}.py" for n in range(33)], "a.py"])
def test_bad_files_are_refused_by_name(client, shop, files):
    with pytest.raises(MemorydError, match="files"):
        client.write("Amounts are in cents.", files=files, cwd=str(shop))
