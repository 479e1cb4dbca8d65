"""The fault suite has a quick form, and a long one that `make soak` runs."""

import os

LONG = os.environ.get("SOAK") == "1"


def sized(quick, long):
    return long if LONG else quick
