"""The labelled retrieval sets. They are not part of the project: the variable RECALL_DATA names their folder."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(named).resolve() if (named := os.environ.get("RECALL_DATA")) else None
UNSET = "set RECALL_DATA to the folder of the labelled retrieval data"


def haystacks(name):
    """Once a folder is named, a set that it lacks is a failure."""
    if FOLDER is None:
        pytest.skip(UNSET)
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]
