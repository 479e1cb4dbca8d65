"""The files that ship with the command and are not Python."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def folder(name: str) -> Path:
    """A folder by its path in the repository. The wheel carries it at the same path under `assets/`."""
    packaged = _PACKAGE / "assets" / name
    return packaged if packaged.is_dir() else _PACKAGE.parents[2] / name
