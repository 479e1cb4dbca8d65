"""What the hooks say after a call of a tool."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.hooks import HookHost
from support.talk import drafts, record, solve

ERROR = "{}: error: cannot load library 'libpango'"
FIX = "LIB_DIR=vendor make labels"


@pytest.fixture
def shop(folder, git):
    root = Path(folder("shop"))
    git(root, "init", "-q")
    (root / "src").mkdir()
    for name in ("src/pay.py", "src/cart.py"):
        (root / name).touch()
    return root


@pytest.fixture(params=["claude-code", "codex"])
def host(request, client, shop):
    return HookHost(request.param, str(shop))


@pytest.fixture
def solved(client, shop):
    solve(client, "earlier", str(shop), "make labels", ERROR.format("/home/a/src/pay.py:3"), FIX)
    drafts(client)


def fail(host, **fields):
    return host.run("make labels", ERROR.format("lib/print.py:71"), failed=True, **fields)


def test_a_fix_is_told_once_to_each_agent_and_only_for_its_error(host, solved, folder):
    assert host.run("make labels", "error: cannot load library 'libcairo'", failed=True) == ""
    assert host.run("cat build.log", ERROR.format("a.py:1")) == ""
    assert host.run("make labels", ERROR.format("a.py:1") + "\n12 passed") == ""
    assert fail(HookHost(host.name, folder("other"), "elsewhere")) == ""
    assert FIX in fail(host)
    assert fail(host) == ""
    assert FIX in fail(host, agent_id="helper")
    assert fail(host, agent_id="helper") == ""
    assert FIX not in host.ask("make labels cannot load library libpango")
    host.start("compact")
    assert FIX in host.run("make labels 2>&1 | tail", ERROR.format("a.py:1"))


def test_only_the_latest_fix_is_told_and_not_to_one_who_just_tried_it(client, shop, solved):
    solve(client, "later", str(shop), "make labels", ERROR.format("b.py:9"), newer := "make labels STATIC=1")
    drafts(client)
    host = HookHost("claude-code", str(shop))
    assert host.run(newer, ERROR.format("b.py:9"), failed=True) == ""
    assert (newer in (told := fail(host)), FIX in told) == (True, False)


def test_a_memory_that_quotes_the_error_is_told(client, shop):
    client.write(
        "构建报 JavaScript heap out of memory 时，加 NODE_OPTIONS=--max-old-space-size=6144", cwd=str(shop)
    )
    client.write("On \"No module named 'yaml'\", run uv sync.", cwd=str(shop))
    host = HookHost("claude-code", str(shop))
    assert host.run("pytest", "ModuleNotFoundError: No module named 'redis'", failed=True) == ""
    assert "uv sync" in host.run("pytest", "ModuleNotFoundError: No module named 'yaml'", failed=True)
    error = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
    assert "6144" in host.run("pnpm build", error, failed=True)


def test_notes_on_a_file_are_told_once_however_it_is_opened(host, client, shop, folder):
    client.write("Amounts are in cents.", files=["src/pay.py"], cwd=str(shop))
    client.write("cart.py is generated from the schema.", cwd=str(shop))
    client.write("Never renumber these.", files=["db/migrations/"], cwd=str(shop))
    client.write("Amounts are in yen.", files=["src/pay.py"], cwd=folder("other"))
    assert host.run("ls src/pay.py && git add src/pay.py", "") == ""
    assert host.open(shop / "src/repay.py") == host.open(Path(folder("other"), "src/pay.py")) == ""
    told = host.run("cd src && sed -n '1,80p' pay.py | head", "")
    assert ("src/pay.py: Amounts are in cents." in told, "yen" in told) == (True, False)
    assert host.open(shop / "src/pay.py") == ""
    assert "generated" in host.open(shop / "src/cart.py")
    assert "renumber" in host.open(shop / "db/migrations/007.sql")


def test_notes_hold_in_a_worktree_and_what_was_retired_is_not_told(client, shop, git, scratch):
    git(shop, "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "a")
    git(shop, "worktree", "add", "-q", str(tree := scratch / "tree"))
    about = {"files": [f"{shop}/src/pay.py"], "cwd": str(shop)}
    client.write(
        "Amounts are decimals.", replaces=client.write("Amounts are in cents.", **about).id, cwd=str(shop)
    )
    client.forget(client.write("Rounding is upwards.", **about).id)
    client.write("Refunds are manual.", hidden=True, **about)
    record(client, "a", 1, "The retry limit in src/pay.py is 3.", cwd=str(shop))
    record(client, "b", 1, "The retry limit in src/pay.py is 8 now.", cwd=str(shop))
    drafts(client)
    told = HookHost("claude-code", str(tree)).open(tree / "src/pay.py")
    said = [each for each in ("decimals", "cents", "Rounding", "Refunds", "is 3", "is 8") if each in told]
    assert said == ["decimals", "is 8"]


def test_what_the_prompt_holds_is_not_told_again(client, shop):
    client.write("Amounts are in cents.", files=["src/pay.py"], pin="core", cwd=str(shop))
    host = HookHost("claude-code", str(shop))
    assert "cents" in host.start()
    assert host.open(shop / "src/pay.py") == host.open(shop / "src/pay.py", agent_id="helper") == ""


def test_nothing_is_told_where_memory_is_off(host, client, shop, solved):
    client.write("Amounts are in cents.", files=["src/pay.py"], scope="global", cwd=str(shop))
    client.call("project.update", cwd=str(shop), off=True)
    assert fail(host) == host.open(shop / "src/pay.py") == ""
    step = {"tool": "Read", "file": "src/pay.py"}
    assert client.call("prompt.moment", cwd=str(shop), steps=[step])["text"] == ""


def test_it_imports_nothing_slow(host):
    program = (
        'import os, sys; os._exit = lambda _: sys.exit(" ".join(sys.modules)); import memoryd_cli.__main__'
    )
    payload = host.payload(
        "PostToolUse", tool_name="Bash", tool_input={"command": "cat a"}, tool_response="a"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "hook", host.name], input=payload, capture_output=True
    )
    modules = set(done.stderr.decode().split())
    assert "memoryd_cli.hooks.link" in modules
    assert modules.isdisjoint({"re", "json", "pathlib", "typing", "memoryd_cli.hooks.recording"})
