"""Claude Code's and Codex's files, as people save them. The planners are called in this process."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd_cli import hosts
from memoryd_cli.errors import CommandError
from memoryd_cli.integrations import entries
from memoryd_cli.integrations.entries import Installation
from memoryd_cli.integrations.host_files import Hooks, TomlServers
from memoryd_cli.integrations.json_file import JsonFile
from memoryd_cli.integrations.ledger import Ledger
from memoryd_protocol.local.home import Home

THEIRS = {"matcher": "", "hooks": [{"type": "command", "command": 'say "完成, }]" \\ it\'s'}]}
SETTINGS = {"model": "opus", "hooks": {"Stop": [THEIRS], "SessionEnd": []}, "mcpServers": {"a": {"args": []}}}
PRETTY = json.dumps(SETTINGS, indent=2, ensure_ascii=False)
JSON_LAYOUTS = {
    "empty": "",
    "blank": " \r\n",
    "only a BOM": "\ufeff",
    "empty object": "{ }",
    "empty containers": '{\n  "hooks": {\n  },\n  "mcpServers": { }\n}\n',
    "no last newline": PRETTY,
    "BOM and CRLF": "\ufeff" + PRETTY.replace("\n", "\r\n") + "\r\n",
    "tabs": json.dumps(SETTINGS, indent="\t") + "\n",
    "minified": json.dumps(SETTINGS, separators=(",", ":")),
    "comments": (
        '// 我的 "设置" {\n{\n  /* a, b\n  "c" */ "url": "http://a/*b*/,]", // why  \n'
        '  "hooks": { // none yet\n  },\n  "mcpServers": {/* none */} // last\n  // "old": 1\n}\n// end'
    ),
    "trailing commas": '{\r\n\t"hooks": {"Stop": [{"hooks": [],},],}, // why\r\n\t"n": [1 , /**/ ] ,\r\n}',
    "only a comment": "// nothing yet",
    "by hand": '\n{ "n" : 1.50e3 ,\n\n      "s":"\\u00e9\\/\\ud83d\u2028" , "n": 2\n\n}  \n\n',
}
TOML = """# 我的配置
model = "o3"  # why
notes = '''
[mcp_servers.memoryd]
'''
ratio = nan

[mcp_servers."a.b=c"]
args = [
  ["x"], # first
]

[[skills.config]]
path = "a"
[[skills.config]]
path = "b"
# The end"""
TOML_LAYOUTS = {
    "empty": "",
    "blank": "\n\n",
    "only a BOM": "\ufeff",
    "no last newline": TOML,
    "BOM and CRLF": "\ufeff" + TOML.replace("\n", "\r\n") + "\r\n",
    "bare parent": "\t[mcp_servers]\n\ta = { command = 'a' }\n\n\n",
    "dotted keys": "mcp_servers.a.command = 'a'\n",
}


def run(agent, remove=False, home=None):
    home = Home(home)
    plan = hosts.named(agent).plan(home, remove)
    (Ledger(home).remove if remove else Ledger(home).add)(plan.changes)
    return plan


def save(name, content):
    path = Path.home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path.home().rglob("*")}


def is_interleaved(old, new):
    """Whether nothing but white space was taken from `old`."""
    rest = iter(new)
    return all(byte in rest for byte in b"".join(old.split()))


@pytest.mark.parametrize("text", JSON_LAYOUTS.values(), ids=JSON_LAYOUTS)
def test_json_files_come_back_byte_for_byte(text):
    files = settings, state = save(".claude/settings.json", text), save(".claude.json", text)
    before = tree()
    run("claude-code")
    hooks = JsonFile(settings.read_bytes()).get(("hooks",))
    assert all(
        "hook claude-code" in hooks[event][-1]["hooks"][0]["command"]
        for event in hosts.named("claude-code").events
    )
    assert JsonFile(state.read_bytes()).get(("mcpServers", "memoryd", "command")) == sys.executable
    for content in map(Path.read_bytes, files):
        assert is_interleaved(text.encode(), content)
        assert content.count(b"\r\n") == (content.count(b"\n") if "\r\n" in text else 0)
    assert run("claude-code").changes == []
    run("claude-code", remove=True)
    assert tree() == before


GAPS = st.sampled_from(["", " ", "\n  ", ' // "a", ]\n', "/* } */", "\n/*\n*/ "])


@given(st.lists(GAPS, min_size=16, max_size=16), st.sampled_from(["", ","]), st.sampled_from(["", "1"]))
def test_comments_anywhere_stay(gaps, comma, item):
    tokens = ["{", '"hooks"', ":", "{", '"Stop"', ":", "[", item, item and comma, "]", comma, "}", comma, "}"]
    original = "".join(gap + token for gap, token in zip(gaps, [*tokens, "", ""], strict=True)).encode()
    file = Hooks(Path("hooks.json"), "codex", hosts.named("codex").hook_entries)
    added = file.with_entries(original, Installation("/bin/python", "/home"))
    assert len(file.installations(added)) == len(hosts.named("codex").events)
    assert is_interleaved(original, added)
    assert file.without_entries(added, original) == original


