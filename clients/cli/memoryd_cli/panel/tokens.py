"""The secrets that open the panel."""

import fcntl
import os
import secrets

from memoryd_protocol.local.home import Home

_TOKEN_BYTES = 32


class Tokens:
    def __init__(self, lasting: str | None = None) -> None:
        self.main = lasting or _new()
        self._single_use: str | None = None

    def for_one_use(self) -> str:
        """For a browser's command line, which every user of the machine can read."""
        self._single_use = _new()
        return self._single_use

    def redeem(self, offered: str) -> bool:
        if self._single_use and secrets.compare_digest(offered.encode(), self._single_use.encode()):
            self._single_use = None
            return True
        return False

    def accepts(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self.main.encode())


def of_dsh(home: Home) -> str:
    """It is kept, so that the page inside dsh asks for it only once."""
    home.create()
    with open(os.open(home.run / "panel.token", os.O_RDWR | os.O_CREAT, 0o600), "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        # 0.1.0's shorter token lives on in browsers' cookies, which reach other ports.
        if len(token := file.read().strip()) < 2 * _TOKEN_BYTES:
            file.seek(0)
            file.truncate()
            file.write(token := _new())
    return token


def _new() -> str:
    return secrets.token_hex(_TOKEN_BYTES)
