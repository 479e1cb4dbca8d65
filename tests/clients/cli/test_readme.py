import os
import re
import subprocess
from pathlib import Path

import pytest

from generators.reference import DOCS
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
def test_its_commands_do_what_it_says(readme, locale, protocol, home, model, script, scratch):
    [commands] = re.findall(r"```sh\n(.*?)```", (DOCS.parent / readme).read_text(), re.DOTALL)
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
    assert protocol in as_text(model.requests[-1]["system"])
    assert "以后都用 pnpm" in as_text(model.requests[-1]["messages"])
    assert done.stdout.count("6380") >= 2
    assert re.search(r"http://127\.0\.0\.1:\d+/\?token=\w+", done.stdout)
