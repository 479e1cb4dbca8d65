"""Several daemons, each with a home of its own, that sync through one target."""

import os
import subprocess
import sys

from support.daemon import Daemon, eventually

_SKEWED = """
import datetime, sys
import memoryd.main
class Skewed(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.datetime.now(tz) + datetime.timedelta(seconds={})
memoryd.main.datetime = Skewed
from memoryd_cli.main import main
sys.argv[1:] = ["serve"]
main()
"""


class Machine(Daemon):
    def __init__(self, root, skew=0):
        super().__init__(root, forked=True)
        self.skew = skew
        self.call = self.client.call

    def spawn(self, **env):
        if not self.skew:
            return super().spawn(**env)
        with self.log_file.open("ab") as log:
            environment = os.environ | {"MEMORYD_HOME": str(self.home.root)} | env
            command = [sys.executable, "-c", _SKEWED.format(self.skew)]
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        return None

    def sync(self, *, fails=False):
        status = self.call("sync.run", wait=600)
        assert bool(status["problem"]) == fails, (status["problem"], self.log_file.read_text()[-3000:])
        return status

    def write(self, text, **fields):
        return self.call("memory.write", text=text, **{"scope": "global"} | fields)["id"]

    def get(self, id):
        return self.call("memory.get", id=id)

    def records(self, sort):
        found, cursor = [], None
        while True:
            page = self.call("export.read", cursor=cursor)
            found += [each for each in page["records"] if each["type"] == sort]
            if not (cursor := page["cursor"]):
                return found

    def texts(self):
        live = (each for each in self.records("memory") if "deleted_at" not in each and "state" not in each)
        return sorted(each["text"] for each in live)

    def say(self, session, seq, text, cwd, answer="OK.", **fields):
        """Returns once the turn has been read for drafts."""
        said = [{"role": "user", "text": text}, {"role": "assistant", "text": answer}]
        self.call(
            "turn.record", turns=[{"session": session, "seq": seq, "cwd": cwd, "messages": said, **fields}]
        )
        eventually(lambda: not self.call("draft.list", cwd=cwd)["unread"])

    def told(self, cwd, text="Hello"):
        asker = {"session": os.urandom(4).hex(), "cwd": cwd}
        sections = self.call("prompt.sections", **asker)["sections"]
        return (
            "\n".join(each["text"] for each in sections)
            + self.call("prompt.context", **asker, text=text)["text"]
        )


def join(target, *machines, plain=False):
    key = None
    for each in machines:
        key = each.call("sync.add", target=str(target), plain=plain, key=key)["key"] or key
        each.sync()
    return key


def settle(*machines):
    for each in machines * 2:
        each.sync()


def objects_of(repository):
    """Reachable or not."""
    command = ["git", f"--git-dir={repository}", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, check=True, capture_output=True).stdout
