"""`doctor --call-model`, and what the service is given of the shell. `systemctl` is a stand-in."""

import stat
import subprocess

from memoryd_cli.lifecycle import unit
from support.endpoint import status

KEY = 'a-key-with-$HOME-"and"-`more`\\'


def test_doctor_calls_the_model_only_when_asked_and_shows_what_it_said(memoryd, manager, client, endpoint):
    manager("exit 1")
    assert "no model to call" in memoryd("doctor", "--call-model", code=1)
    client.set_settings(endpoint.settings())
    memoryd("doctor")
    assert endpoint.requests == []
    endpoint.script.append(status(400, "Please pass a valid API key."))
    assert "Please pass a valid API key." in memoryd("doctor", "--call-model", code=1)
    assert "endpoint/scripted answered." in memoryd("doctor", "--call-model")
    assert (len(endpoint.requests), client.call("usage.get")["today"]) == (2, 110)
    assert len(str(endpoint.requests[0]["messages"])) < 200


def test_the_service_gets_the_shells_key_and_proxy(memoryd, manager, stopped_daemon, endpoint, scratch):
    manager()
    done = memoryd.run("service", "install", MEMORYD_API_KEY=KEY, all_proxy=endpoint.url)
    assert ("MEMORYD_API_KEY, " in done.stderr, KEY in done.stdout + done.stderr) == (True, False)
    [drop_in] = unit.path().parent.glob("memoryd.service.d/*")
    file = stopped_daemon.home.root / "service.env"
    assert drop_in.read_text() == f"[Service]\nEnvironmentFile=-{file}\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    memoryd("service", "install", all_proxy=endpoint.url)

    # Within double quotes, systemd reads the file as a shell does.
    printed = subprocess.check_output(["/bin/sh", "-ac", '. "$0"; /usr/bin/env', file], env={}, text=True)
    given = dict(line.split("=", 1) for line in printed.splitlines())
    assert given["all_proxy"] == endpoint.url
    client = stopped_daemon.start(**given).client
    client.set_settings(endpoint.settings())
    client.call("model.check")
    (scratch / "key").write_text("a-newer-key")
    client.set_settings({"model.key_file": str(scratch / "key")})
    client.call("model.check")
    assert endpoint.authorizations == [f"Bearer {KEY}", "Bearer a-newer-key"]

    memoryd("service", "uninstall")
    assert (file.exists(), drop_in.parent.exists()) == (False, False)
