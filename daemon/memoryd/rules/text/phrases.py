"""Text for the model, in both languages."""

from __future__ import annotations

from typing import NamedTuple

from memoryd_protocol.common import Language


class Phrase(NamedTuple):
    en: str
    zh: str

    def __call__(self, language: Language, **values: object) -> str:
        """Stored text may be among `values`: it is inserted, never read as a template."""
        return (self.zh if language == "zh" else self.en).format(**values)
