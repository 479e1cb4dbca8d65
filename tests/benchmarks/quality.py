"""Recall@10 on the labelled sets, with the default settings."""

from benchmarks.measure import header, row
from benchmarks.stores import daemon_with
from support import labelled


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
        row(name, len(own), *(f"{100 * sum(each) / len(each):.1f}" for each in (own, everything)))
