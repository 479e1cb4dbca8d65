"""Timing and reporting."""

import math
import time


def timed(call, /, *arguments, **params):
    """Seconds taken, and the result."""
    start = time.perf_counter()
    result = call(*arguments, **params)
    return time.perf_counter() - start, result


def percentile(samples, rank):
    """By nearest rank, so it is always a time that was measured."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names):
    row(*names)
    print("|---" * len(names) + "|")
