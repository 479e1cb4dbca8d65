"""Logging: readable on a terminal, JSON elsewhere, and never with stored text."""

from __future__ import annotations

import sys
import traceback

import orjson
import structlog


def configure() -> None:
    terminal = sys.stderr.isatty()
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%H:%M:%S" if terminal else "iso", utc=not terminal),
            structlog.dev.ConsoleRenderer() if terminal else structlog.processors.JSONRenderer(_json),
        ],
        wrapper_class=structlog.make_filtering_bound_logger("info"),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )


def first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def where_it_broke(error: BaseException) -> dict[str, object]:
    """An exception's type and frames. Its message is left out, because it may quote a memory."""
    cause = first_cause(error)
    frames = traceback.extract_tb(cause.__traceback__)
    return {
        "error": type(cause).__name__,
        "frames": [f"{at.filename}:{at.lineno} {at.name}" for at in frames],
    }


def _json(event: object, **_: object) -> str:
    return orjson.dumps(event, default=str).decode()


class _Stderr:
    def info(self, line: str) -> None:
        try:
            sys.stderr.write(line + "\n")
        except OSError:
            # A full disk or a closed pipe under the log must not fail the request that is being logged.
            return

    warning = error = info
