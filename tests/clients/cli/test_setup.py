import json
import shutil
import subprocess

import pytest
import yaml

from memoryd_cli import assets, hosts
from memoryd_cli.integrations.dsh_patch import PatchFile
from memoryd_cli.integrations.plan import UnfitFileError
from memoryd_protocol.local.home import Home
from support.dsh import DSH, SHARING_ROWS, as_text, harness, headless_environment

ROW = {"id": "memoryd", "name": "file:///a", "config": {"command": ["/我的 env/py, #1"], "home": "/a: 'b'"}}
MOVED_ROW = ROW | {"name": "file:///b"}
LAYOUTS = {
    "missing": None,
    "empty": "",
    "only a BOM": "\ufeff",
    "only a comment": "# 我的配置",
    "empty list": "# Mine\n[]\n",
    "block": "# Mine\n\n- id: a   # why\n  disabled: true\n\n# The end\n",
    "BOM and CRLF": "\ufeff# 我的 🙂\r\n- id: a\r\n  disabled: true\r\n",
    "no final newline": "- id: a\n  config:\n    text: |+\n      kept",
    "indented": "  - id: a\n  - id: b\n",
    "flow": "[ {id: a},  # why\n  {id: b}, ]",
    "JSON": '[{"id":"a","disabled":true}]',
    "tags and anchors": "- id: a\n  config: &c\n    root: !!js dshHomePath('x')\n- {id: b, config: *c}\n",
    "document marks": "%YAML 1.2\n---\n- id: a\n...\n",
    "tabs": "- id:\ta\t# why\n",
}


@pytest.fixture
def patch(scratch, monkeypatch):
    dsh_home = scratch / "我的 dsh #1"
    dsh_home.mkdir()
    monkeypatch.setenv("DSH_HOME", str(dsh_home))
    return dsh_home / "cordis.patch.yml"


@pytest.fixture
def headless(model, patch, memoryd):
    """Runs one turn in dsh's headless profile, and returns what it said on stderr."""
    rows = "".join(f"- {{id: {row}, disabled: true}}\r\n" for row in SHARING_ROWS)
    patch.write_bytes(f"\ufeff# 我的配置\r\n{rows}".encode())
    env = headless_environment(model)

    def run():
        command = [DSH, "--profile", "headless", "hello"]
        done = subprocess.run(command, input="", capture_output=True, text=True, cwd=memoryd.cwd, env=env)
        assert (done.returncode, done.stdout.strip()) == (0, "ok"), done.stderr
        return done.stderr

    return run


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_profile(patch, name, bundles=(), rows="[]"):
    profile = patch.parent / "profiles" / name
    profile.mkdir(parents=True)
    (profile / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": bundles}}}))
    (profile / "cordis.patch.yml").write_text(rows)


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_the_row_comes_and_goes_without_changing_another_byte(text):
    original = None if text is None else text.encode()
    added = PatchFile(original).with_row(ROW)
    assert PatchFile(added).entries == [{"insert": [ROW]}, *PatchFile(original).entries]
    assert PatchFile(added).with_row(ROW) == added
    moved = PatchFile(added).with_row(MOVED_ROW)
    assert moved == added.replace(b"file:///a", b"file:///b")
    assert PatchFile(moved).without_row() == original
    if b"\r\n" in added:
        assert added.count(b"\n") == added.count(b"\r\n")


@pytest.mark.parametrize(
    ("later", "left"), [(b"# Mine\n- id: a\n", b"# Mine\n- id: a\n"), (b"  # Mine\n", b"[]\n  # Mine\n")]
)
def test_what_the_user_added_later_stays_and_is_still_a_list(later, left):
    assert PatchFile(PatchFile(None).with_row(ROW) + later).without_row() == left


@pytest.mark.parametrize("flow", [True, False])
def test_the_row_is_found_after_a_program_rewrote_the_file(flow):
    rewritten = yaml.safe_dump([{"id": "a"}, {"insert": [ROW]}, {"id": "b"}], default_flow_style=flow)
    assert yaml.safe_load(PatchFile(rewritten.encode()).without_row()) == [{"id": "a"}, {"id": "b"}]


def test_setup_is_repeatable_and_removal_leaves_nothing(memoryd, patch, scratch):
    assert f"Would create {patch}" in memoryd("setup", "dsh", "--dry-run")
    assert files_in(patch.parent) == {}

    assert f"Created {patch}" in memoryd("setup", "dsh")
    [entry] = yaml.safe_load(patch.read_bytes())
    config = entry["insert"][0]["config"]
    assert config["home"] == str(scratch / "home")
    assert subprocess.check_output([*config["command"], "--version"]).startswith(b"memoryd ")
    assert memoryd("setup", "dsh").startswith("dsh is already connected.\n")

    planned = memoryd.json("setup", "dsh", "--remove", "--dry-run")
    assert planned["agents"][0]["changes"][0] == {"path": str(patch), "action": "delete"}
    assert memoryd.json("setup", "dsh", "--remove") == planned | {"dry_run": False}
    assert files_in(patch.parent) == {}
    assert memoryd("setup", "dsh", "--remove") == "dsh is not connected.\n"


def test_a_blank_dsh_home_means_the_default(memoryd, scratch):
    memoryd("setup", "dsh", DSH_HOME=" ")
    assert PatchFile((scratch / "user/.dsh/cordis.patch.yml").read_bytes()).row


def test_a_linked_file_keeps_its_link_and_mode(memoryd, patch, scratch):
    target = scratch / "dotfiles.yml"
    target.write_text("- id: a")
    target.chmod(0o660)
    patch.symlink_to(target)
    memoryd("setup", "dsh")
    assert PatchFile(target.read_bytes()).row
    memoryd("setup", "dsh", "--remove")
    assert (patch.readlink(), target.read_text(), target.stat().st_mode & 0o777) == (target, "- id: a", 0o660)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"- id: a\n- b: c: d\n", "(line 2)"),
        (b"- id: \0", "not valid YAML"),
        (b"[]\n---\n[]\n", "not valid YAML"),
        (b"id: a\n", "not a list"),
        (b"- a\n", "not a list"),
        ("# 配置\n[]".encode("gbk"), "not UTF-8"),
        (b"- insert: [{id: memoryd}, {id: mine}]", "did not write"),
        (b"- insert: [{id: memoryd, name: &n a}]\n- {id: b, name: *n}", "cannot edit safely"),
    ],
)
def test_a_file_that_cannot_be_edited_is_refused(patch, content, complaint):
    patch.write_bytes(content)
    with pytest.raises(UnfitFileError) as refusal:
        hosts.named("dsh").plan(Home(), remove=False)
    assert str(patch) in str(refusal.value)
    assert complaint in str(refusal.value)
    assert files_in(patch.parent) == {patch: content}


