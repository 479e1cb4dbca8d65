"""Two real Syncthing instances on loopback. It runs only when `SYNCTHING` names the program."""

import os
import re
import socket
import subprocess

import pytest

from support.daemon import eventually

PROGRAM = os.environ.get("SYNCTHING")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAM, reason="set SYNCTHING to the program's path")]
OFF = (
    "globalAnnounceEnabled",
    "localAnnounceEnabled",
    "relaysEnabled",
    "natEnabled",
    "crashReportingEnabled",
)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


def config(drive, address, devices):
    shared = "".join(f'<device id="{id}"/>' for id in devices)
    known = "".join(f'<device id="{id}"><address>{at}</address></device>' for id, at in devices.items())
    return f"""<configuration version="37">
<folder id="memory" path="{drive}" type="sendreceive" rescanIntervalS="1">{shared}</folder>{known}
<gui enabled="false"/>
<options><listenAddress>{address}</listenAddress>{"".join(f"<{name}>false</{name}>" for name in OFF)}
<urAccepted>-1</urAccepted><autoUpgradeIntervalH>0</autoUpgradeIntervalH><startBrowser>false</startBrowser>
<stunKeepaliveStartS>0</stunKeepaliveStartS><reconnectionIntervalS>5</reconnectionIntervalS></options>
</configuration>"""


@pytest.fixture
def drives(scratch):
    homes, devices, started = [scratch / f"st{n}" for n in (1, 2)], {}, []
    for home in homes:
        made = subprocess.run(
            [PROGRAM, "generate", f"--home={home}"], check=True, capture_output=True, text=True
        )
        devices[re.search(r"(?:[A-Z2-7]{7}-){7}[A-Z2-7]{7}", made.stdout + made.stderr)[0]] = free_address()
    for home, address in zip(homes, devices.values(), strict=True):
        (home / "drive/.stfolder").mkdir(parents=True)
        (home / "config.xml").write_text(config(home / "drive", address, devices))
        command = [PROGRAM, "serve", f"--home={home}", "--no-browser", "--no-restart"]
        started.append(subprocess.Popen(command, env=os.environ | {"STNOUPGRADE": "1", "STMONITORED": "1"}))
    yield [home / "drive" for home in homes]
    for each in started:
        each.terminate()
        each.wait(30)


def test_a_write_and_an_erase_cross_through_syncthing(machine, drives):
    a, b = machine("a"), machine("b")
    key = a.call("sync.add", target=str(drives[0]))["key"]
    b.call("sync.add", target=str(drives[1]), key=key)
    id = a.write("The vault opens with xylophone")
    b.write("From the second")
    eventually(lambda: a.sync() and b.sync() and len(a.texts()) == len(b.texts()) == 2, 60)
    b.call("memory.erase", id=id)
    eventually(lambda: b.sync() and a.sync() and a.texts() == ["From the second"], 60)
    assert a.files_holding("xylophone") == b.files_holding("xylophone") == []
    assert [path for drive in drives for path in drive.rglob("*sync-conflict*")] == []
