"""The systemd user unit: its text, its place and its manager. Standard library only."""

import os
import re
import subprocess
from pathlib import Path

from memoryd_cli import assets
from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle.process import SERVE_COMMAND
from memoryd_protocol.local.home import Home

NAME = "memoryd.service"
JOURNAL_COMMAND = "journalctl --user -u memoryd"
# Above systemd's default of 90 s for a start, so that its verdict comes first.
_SYSTEMCTL_SECONDS = 100


class ManagerError(CommandError):
    """`systemctl --user` is missing, reaches no manager, or reports a failure."""


def path() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    return config / "systemd" / "user" / NAME


def link() -> Path:
    """What `systemctl enable` makes."""
    return path().parent / "default.target.wants" / NAME


def render(home: Home, command: tuple[str, ...] = SERVE_COMMAND) -> str:
    text = (assets.folder("systemd") / NAME).read_text("utf-8")
    text = re.sub(r"(?m)^ExecStart=.*", lambda _: _command_line(command), text)
    return re.sub(r"(?m)^Environment=MEMORYD_HOME=.*", lambda _: _home_line(home), text)


def is_installed_for(home: Home) -> bool:
    try:
        return _home_line(home) in path().read_text("utf-8", "replace").splitlines()
    except OSError:
        return False


def systemctl(*arguments: str) -> None:
    command = ["systemctl", "--user", *arguments]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SYSTEMCTL_SECONDS, check=False
        )
    except FileNotFoundError:
        raise ManagerError("There is no `systemctl` on this machine.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ManagerError(f"`{' '.join(command)}` failed: {error}") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
        raise ManagerError(f"`{' '.join(command)}` failed: {complaint}")


def _command_line(command: tuple[str, ...]) -> str:
    # systemd refuses quotes and backslashes in a program's path, and has no escape for `$` there.
    if re.search(r"""["'\\$]""", command[0]):
        command = ("/usr/bin/env", *command)
    return "ExecStart=" + " ".join(_quote(word.replace("$", "$$")) for word in command)


def _home_line(home: Home) -> str:
    # Variables are not expanded in Environment=, so `$` stays single.
    return "Environment=" + _quote(f"MEMORYD_HOME={home.root}")


def _quote(word: str) -> str:
    if re.fullmatch(r"[\w/.=-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f]", lambda control: rf"\x{ord(control[0]):02x}", escaped) + '"'
