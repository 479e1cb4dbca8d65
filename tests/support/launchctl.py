"""A stand-in `launchctl`, after its manual: `python launchctl.py STATE_FOLDER ARGUMENTS`. It really runs the job."""

import contextlib
import os
import plistlib
import signal
import subprocess
import sys
from pathlib import Path

state, order, target, *rest = Path(sys.argv[1]), *sys.argv[2:]
loaded, disabled, pid = state / "loaded", state / "disabled", state / "pid"
domain = f"gui/{os.getuid()}"


def launch():
    job = plistlib.loads(loaded.read_bytes())
    with open(job["StandardOutPath"], "a") as out, open(job["StandardErrorPath"], "a") as errors:
        started = subprocess.Popen(
            job["ProgramArguments"],
            env={"PATH": os.defpath, "HOME": os.environ["HOME"]} | job["EnvironmentVariables"],
            cwd=job["WorkingDirectory"],
            umask=job["Umask"],
            stdout=out,
            stderr=errors,
            start_new_session=True,
        )
    pid.write_text(str(started.pid))


if (state / "logged-out").exists():
    sys.exit("Could not find domain for user gui")
elif (order, target) == ("print", domain):
    pass
elif (order, target) == ("bootstrap", domain):
    file = Path(*rest)
    if loaded.exists() or disabled.exists() or file.stat().st_mode & 0o022:
        sys.exit("Bootstrap failed: 5: Input/output error")
    loaded.write_bytes(file.read_bytes())
    if plistlib.loads(loaded.read_bytes())["RunAtLoad"]:
        launch()
elif order == "enable":
    disabled.unlink(missing_ok=True)
elif not loaded.exists() or target != f"{domain}/{plistlib.loads(loaded.read_bytes())['Label']}":
    sys.exit("Could not find service in domain")
elif order == "kickstart":
    launch()
elif order == "bootout":
    with contextlib.suppress(ProcessLookupError):
        os.kill(int(pid.read_text()), signal.SIGTERM)
    loaded.unlink()
elif order != "print":
    sys.exit(f"Unrecognized subcommand: {order}")
