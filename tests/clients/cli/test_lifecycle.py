import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memoryd_cli.lifecycle import logfile, process
from memoryd_protocol import __version__
from support.daemon import MEMORYD, eventually


def test_version(memoryd):
    assert memoryd("--version") == f"memoryd {__version__}\n"


def test_status_and_stop_never_start_a_daemon(memoryd, home):
    assert "memoryd start" in memoryd.fails("list")
    stopped = memoryd.run("status", "--json", code=3, MEMORYD_AUTOSTART="1")
    assert json.loads(stopped.stdout)["running"] is False
    assert "not running" in stopped.stderr
    assert "not running" in memoryd("stop", MEMORYD_AUTOSTART="1")
    assert not home.root.exists()


def test_status_then_stop_which_waits_even_for_a_suspended_daemon(memoryd, daemon):
    assert f"running (pid {daemon.process.pid})" in memoryd("status")
    daemon.freeze()
    assert memoryd.json("stop") == {"stopped": True, "pid": daemon.process.pid}
    assert not process.is_locked(daemon.home)
    assert daemon.process.wait(30) == 0


def test_stop_spares_a_process_that_got_a_dead_daemons_pid(memoryd, home):
    home.create()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        home.lock.write_text(f"{bystander.pid}\n")
        assert memoryd.json("stop")["stopped"] is False
    assert bystander.returncode == 0


def test_a_command_starts_a_detached_daemon_and_another_after_a_kill(memoryd, home):
    assert memoryd.json("list", MEMORYD_AUTOSTART="1", MEMORYD_OFF="1")["hits"] == []
    pid = process.daemon_pid(home)
    assert os.getsid(pid) == pid
    assert home.log.stat().st_mode & 0o777 == 0o600
    if sys.platform == "linux":
        assert os.readlink(f"/proc/{pid}/cwd") == "/"
        assert b"MEMORYD_OFF" not in Path(f"/proc/{pid}/environ").read_bytes()

    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not process.is_locked(home))
    assert memoryd("remember", "It came back", MEMORYD_AUTOSTART="1").startswith("Created")


@pytest.mark.slow
def test_twenty_simultaneous_starts_launch_one_daemon(home):
    starts = [subprocess.Popen([MEMORYD, "start", "--json"], stdout=subprocess.PIPE) for _ in range(20)]
    results = [json.loads(start.communicate()[0]) for start in starts]
    assert [start.returncode for start in starts] == [0] * 20
    assert sum(result["started"] for result in results) == 1
    assert {result["pid"] for result in results} == {process.daemon_pid(home)}
    assert "already running" not in home.log.read_text()


def test_a_failed_start_shows_the_daemons_reason(memoryd, home):
    home.create()
    home.database.write_text("This is no database. " * 100)
    complaint = memoryd.fails("start")
    assert json.loads(home.log.read_text().splitlines()[-1])["reason"] in complaint


def test_a_home_that_cannot_be_made_is_named(memoryd, home):
    home.root.write_text("a file")
    assert str(home.root) in memoryd.fails("start")


def test_the_log_is_rotated_while_the_daemon_runs(memoryd, home, stopped_daemon):
    memoryd("start")
    home.log.with_suffix(".log.1").write_text("older still")
    os.truncate(home.log, logfile.MAX_BYTES)
    stopped_daemon.client.call("memory.write", text="One more line for the log")
    process.stop(home)
    assert home.log.with_suffix(".log.1").stat().st_size >= logfile.MAX_BYTES
    assert json.loads(home.log.read_text().splitlines()[-1])["event"] == "stopped"
    assert home.log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("module", ["main", "lifecycle.autostart", "commands.serve"])
def test_the_short_paths_import_only_the_standard_library(module):
    code = (
        f"import sys; old = {{*sys.modules}}; import memoryd_cli.{module}; print(*sys.modules.keys() - old)"
    )
    loaded = {
        name.split(".")[0]
        for name in subprocess.check_output([sys.executable, "-c", code], text=True).split()
    }
    assert loaded - sys.stdlib_module_names <= {"memoryd_cli", "memoryd_protocol"}
