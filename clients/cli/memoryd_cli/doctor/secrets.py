"""Secrets that were stored under older rules."""

from collections.abc import Iterator

from memoryd_cli.doctor.finding import Verdict, note, ok
from memoryd_cli.doctor.patient import Patient
from memoryd_protocol.errors import MemorydError


def stored(patient: Patient) -> Iterator[Verdict]:
    if not patient.home.database.exists():
        return
    from memoryd.actors.store import rescue

    try:
        count = rescue.count_secrets(patient.home)
    except MemorydError:
        # The check of the database says why it cannot be read.
        return
    if count:
        text = f"Stored texts that hold an unmasked secret: {count:,}. Prompts, tools and models get them masked."
        yield note(text, "Run `memoryd mask`, which shows each and masks it for good.")
    else:
        yield ok("None is stored unmasked.")