def test_a_comment_stays_beside_its_setting_and_is_warned_of():
    settings = save(".claude/settings.json", '{\n  "model": "opus" // the best\n}\n')
    [warning] = run("claude-code").warnings
    assert f"{settings} has comments" in warning
    assert settings.read_text().startswith('{\n  "model": "opus", // the best\n  "')
    settings.write_text(settings.read_text().replace('"hooks": {', '"hooks": { // added later', 1))
    run("claude-code", remove=True)
    assert "// added later" in settings.read_text()
    assert JsonFile(settings.read_bytes()).get(()) == {"model": "opus", "hooks": {}}


@pytest.mark.parametrize("text", TOML_LAYOUTS.values(), ids=TOML_LAYOUTS)
def test_toml_files_come_back_byte_for_byte(text, scratch):
    config = save(".codex/config.toml", text)
    before = tree()
    home = scratch / '记忆 "a" \\ b'
    run("codex", home=home)
    assert config.read_bytes().startswith(text.encode())
    server = tomllib.loads(config.read_text("utf-8-sig"))["mcp_servers"]["memoryd"]
    assert server["env"] == {"MEMORYD_HOME": str(home)}
    assert run("codex", home=home).changes == []
    run("codex", remove=True, home=home)
    assert tree() == before


OURS = """command = "/old"\nargs = ["-P", "-m", "memoryd_cli", "mcp", "--agent", "codex"]\n"""


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            f'[mcp_servers.memoryd]\n{OURS}env = {{ MEMORYD_HOME = "/was" }}\n\n# Mine\n[mcp_servers.b]\n',
            "\n# Mine\n[mcp_servers.b]\n",
        ),
        (
            f'[mcp_servers.memoryd]\n{OURS}[tui]\n\n[mcp_servers.memoryd.env]\nMEMORYD_HOME = "/was"\n# End\n',
            "[tui]\n# End\n",
        ),
        (f'[mcp_servers."memoryd"]\n{OURS}env.MEMORYD_HOME = "/was"\n[tui]\n', "[tui]\n"),
        (
            "[mcp_servers]\nb = {}\nmemoryd = { "
            + OURS.replace("\n", ", ")
            + 'env = { MEMORYD_HOME = "/was" } }\n',
            "[mcp_servers]\nb = {}\n",
        ),
    ],
    ids=["as released", "scattered", "dotted", "inline"],
)
def test_a_server_in_any_layout_is_mended_and_removed(text, left):
    file = TomlServers(Path("config.toml"), "codex")
    mended = file.with_entries(text.encode(), Installation("/new", "/is"))
    assert mended.decode() == text.replace("/old", "/new").replace("/was", "/is")
    assert file.without_entries(mended, None).decode() == left


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["hooks", "}"]), inner),
    max_leaves=4,
)


@given(
    st.dictionaries(st.sampled_from(["Stop", "SessionStart", "Other"]), st.lists(VALUES, max_size=2)),
    st.sampled_from([None, 0, 4, "\t"]),
)
def test_any_hooks_of_the_users_survive(hooks, indent):
    original = json.dumps({"a": 1, "hooks": hooks, "z": {}}, indent=indent, ensure_ascii=False).encode()
    file = Hooks(Path("hooks.json"), "codex", hosts.named("codex").hook_entries)
    added = file.with_entries(original, Installation("/bin/python", "/home"))
    assert all(json.loads(added)["hooks"][event][: len(groups)] == groups for event, groups in hooks.items())
    assert file.without_entries(added, original) == original


def test_the_entries_follow_the_files_indentation():
    settings = save(".claude/settings.json", json.dumps(SETTINGS, indent="\t"))
    run("claude-code")
    assert settings.read_text() == json.dumps(json.loads(settings.read_text()), indent="\t")


def test_chosen_folders_are_used_and_go_away_again(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/a/我的 claude")
    monkeypatch.setenv("CODEX_HOME", str(Path.home() / "a/codex"))
    written = [change.path for agent in ("claude-code", "codex") for change in run(agent).changes]
    assert [str(path.relative_to(Path.home() / "a")) for path in written] == [
        *("我的 claude/settings.json", "我的 claude/.claude.json", "codex/hooks.json", "codex/config.toml")
    ]
    for agent in ("claude-code", "codex"):
        run(agent, remove=True)
    assert tree() == {}


def test_links_and_modes_stay_and_a_private_copy_is_kept():
    target = save("dotfiles/settings.json", PRETTY)
    target.chmod(0o664)
    (Path.home() / ".claude").mkdir()
    (link := Path.home() / ".claude/settings.json").symlink_to("../dotfiles/settings.json")
    run("claude-code")
    [copy] = Home().root.glob("setup/settings.json.*")
    assert (copy.read_text(), copy.stat().st_mode & 0o777) == (PRETTY, 0o600)
    assert "memoryd" in target.read_text()
    run("claude-code", remove=True)
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, PRETTY, 0o664)