def test_the_row_of_another_home_is_only_changed_with_consent(memoryd, patch, scratch):
    memoryd("setup", "dsh", MEMORYD_HOME=str(scratch / "other"))
    before = files_in(patch.parent)
    assert f"was not set up for {scratch / 'home'}" in memoryd("setup", "dsh", "--dry-run")
    assert "--yes" in memoryd.run("setup", "dsh", code=1).stderr
    assert "--yes" in memoryd.fails("setup", "dsh", "--remove")
    assert files_in(patch.parent) == before
    memoryd("setup", "dsh", "--yes")
    assert PatchFile(patch.read_bytes()).row["config"]["home"] == str(scratch / "home")


def test_each_old_plugin_gets_a_warning_with_its_remedy(memoryd, patch):
    write_profile(patch, "web", bundles=["@deepseek-ai/dsh-base", "dsh-memory"])
    write_profile(patch, "sdk", rows="- insert: [{id: m, name: /src/dsh-agent-memory/lib/index.js}]")
    patch.write_text("- insert: [{id: g, group: true, config: [{id: v, name: dsh-memory-vault}]}]")
    memoryd("setup", "dsh")
    warnings = {line.split()[4]: line for line in memoryd.run("setup", "dsh").stderr.splitlines()}
    assert warnings["dsh-memory,"].endswith("`dsh plugin --profile web remove dsh-memory`")
    assert warnings["dsh-agent-memory,"].endswith("profiles/sdk/cordis.patch.yml")
    assert warnings["dsh-memory-vault,"].endswith(f"remove its row from {patch}")


def test_disabled_plugins_and_broken_profiles_get_no_warning(memoryd, patch):
    write_profile(patch, "web", bundles=["dsh-memory", "dsh-memoryd"], rows="- {id: memory, disabled: true}")
    write_profile(patch, "sdk", bundles=None, rows="[")
    patch.write_text("# dsh-memory-vault\n- insert: [{id: a, name: dsh-agent-memory, disabled: true}]")
    memoryd("setup", "dsh")
    assert memoryd.run("setup", "dsh").stderr == ""


@pytest.mark.slow
def test_every_profile_of_the_real_dsh_loads_the_plugin(memoryd, headless, model, write):
    write("Deploy from the release branch", pin="core")
    memoryd("setup", "dsh")
    headless()
    with harness(model, memoryd.cwd, plugin=False) as sdk:
        sdk.start_session("a").run("hello")
    assert ["Deploy from the release branch" in as_text(each) for each in model.requests] == [True, True]

    memoryd("setup", "dsh", "--remove")
    assert "memoryd" not in headless()
    assert "memory_recall" not in as_text(model.requests[-1])


@pytest.mark.slow
def test_dsh_follows_the_package_and_boots_once_it_is_gone(headless, scratch, monkeypatch):
    package = scratch / "站点 packages"
    package.mkdir()
    monkeypatch.setattr(assets, "folder", lambda name: package)
    for change in hosts.named("dsh").plan(Home(), remove=False).changes:
        change.apply()

    (package / "index.js").write_text('export function apply() { console.error("the next version") }')
    assert "the next version" in headless()
    shutil.rmtree(package)
    assert "Run `memoryd setup dsh` again" in headless()
