"""The unit, under systemd's verifier and a stand-in `systemctl`. No real manager takes part."""

import os
import shlex
import shutil
import subprocess

import pytest

from memoryd_cli.lifecycle import process, unit
from memoryd_protocol.local.home import Home
from support.daemon import MEMORYD


def install_by_hand(home):
    unit.path().parent.mkdir(parents=True)
    unit.path().write_text(unit.render(home))


def setting(text, name):
    return next(line.partition("=")[2] for line in text.splitlines() if line.startswith(f"{name}="))


def test_install_takes_over_from_a_running_daemon_and_uninstall_undoes_it(memoryd, manager, daemon, scratch):
    calls = manager()
    config = scratch / "config"
    file = config / "systemd/user/memoryd.service"
    assert str(file) in memoryd("service", "install", XDG_CONFIG_HOME=str(config))
    assert calls()[1:] == ["daemon-reload", "enable memoryd.service", "restart memoryd.service"]
    assert daemon.process.wait(30) == 0
    assert setting(file.read_text(), "Environment") == f"MEMORYD_HOME={daemon.home.root}"

    daemon.start()
    second = subprocess.run(shlex.split(setting(file.read_text(), "ExecStart")), capture_output=True)
    assert str(second.returncode) == setting(file.read_text(), "RestartPreventExitStatus")

    assert memoryd.json("service", "uninstall", XDG_CONFIG_HOME=str(config))["removed"] is True
    assert calls()[4:] == ["disable --now memoryd.service", "daemon-reload"]
    assert not file.exists()
    assert daemon.home.database.exists()


def test_without_a_manager_nothing_is_installed_and_the_way_out_is_named(memoryd, manager, folder):
    assert "no `systemctl`" in memoryd.fails("service", "install", PATH=folder("empty"))
    manager("echo 'Failed to connect to bus' >&2; exit 1")
    complaint = memoryd.fails("service", "install")
    assert "Failed to connect to bus" in complaint
    assert "memoryd start" in complaint
    assert not unit.path().exists()


def test_another_homes_unit_is_neither_started_nor_replaced_unasked(memoryd, manager, home, scratch):
    calls = manager()
    install_by_hand(Home(scratch / "other"))
    assert memoryd.json("start")["started"] is True
    assert calls() == []
    assert "--yes" in memoryd.fails("service", "install")
    assert not unit.is_installed_for(home)
    memoryd("service", "install", "--yes")
    assert unit.is_installed_for(home)


def test_autostart_goes_through_the_manager(memoryd, manager, home):
    launch = f'"{MEMORYD}" serve >/dev/null 2>&1 &'
    calls = manager(f"{launch} while kill -0 $! && [ ! -S {home.rpc_socket} ]; do sleep 0.05; done")
    install_by_hand(home)
    assert memoryd.json("list", MEMORYD_AUTOSTART="1")["hits"] == []
    assert calls() == ["start memoryd.service"]
    assert not home.log.exists()


def test_a_broken_manager_blocks_neither_autostart_nor_uninstall(memoryd, manager, home):
    manager("exit 1")
    install_by_hand(home)
    assert memoryd.json("list", MEMORYD_AUTOSTART="1")["hits"] == []
    assert process.is_listening(home)
    assert "memoryd stop" in memoryd.run("service", "uninstall").stderr
    assert not unit.path().exists()


def test_paths_are_quoted_by_systemds_rules():
    text = unit.render(Home('/data/my "100%" $HOME'), ("/my env/50%/$x/python", "serve"))
    assert setting(text, "Environment") == r'"MEMORYD_HOME=/data/my \"100%%\" $HOME"'
    assert setting(text, "ExecStart") == '/usr/bin/env "/my env/50%%/$$x/python" serve'


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd's verifier is not installed")
@pytest.mark.parametrize("name", ["plain", "my 记忆 100%", "it's $HOME"])
def test_systemd_accepts_the_unit(name, script, scratch, folder):
    file = scratch / "memoryd.service"
    file.write_text(unit.render(Home(scratch / name), (str(script(name, "")), "serve")))
    verified = subprocess.run(
        ["systemd-analyze", "--user", "verify", "--recursive-errors=no", file],
        env={"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "XDG_RUNTIME_DIR": folder("runtime")},
        capture_output=True,
        text=True,
    )
    assert verified.returncode == 0, verified.stderr
    assert "memoryd.service" not in verified.stderr
