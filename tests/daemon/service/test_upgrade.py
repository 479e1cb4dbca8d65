import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

import memoryd_protocol
from memoryd_cli.lifecycle import process
from memoryd_client import OfflineError
from support.daemon import eventually
from support.talk import exchange


@pytest.mark.slow
def test_the_daemon_becomes_the_new_version_and_loses_no_turn(stopped_daemon, scratch):
    installed = shutil.copytree(Path(memoryd_protocol.__file__).parent, scratch / "site" / "memoryd_protocol")
    daemon = stopped_daemon.start(PYTHONPATH=str(installed.parent))
    client, seqs = daemon.client, count()
    client.set_settings({"summary.auto": False})

    def is_upgraded():
        client.publish_turn(session="s", seq=next(seqs), messages=exchange("Hello"))
        assert process.is_locked(daemon.home)
        try:
            return client.status().version == "99.0.0"
        except OfflineError:
            return False

    (installed / "__init__.py").write_text('__version__ = "99.0.0"\n')
    eventually(is_upgraded, 90)
    published = next(seqs)
    eventually(lambda: client.status().counts.messages == 2 * published)
    assert client.status().pid == process.daemon_pid(daemon.home) == daemon.process.pid
    os.kill(daemon.process.pid, signal.SIGTERM)
    assert daemon.process.wait(30) == 0
