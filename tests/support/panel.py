"""A real `memoryd panel` in a process of its own."""

import json
import os
import subprocess

from support.daemon import MEMORYD, eventually


def rpc_request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def topics(events):
    """Those of a streamed response, as they come."""
    return (json.loads(line[5:])["topic"] for line in events.iter_lines() if line.startswith("data:"))


def drag(source, target):
    """By position, since `drag_to` starts over whenever a notice redraws the tile."""
    mouse = source.page.mouse
    start, end = (eventually(each.bounding_box) for each in (source, target))
    mouse.move(start["x"] + start["width"] / 2, start["y"] + start["height"] / 2)
    mouse.down()
    mouse.move(end["x"] + end["width"] / 2, end["y"] + end["height"] / 2, steps=4)
    mouse.up()


class Panel:
    def __init__(self, log_file, arguments=("--no-open", "--port", "0"), **env):
        self.log_file = log_file
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [MEMORYD, "panel", *arguments], stdout=subprocess.PIPE, stderr=log, env=os.environ | env
            )
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url, log_file.read_text()
        self.origin, self.token = self.url.split("/?token=")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate(timeout=30)
        assert "Traceback" not in self.log_file.read_text(), self.log_file.read_text()
