import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from generators.reference import DOCS
from support.daemon import INSTALLED
from support.dsh import DSH, SHARING_ROWS, as_text, headless_environment

# What a person does by hand: agreeing to the set-up, and leaving the panel once it has printed its link.
BY_HAND = """
set -e
memoryd() {
  case $1 in
    setup) command memoryd "$@" --yes --no-service ;;
    panel) exec 3< <(exec memoryd "$@" --no-open --port 0); head -n 1 <&3; kill $! ;;
    *) command memoryd "$@" ;;
  esac
}
"""


@pytest.mark.parametrize(
    ("readme", "locale", "protocol"),
    [("README.md", "en_US.UTF-8", "long-term memory"), ("docs/README.zh.md", "zh_CN.UTF-8", "长期记忆")],
)
@pytest.mark.slow
def test_its_commands_do_what_it_says(readme, locale, protocol, home, model, script, scratch):
    [commands] = re.findall(r"```sh\n(.*?)```", (DOCS.parent / readme).read_text(), re.DOTALL)
    if INSTALLED:
        commands = commands.partition("activate\n")[2]
        script("memoryd", f'exec "{INSTALLED}" "$@"')
    (dsh_home := Path(os.environ["DSH_HOME"])).mkdir()
    (dsh_home / "cordis.patch.yml").write_text(
        "".join(f"- {{id: {row}, disabled: true}}\n" for row in SHARING_ROWS)
    )
    dsh = script("dsh", f'exec "{DSH}" "$@"')
    env = headless_environment(model) | {
        "MEMORYD_AUTOSTART": "1",
        "LANG": locale,
        "PATH": f"{dsh.parent}:{os.defpath}",
    }
    done = subprocess.run(
        ["bash", "-c", BY_HAND + commands], cwd=DOCS.parent, env=env, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if INSTALLED:
        assert f"at {Path(INSTALLED).resolve().parent}/python" in " ".join(done.stdout.split())
    assert protocol in as_text(model.requests[-1]["system"])
    assert "以后都用 pnpm" in as_text(model.requests[-1]["messages"])
    assert done.stdout.count("6380") >= 2
    assert re.search(r"http://127\.0\.0\.1:\d+/\?token=\w+", done.stdout)


ID = r"\b[0-9a-f]{8}\b"


@pytest.mark.parametrize(
    "page",
    [page for page in sorted(DOCS.rglob("*.md")) if "```console" in page.read_text()],
    ids=lambda page: page.stem,
)
def test_the_manuals_examples_print_what_they_show(page, daemon, folder):
    """Apart from dates and ids. A line of `…` stands for any lines."""
    env = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    cwd, real_ids = folder("shop"), {}
    if page.stem == "forgetting":
        # Only what an agent wrote cools, so no command of the reader's could set this up.
        daemon.client.write("Run ruff before a release", kind="lesson", by="agent", cwd=cwd)
    examples = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL))
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", examples):
        program, *arguments = shlex.split(re.sub(ID, lambda id: real_ids[id[0]], command))
        printed = subprocess.check_output(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=cwd,
            env=env,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = re.escape(shown).replace(re.escape("…\n"), r"(?:.*\n)*")
        pattern = re.sub(r"\d{4}\\-\d\d\\-\d\d", r"[\\d-]{10}", pattern)
        match = re.fullmatch(re.sub(ID, r"(\\w{8})", pattern), printed)
        assert match, f"$ {command}\n{printed}"
        for id, real in zip(re.findall(ID, shown), match.groups(), strict=True):
            assert real_ids.setdefault(id, real) == real
