"""Recall@10 on the labelled sets, with the default settings."""

from itertools import compress
from statistics import mean

from benchmarks.measure import header, row
from benchmarks.stores import daemon_with
from support import labelled

_ANSWERS = {None: "", False: ", answers in Chinese", True: ", answers in English"}


def main():
    header("Set", "Questions", "Its own source", "All sources")
    for name in labelled.SETS:
        with daemon_with(0) as daemon:
            loaded = labelled.load(daemon.client, name)
            # So that episodes compete too.
            daemon.client.call("summary.run", wait=50)
            own, everything = (
                labelled.shares(daemon.client, loaded, each) for each in ([labelled.SETS[name]], None)
            )
        sorts = [each.get("across") for _, questions, _ in loaded for each in questions]
        for sort in dict.fromkeys(sorts):
            chosen = [list(compress(each, [other == sort for other in sorts])) for each in (own, everything)]
            row(name + _ANSWERS[sort], len(chosen[0]), *(f"{100 * mean(each):.1f}" for each in chosen))
