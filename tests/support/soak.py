"""The fault suite has a quick form, and a long one that `make soak` runs."""

import os

import structlog

LONG = os.environ.get("SOAK") == "1"
if LONG:
    # Its output is not captured, and the log of a daemon in this process would bury the figures.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


def sized(quick, long):
    return long if LONG else quick
