"""Bringing followed files up to date just before they could be told, so that nothing has to watch them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from memoryd.actors.store.threads import Threads
from memoryd.bus.actor import Actor
from memoryd.rules.secrets.masking import masked
from memoryd.rules.text.containers import strip_injected
from memoryd.storage.tables.callers import Located
from memoryd.storage.transfer import followed
from memoryd.storage.transfer.followed import Site
from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import agent_files, following, versions
from memoryd_protocol.local.agent_files import Survey
from memoryd_protocol.transfer import MemoryRecord

_MOST_MEMORIES = 2_000


class _Seen(NamedTuple):
    site: Site
    watched: dict[Path, tuple[int, ...]]


class Follower:
    def __init__(self, actor: Actor, threads: Threads) -> None:
        self._actor, self._threads = actor, threads
        # By project, since its checkouts take turns.
        self._seen: dict[str, _Seen] = {}
        self._turn = trio.Lock()

    async def catch_up(self, asker: Located) -> None:
        """A failure leaves the request to be answered from what is stored."""
        self._actor.problems.pop("following", None)
        if not (self._actor.config.settings.enabled and following.file(self._actor.home).exists()):
            return
        try:
            for site in await self._threads.read(lambda tx: followed.sites(tx, asker)):
                if await trio.to_thread.run_sync(self._has_changed, site):
                    async with self._turn:
                        await self._renew(site)
        except MemorydError as error:
            self._actor.problems["following"] = f"Followed files are not kept current: {error}."

    def _has_changed(self, site: Site) -> bool:
        seen = self._seen.get(site.name)
        return not seen or seen.site != site or any(versions.of(p) != was for p, was in seen.watched.items())

    async def _renew(self, site: Site) -> None:
        if found := await trio.to_thread.run_sync(self._read, site):
            survey, records = found
            await self._threads.write(lambda tx: followed.renew(tx, site, survey.covered, records))
            self._seen[site.name] = _Seen(site, survey.watched)

    def _read(self, site: Site) -> tuple[Survey, list[MemoryRecord]] | None:
        """None if a request before this one has done it."""
        if not self._has_changed(site):
            return None
        home = self._actor.home
        choices = {path: versions.of(path) for path in (following.file(home), home.off_list)}
        survey = Survey(home, following.read(home), site.root, site.checkouts)
        survey.watched |= choices
        records: list[MemoryRecord] = []
        for file in survey.files:
            # It went just now, or its front matter is nested without end.
            with suppress(OSError, RecursionError):
                if len(records) < _MOST_MEMORIES:
                    records += _records(survey, file)
        return survey, masked(records[:_MOST_MEMORIES])


def _records(survey: Survey, file: Path) -> Iterator[MemoryRecord]:
    # Imported here, since the parsers are large and most requests find no change.
    from memoryd_protocol.local import markdown_files

    text, placing = survey.files[file]
    for record in markdown_files.records(file, strip_injected(text), placing):
        # The index's line goes with its note, which is the one to say it: else each would have to be deleted.
        if placing.is_note and markdown_files.linked_note(file, record.text):
            continue
        if not agent_files.only_imports(record.text):
            # YAML's escapes can make what is no text.
            with suppress(MemorydError, TypeError, UnicodeError):
                yield codec.convert(codec.loads(codec.dumps(record)), MemoryRecord)
