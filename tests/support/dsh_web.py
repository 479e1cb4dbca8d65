"""A real `dsh web`, connected by `memoryd setup dsh`, with its data sharing switched off."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from support.daemon import MEMORYD, eventually
from support.dsh import SHARING_ROWS

_INSTALLED = Path(__file__).parents[2] / ".dsh-test"
# npm's release has a page and no login. The SDK's has a login, and its page does not boot.
FROM_NPM = [_INSTALLED / "node/bin/node", _INSTALLED / "node_modules/@deepseek-ai/dsh/lib/bin.js"]
FROM_SDK = [Path(sys.executable).with_name("dsh")]


class DshWeb:
    def __init__(self, command, model, cwd, rows=()):
        assert command[-1].exists(), "This dsh is not installed. Run `make test-all`."
        home = Path(os.environ["DSH_HOME"])
        home.mkdir(exist_ok=True)
        patch = [*({"id": row, "disabled": True} for row in SHARING_ROWS), *rows]
        (home / "cordis.patch.yml").write_text(json.dumps(patch))
        subprocess.run([MEMORYD, "setup", "dsh"], check=True, capture_output=True)
        env = os.environ | {
            "DSH_AGENTS_HOME": str(home / "agents"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": model.url,
            "DEEPSEEK_API_KEY": "dummy",
        }
        self.log_file = home / "web.log"
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "web", "--no-open", "--port", "0"], cwd=cwd, env=env, stdout=log, stderr=log
            )

    def __enter__(self):
        try:
            self.url, self.origin = eventually(self._link, seconds=120).group(0, 1)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def _link(self):
        assert self.process.poll() is None, self.log_file.read_text()
        return re.search(r"(http://127\.0\.0\.1:\d+)\S*(?=\s)", self.log_file.read_text())
