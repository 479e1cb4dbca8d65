"""`soul.md`, which says who the agent is, and `user.md`, which describes the person. Only people write them."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta

from memoryd_protocol.common import Change, Result

MAX_IDENTITY_CHARS = 100_000
IdentityText = Annotated[str, Meta(max_length=MAX_IDENTITY_CHARS)]


class Identity(Result, frozen=True, kw_only=True):
    soul: str = ""
    user: str = ""


class SavedIdentity(Identity, frozen=True, kw_only=True):
    # How many characters of `soul` are beyond `prompt.soul_chars`, and so in no prompt.
    soul_cut: int = 0


class SetIdentity(Change, frozen=True):
    soul: IdentityText | None = None
    user: IdentityText | None = None
