"""The settings as the home's files give them, for commands that must not start a daemon."""

import tomllib
from pathlib import Path

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home
from memoryd_protocol.settings import Settings


def read(home: Home) -> tuple[Settings, str | None]:
    """Those in force, and what is wrong with `config.toml`. The daemon falls back in the same way."""
    settings, problem = _parse(home.config)
    return _parse(home.run / "last-good.toml")[0] if problem else settings, problem


def _parse(path: Path) -> tuple[Settings, str | None]:
    try:
        return codec.convert(tomllib.loads(path.read_text("utf-8-sig")), Settings), None
    except FileNotFoundError:
        return Settings(), None
    except UnicodeDecodeError:
        return Settings(), "it is not UTF-8 text"
    except (OSError, tomllib.TOMLDecodeError, MemorydError) as error:
        return Settings(), str(error)
