"""The system's Firefox, by WebDriver BiDi. Playwright needs commands that Debian's build lacks."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from support.daemon import eventually

# No name resolves, so that its own services reach nobody.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "intl.accept_languages": "en-US"}
FIND = """(css, text) => [...document.querySelectorAll(css)]
  .find((each) => each.checkVisibility() && each.innerText.includes(text))"""


@contextmanager
def firefox(profile):
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "No Firefox was found. Run `make test-all`, or set FIREFOX to its path."
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (log := profile / "output.log").open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        address = eventually(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\n)", log.read_text()), 60)[0]
        with connect(f"{address}/session", proxy=None) as socket:
            yield Tab(socket)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Tab:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded"], contexts=[self.context])
        self.send(
            "browsingContext.setViewport", context=self.context, viewport={"width": 1280, "height": 1400}
        )

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": (id := next(self.ids)), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(60))).get("id") != id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def go(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.context}
        outcome = self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert outcome["type"] == "success", outcome
        return outcome["result"].get("value")

    def sees(self, css, text=""):
        """Waits for it, and returns the point at its middle."""
        middle = f"""(() => {{
          const found = ({FIND})({json.dumps(css)}, {json.dumps(text)});
          if (!found) return;
          found.scrollIntoView({{ block: "nearest" }});
          const {{ x, y, width, height }} = found.getBoundingClientRect();
          return JSON.stringify({{ x: Math.round(x + width / 2), y: Math.round(y + height / 2) }});
        }})()"""
        try:
            return json.loads(eventually(lambda: self.evaluate(middle), 20))
        except AssertionError as error:
            error.add_note(f"No {css} with {text!r} in: {self.evaluate('document.body.innerText')}")
            raise

    def click(self, css, text=""):
        self.sees("body:not(:has(.live[aria-busy=true]))")
        press = [{"type": each, "button": 0} for each in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", **self.sees(css, text)}, *press])

    def type(self, css, text):
        self.click(css)
        self._act("key", [{"type": each, "value": key} for key in text for each in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])
