"""Which memory each line of a followed file went into, so that a line that was taken back returns from no file.

Only hashes are kept, and they outlast the memory, its snapshot and its project.
"""

from __future__ import annotations

import hashlib
from pathlib import Path

from memoryd.rules.text.sameness import canonical, fingerprint
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.memory import deletion
from memoryd.storage.tables import erased_ids

_GLOBAL = "global"
_REWORDED = """SELECT 1 FROM revisions WHERE revisions.memory = {} AND before -> 'text' NOT NULL
    AND revisions.origin ->> 'by' IN ('person', 'agent')"""
_PUT_AWAY = "(hidden OR archive_reason = 'forgotten' OR superseded_by NOT NULL)"
_TAKEN_BACK = f"""
SELECT 1 FROM followed_lines LEFT JOIN memories ON memories.id = followed_lines.memory
WHERE line IN (SELECT value FROM json_each(?))
    AND (memories.id IS NULL OR {_PUT_AWAY} OR EXISTS ({_REWORDED.format("memories.id")}))"""
_EQUAL = "fingerprint = ?1 AND +owner IN (?2, 'global')"


def is_reworded(tx: Transaction, id: str) -> bool:
    return bool(tx.value(_REWORDED.format("?"), id))


class Lines:
    def __init__(self, tx: Transaction, project: str | None, root: Path | None) -> None:
        self._tx = tx
        self.owner = f"project:{project}" if project else _GLOBAL
        # The project holds for its other checkouts, and the folder after the project is linked or erased.
        self._keys = [self.owner, str(root)] if root else [self.owner]
        imported = (
            "owner = ? AND memory -> 'origin' ->> 'by' = 'import'"
            " AND id NOT IN (SELECT memory FROM followed_lines)"
        )
        for snapshot in deletion.snapshots(tx, imported, self.owner):
            self.note(snapshot.memory.id, snapshot.memory.text)

    def has(self, memory: str) -> bool:
        return bool(self._tx.value("SELECT 1 FROM followed_lines WHERE memory = ?", memory))

    def note(self, memory: str, text: str) -> None:
        hashes = [_hash(key, _plain(line)) for line in _statements(text) for key in self._keys]
        self._tx.run("INSERT OR IGNORE INTO followed_lines SELECT value, ? FROM json_each(?)", memory, hashes)

    def not_taken_back(self, id: str, text: str) -> str:
        """The part of `text` that nobody has deleted, forgotten, hidden or corrected. Empty if it says nothing."""
        tx = self._tx
        equal = tx.column(
            f"SELECT id FROM snapshots WHERE {_EQUAL}"
            " AND coalesce(memory ->> 'archive_reason', 'forgotten') = 'forgotten'"
            f" UNION ALL SELECT id FROM memories WHERE {_EQUAL} AND {_PUT_AWAY}",
            *(fingerprint(text), self.owner),
        )
        if erased_ids.has_any(tx, [id]) or deletion.is_deleted(tx, id):
            equal.append(id)
        for each in equal:
            self.note(each, text)
        statements = _statements(text)
        gone = {
            line
            for line in statements
            if tx.value(_TAKEN_BACK, [_hash(key, _plain(line)) for key in (*self._keys, _GLOBAL)])
        }
        rest = "\n".join(line for line in text.split("\n") if line not in gone).strip()
        return "" if gone >= {*statements} else rest

    @staticmethod
    def id_of_rest(id: str, text: str) -> str:
        return _hash(id, text)


def _statements(text: str) -> list[str]:
    """A line that leads into others, such as "Never:", belongs to each of them."""
    lines = [line for line in text.split("\n") if any(map(str.isalnum, line))]
    leads = (":", "：")
    said = [
        line for line in lines if not (line.rstrip("*_ ").endswith(leads) or line.lstrip().startswith("```"))
    ]
    return said or text.split("\n")


def _plain(line: str) -> str:
    return canonical(line.strip().lstrip("-+* "))


def _hash(key: str, text: str) -> str:
    return hashlib.blake2b(f"{key}\0{text}".encode(), digest_size=8).hexdigest()
