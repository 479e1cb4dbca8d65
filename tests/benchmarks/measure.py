"""Timing and reporting."""

import math
import re
import time
from pathlib import Path


def timed(call, /, *arguments, **params):
    """Seconds taken, and the result."""
    start = time.perf_counter()
    result = call(*arguments, **params)
    return time.perf_counter() - start, result


def percentile(samples, rank):
    """By nearest rank, so it is always a time that was measured."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def resident(pid, field="VmRSS"):
    """In MB; 0 for a process that has just ended."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names):
    row(*names)
    print("|---" * len(names) + "|")
