"""Sending a source's records to the daemon, a batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import msgspec

from memoryd_cli.connection import call
from memoryd_cli.importers.source import Skipped, Source
from memoryd_cli.terminal import progress
from memoryd_protocol import codec, cutting, methods

# Small, since the daemon's one writer is busy with a batch until its end.
_BATCH_RECORDS, _BATCH_BYTES = 200, 1_000_000
_LARGEST_RECORD_BYTES = codec.MAX_REQUEST_BYTES - 2 * _BATCH_BYTES


@dataclass
class Tally:
    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    reasons: Counter[str] = field(default_factory=Counter)


def send(source: Source, run: str | None) -> Tally:
    """With no run, nothing changes."""
    tally, done = Tally(), 0
    projects: dict[str, dict[str, Any]] = {}
    with progress.bar(source.path.name) as show:
        for batch in _batches(source, tally):
            projects |= {str(each.get("id")): each for each in batch if each.get("type") == "project"}
            named = [projects[id] for id in {str(each.get("project")) for each in batch} if id in projects]
            imported = call(methods.IMPORT_ADD, records=batch, projects=named, run=run)
            for sort, counts in imported.counts.items():
                tally.counts[sort].update(counts)
            tally.reasons.update(imported.reasons)
            show(done := done + len(batch), source.total and max(source.total, done))
    return tally


def _batches(source: Source, tally: Tally) -> Iterator[list[dict[str, Any]]]:
    batch, size = list[dict[str, Any]](), 0
    for record in source.records:
        encoded = b"" if isinstance(record, Skipped) else codec.dumps(msgspec.to_builtins(record))
        if len(encoded) > _LARGEST_RECORD_BYTES:
            encoded = _fitted(encoded, tally)
        if isinstance(record, Skipped) or len(encoded) > _LARGEST_RECORD_BYTES:
            tally.counts["entry"]["skipped"] += 1
            tally.reasons[record.reason if isinstance(record, Skipped) else "it is too large to send"] += 1
            continue
        batch.append(codec.loads(encoded))
        if len(batch) == _BATCH_RECORDS or (size := size + len(encoded)) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _fitted(encoded: bytes, tally: Tally) -> bytes:
    record = codec.loads(encoded)
    if record.get("type") == "event":
        return codec.dumps(cutting.fitted_event(record))
    if isinstance(history := record.get("history"), list):
        excess = len(encoded) - _LARGEST_RECORD_BYTES
        freed = accumulate((len(codec.dumps(change)) for change in history), initial=0)
        left_out = min(sum(size < excess for size in freed), len(history))
        tally.reasons["an old version of a memory whose history is too large to send"] += left_out
        return codec.dumps(record | {"history": history[left_out:]})
    return encoded
