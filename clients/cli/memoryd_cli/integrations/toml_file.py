"""Editing one table of a TOML file a statement at a time, so that every other byte stays as it was."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from memoryd_cli.integrations.text_file import LayoutError, TextFile

Place = tuple[str, ...]

_KEY = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^="'])+=[ \t]*""")


class _Statement(NamedTuple):
    """A header, a key with its value, a comment or a blank line. The last two have no place."""

    text: str
    place: Place = ()
    is_header: bool = False


class TomlFile(TextFile):
    def __init__(self, content: bytes | None) -> None:
        super().__init__(content)
        try:
            tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise LayoutError(f"is not valid TOML: {error}.") from None

    def get(self, place: Place) -> Any:
        """None if it is absent."""
        return _at(tomllib.loads(self.text), place)

    def put(self, place: Place, table: dict[str, Any]) -> None:
        """A table that is there keeps its position and layout, if it has all the keys."""
        before = tomllib.loads(self.text)
        self.text = "".join(_updated(each, place, before, table) for each in _statements(self.text))
        if self.get(place) != table:
            self.remove(place, None)
            lines = [f"[{'.'.join(place)}]", *(_pair(key, value) for key, value in table.items()), ""]
            gap = "" if not self.text else self.newline * (1 if self.text.endswith("\n") else 2)
            self.text += gap + self.newline.join(lines)
        self._check(before, place, table)

    def remove(self, place: Place, original: "TomlFile | None") -> None:
        """Comments stay, wherever they are."""
        before = tomllib.loads(self.text)
        kept: list[str] = []
        is_ours = False
        for statement in _statements(self.text):
            if not (is_ours := statement.place[: len(place)] == place):
                kept.append(statement.text)
            elif statement.is_header and kept and not kept[-1].strip():
                kept.pop()
        self.text = "".join(kept)
        if is_ours and original and original.text and not original.text.endswith("\n"):
            self.text = self.text.removesuffix(self.newline)
        self._check(before, place, None)

    def _check(self, before: dict[str, Any], place: Place, table: dict[str, Any] | None) -> None:
        """The result is read back, so that a layout which was not foreseen is refused and not damaged."""
        try:
            after = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError:
            after = None
        # As text, since a `nan` does not equal itself.
        if (
            after is None
            or _at(after, place) != table
            or repr(_rest(after, place)) != repr(_rest(before, place))
        ):
            raise LayoutError(f"cannot be edited safely. Write `{place[0]}` as [{place[0]}.NAME] tables.")


def _statements(text: str) -> Iterator[_Statement]:
    table: Place = ()
    pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        try:
            parsed = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue  # A value that runs over several lines.
        if not parsed:
            yield _Statement(pending)
        elif pending.lstrip().startswith("["):
            table = _only_place(parsed)
            yield _Statement(pending, table, is_header=True)
        else:
            yield _Statement(pending, table + _only_place(tomllib.loads(_key_text(pending) + "0")))
        pending = ""


def _updated(statement: _Statement, place: Place, before: dict[str, Any], table: dict[str, Any]) -> str:
    if statement.is_header or statement.place[: len(place)] != place:
        return statement.text
    wanted = _at(table, statement.place[len(place) :])
    if wanted is None or wanted == _at(before, statement.place):
        return statement.text
    ending = statement.text[len(statement.text.rstrip("\r\n")) :]
    return _key_text(statement.text) + _value(wanted) + ending


def _key_text(statement: str) -> str:
    """Up to the value."""
    key = _KEY.match(statement)
    assert key
    return key[0]


def _only_place(parsed: object) -> Place:
    if not isinstance(parsed, dict) or not parsed:
        return ()
    [(key, inner)] = parsed.items()
    return (key, *_only_place(inner))


def _at(value: Any, place: Place) -> Any:
    for key in place:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _rest(value: Any, place: Place) -> Any:
    """All but what is at `place`, in a form that does not depend on where that stood."""
    if not isinstance(value, dict) or not place:
        return value if place else None
    others = {key: inner for key, inner in value.items() if key != place[0]}
    return others, _rest(value.get(place[0], {}), place[1:])


def _pair(key: str, value: object) -> str:
    return f"{tomlkit.key(key).as_string()} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(key, inner) for key, inner in value.items()) + " }"
    return str(tomlkit.item(value).as_string())
