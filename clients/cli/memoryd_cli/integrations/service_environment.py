"""What the daemon needs of the shell and a service would not inherit: the key, the proxy, its certificates."""

import contextlib
import os
import re
from pathlib import Path

from memoryd_cli.integrations.plan import content_of
from memoryd_cli.lifecycle import managers, unit
from memoryd_protocol.local import saved_settings
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.models import SAVED_KEY_PREFIX

_PROXIES = ("https_proxy", "all_proxy", "no_proxy")
_NETWORK = (*_PROXIES, *map(str.upper, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR")


def save(home: Home) -> list[str]:
    """Returns the names of the variables. A key that was saved before outlasts a shell that has none."""
    key = _key_name(home)
    lines = {name: line for name, line in _saved(home).items() if name == key} | _of_the_shell(home)
    if not lines:
        remove(home)
        return []
    home.create()
    write_atomically(
        home.service_environment, os.fsencode("".join(f"{line}\n" for line in lines.values())), 0o600
    )
    if managers.current() is unit:
        _write_drop_in(home)
    return _names(lines)


def remove(home: Home) -> None:
    home.service_environment.unlink(missing_ok=True)
    _drop_in().unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        _drop_in().parent.rmdir()


def unsaved(home: Home) -> list[str]:
    """The variables that this shell has, and the service lacks or has otherwise."""
    saved = _saved(home)
    return _names({name: line for name, line in _of_the_shell(home).items() if saved.get(name) != line})


def _write_drop_in(home: Home) -> None:
    # systemd expands specifiers and wildcards in this path.
    path = re.sub(r"[\\*?\[]", r"\\\g<0>", str(home.service_environment)).replace("%", "%%")
    _drop_in().parent.mkdir(parents=True, exist_ok=True)
    write_atomically(_drop_in(), os.fsencode(f"[Service]\nEnvironmentFile=-{path}\n"))


def _drop_in() -> Path:
    return unit.path().with_name(f"{unit.NAME}.d") / "00-shell.conf"


def _key_name(home: Home) -> str:
    return SAVED_KEY_PREFIX + saved_settings.in_force(home)[0].model.key_env


def _of_the_shell(home: Home) -> dict[str, str]:
    lines = {}
    for name in (_key_name(home), *_NETWORK):
        value = os.environ.get(name.removeprefix(SAVED_KEY_PREFIX), "").strip()
        if value and value.isprintable():
            escaped = re.sub(r'["\\`$]', r"\\\g<0>", value)
            lines[name] = f'{name}="{escaped}"'
    return lines


def _saved(home: Home) -> dict[str, str]:
    return {
        line.partition("=")[0]: line
        for line in os.fsdecode(content_of(home.service_environment) or b"").splitlines()
    }


def _names(lines: dict[str, str]) -> list[str]:
    return [name.removeprefix(SAVED_KEY_PREFIX) for name in lines]
