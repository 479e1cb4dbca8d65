"""Sending a source's records to the daemon, a batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice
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

    def skip(self, reason: str) -> None:
        self.counts["entry"]["skipped"] += 1
        self.reasons[reason] += 1


def send(source: Source, run: str | None) -> Tally:
    """With no run, nothing changes."""
    tally, done = Tally(), 0
    projects: dict[str, dict[str, Any]] = {each.id: msgspec.to_builtins(each) for each in source.projects}
    with progress.bar(source.path.name) as show:
        for batch in _batches(source, tally, is_dry=run is None):
            projects |= {str(each.get("id")): each for each in batch if each.get("type") == "project"}
            named = [projects[id] for id in {str(each.get("project")) for each in batch} if id in projects]
            imported = call(methods.IMPORT_ADD, records=batch, projects=named, run=run)
            for sort, counts in imported.counts.items():
                tally.counts[sort].update(counts)
            tally.reasons.update(imported.reasons)
            show(done := done + len(batch), source.total and max(source.total, done))
    return tally


def _batches(source: Source, tally: Tally, *, is_dry: bool) -> Iterator[list[dict[str, Any]]]:
    batch, size = list[dict[str, Any]](), 0
    for record in source.records:
        if isinstance(record, Skipped):
            tally.skip(record.reason)
            continue
        parts = _fitted(codec.dumps(msgspec.to_builtins(record)))
        # A dry run keeps no memory for the rest of its history to join.
        for encoded in islice(parts, 1 if is_dry else None):
            if len(encoded) > _LARGEST_RECORD_BYTES:
                tally.skip("it is too large to send")
                continue
            batch.append(codec.loads(encoded))
            if len(batch) == _BATCH_RECORDS or (size := size + len(encoded)) > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _fitted(encoded: bytes) -> Iterator[bytes]:
    record = codec.loads(encoded) if len(encoded) > _LARGEST_RECORD_BYTES else {}
    if record.get("type") == "event":
        yield codec.dumps(cutting.fitted_event(record))
    elif isinstance(history := record.get("history"), list) and history:
        # The newest versions go with the memory, and the older ones follow.
        while history:
            sizes = accumulate(len(codec.dumps(change)) for change in reversed(history))
            fitting = max(1, sum(size < _LARGEST_RECORD_BYTES - _BATCH_BYTES for size in sizes))
            yield codec.dumps(record | {"history": history[-fitting:]})
            history = history[:-fitting]
            record = {"type": "history", "memory": record.get("id", record.get("memory"))}
    else:
        yield encoded