def test_what_changed_in_between_stays():
    run("claude-code"), run("codex")
    state, settings, config = (
        Path.home() / n for n in (".claude.json", ".claude/settings.json", ".codex/config.toml")
    )
    state.write_text(json.dumps(json.loads(state.read_text()) | {"numStartups": 3}, indent=2))
    edited = json.loads(settings.read_text())
    edited["hooks"]["Stop"][0]["hooks"].append(THEIRS["hooks"][0])
    edited["hooks"]["SessionStart"].append(THEIRS)
    settings.write_text(json.dumps(edited, sort_keys=True, indent=4))
    trust = '\n# Mine\n[projects."/a"]\ntrust_level = "trusted"\n'
    approval = '\n[mcp_servers.memoryd.tools.memory_write]\napproval_mode = "approve"\n'
    config.write_text(f'model = "o3"\n\n{config.read_text()}{trust}{approval}')

    assert run("claude-code").changes == run("codex").changes == []
    run("claude-code", remove=True), run("codex", remove=True)
    assert state.read_text() == '{\n  "numStartups": 3\n}'
    left = {"hooks": {"SessionStart": [THEIRS], "Stop": [{"hooks": THEIRS["hooks"]}]}}
    assert settings.read_text() == json.dumps(left, sort_keys=True, indent=4)
    assert config.read_text() == f'model = "o3"\n{trust}'


def test_a_moved_installation_is_mended_in_place(monkeypatch):
    save(".codex/config.toml", "a = 1")
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", "/gone/python")
        run("codex"), run("claude-code")
    config = Path.home() / ".codex/config.toml"
    config.write_text(config.read_text() + "tool_timeout_sec = 99  # slow disk\n\n[tui]\n")
    stale = tree()
    run("codex"), run("claude-code")
    assert tree() == {
        path: old and old.replace(b"/gone/python", sys.executable.encode()) for path, old in stale.items()
    }

    # Another name of the same interpreter would only cost the user Codex's trust in the hooks.
    other_name = "python3" if Path(sys.executable).name == "python" else "python"
    monkeypatch.setattr(sys, "executable", str(Path(sys.executable).with_name(other_name)))
    assert run("codex").changes == []


def test_the_users_own_entries_are_left_with_a_warning():
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "memoryd hook codex"}]}]}}
    save(".codex/hooks.json", json.dumps(own))
    save(".codex/config.toml", '[features]\nhooks = false\n[mcp_servers.memoryd]\ncommand = "memoryd"\n')
    before = tree()
    twice, own_server, switched_off = run("codex").warnings
    assert ("twice" in twice, "of your own" in own_server, "features.hooks" in switched_off) == (True,) * 3
    run("codex", remove=True)
    assert tree() == before


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        (".claude.json", '{/*\n*/"a": 1\n"b": 2}', "(line 3)"),
        (".claude.json", '{"mcpServers": []}', "`mcpServers` that is not an object"),
        (".claude/settings.json", "[]", "not hold a JSON object"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` that is not a list"),
        (".codex/hooks.json", "{}".encode("utf-16"), "not UTF-8"),
        (".codex/hooks.json", '{"hooks": null}', "`hooks` that is not an object"),
        (".codex/config.toml", "a = 1\nb = ", "not valid TOML"),
        (".codex/config.toml", "mcp_servers = { a = {} }", "[mcp_servers.NAME]"),
    ],
)
def test_an_unfit_file_is_refused_by_name_before_any_change(name, content, complaint):
    path = save(name, content)
    agent = "codex" if "codex" in name else "claude-code"
    before = tree()
    with pytest.raises(CommandError) as refusal:
        run(agent)
    assert str(refusal.value).startswith(f"{path} ")
    assert complaint in str(refusal.value)
    assert run(agent, remove=True).changes == []
    assert tree() == before


def test_a_file_that_changed_after_the_plan_is_not_overwritten():
    plan = hosts.named("claude-code").plan(Home(), False)
    state = save(".claude.json", '{"numStartups": 1}')
    with pytest.raises(CommandError, match=r"\.claude\.json has changed meanwhile"):
        Ledger(Home()).add(plan.changes)
    assert tree() == {state: b'{"numStartups": 1}'}


def test_the_hook_line_is_the_released_one():
    """Any other text would lose Codex's trust, and leave installed hooks unrecognised."""
    released = "env MEMORYD_HOME=/h /bin/python -P -m memoryd_cli hook codex 2>/dev/null || true"
    assert entries.hook_line(Installation("/bin/python", "/h"), "codex") == released


def test_the_hook_line_is_quoted_and_succeeds_once_the_package_is_gone(script):
    python = script("it's $my python", 'echo "$MEMORYD_HOME|$*"; exit 2')
    line = entries.hook_line(Installation(str(python), "/a b/$x"), "codex")
    assert subprocess.check_output(line, shell=True) == b"/a b/$x|-P -m memoryd_cli hook codex\n"
    os.unlink(python)
    assert subprocess.check_output(line, shell=True, stderr=subprocess.STDOUT) == b""
