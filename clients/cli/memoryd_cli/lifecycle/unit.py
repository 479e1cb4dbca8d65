"""The systemd user unit: its text, its place and its manager. Standard library only."""

import os
import re
from pathlib import Path

from memoryd_cli import assets
from memoryd_cli.lifecycle import control, process
from memoryd_protocol.local.home import Home

KIND = "systemd unit"
NEEDS = "systemd user manager"
HOW_TO_REACH = "If this machine does run systemd, log in directly (not by su or sudo) and try again."
NAME = "memoryd.service"
_JOURNAL = "`journalctl --user -u memoryd`"
_SYSTEMCTL = ("systemctl", "--user")


def path() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    return config / "systemd" / "user" / NAME


def link() -> Path:
    """What `systemctl enable` makes."""
    return path().parent / "default.target.wants" / NAME


def render(home: Home, command: tuple[str, ...] = process.SERVE_COMMAND) -> str:
    text = (assets.folder("systemd") / NAME).read_text("utf-8")
    text = re.sub(r"(?m)^ExecStart=.*", lambda _: _command_line(command), text)
    return re.sub(r"(?m)^Environment=MEMORYD_HOME=.*", lambda _: _home_line(home), text)


def is_installed_for(home: Home) -> bool:
    try:
        return _home_line(home) in path().read_text("utf-8", "replace").splitlines()
    except OSError:
        return False


def log_location(home: Home) -> str:
    return _JOURNAL


def reach() -> None:
    control.run(*_SYSTEMCTL, "show-environment")


def trouble() -> control.Trouble | None:
    if not control.succeeds(*_SYSTEMCTL, "is-enabled", NAME):
        text = "The service is installed, but not enabled, so it does not start at login."
        return control.Trouble(text, control.REINSTALL)
    if control.succeeds(*_SYSTEMCTL, "is-failed", NAME):
        fix = f"See {_JOURNAL}, then run `systemctl --user reset-failed memoryd` and `memoryd start`."
        return control.Trouble("The service is installed, but systemd reports that it failed.", fix)
    return None


def start(home: Home) -> None:
    control.run(*_SYSTEMCTL, "start", NAME)


def load(home: Home) -> None:
    reread()
    control.run(*_SYSTEMCTL, "enable", NAME)
    # A daemon that was started by hand holds the home, and would turn the service away.
    process.stop(home)
    control.run(*_SYSTEMCTL, "restart", NAME)


def unload() -> None:
    try:
        control.run(*_SYSTEMCTL, "disable", "--now", NAME)
    finally:
        # `disable` removes this link, unless there was no manager to ask.
        link().unlink(missing_ok=True)


def reread() -> None:
    control.run(*_SYSTEMCTL, "daemon-reload")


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
