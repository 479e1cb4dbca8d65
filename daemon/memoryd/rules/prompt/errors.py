"""Whether a command's error is one that was met before.

Where and when it happened is left out: folders, places in the source, times, sizes and ids. What it is about stays:
names, codes, ports, and the name of a file that is its subject.
"""

from __future__ import annotations

import re

_MOST_CHARS = 4_000
_MASKED = re.compile(r"\[redacted\]")
_CUT_WORD = re.compile(r"(?<!\S)\S*…$")
_PLACE = re.compile(
    r"""(?x)
    (?<![\w./\\~@-]) (?:
        [\w./\\~@-]+\.[a-z]{1,6} (?: :\d+:\d+ | \(\d+,\d+\) | :\d{1,3}(?!\d) (?<!:443)(?<!:80)(?<!:22)
                                | "?,?\ (?:on\ )?line\ \d+ )
      | [\w./\\~@-]+\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|c|cpp|h|sh):\d+
      | (?:in|at|from|under)\ ['"]?[~.\w-]*/[\w./@-]+
      | (?:\./|/)[\w./-]+(?=:\ (?:line\ )?\d+:)
      | \d{4}-\d\d-\d\d[t\ ]?[\d:.,]*z? | \d\d:\d\d:\d\d[.,\d]*
      | (?=[a-f-]*\d)[\da-f]{7,}(?:-[\da-f]{4,})*\b
      | 0x[\da-f]{9,}
    )"""
)
_PATH = re.compile(r"(?<![\w@./\\~-])[\w.~-]*(?:[/\\][\w.@~-]+)+")
_RANDOM = re.compile(r"^tmp\w{6,}|[-_.](?=[a-z]*\d)[a-z\d]{5,}(?=\.|$)|\d+")
_CODE = re.compile(
    r"(?:\b(?:port|version|errno|error|status|http|signal|ora)[ :-]{1,2}|[\w:\]]:)(\d+)\b"
    r"|(?<![\w.])(?<!line )(?<!position )(?<!pid )(?<!after )([45][012]\d)(?![\w.])"
)
_WORD = re.compile(r"[a-z\d_]+(?:[.-][a-z\d_]+)*|[\u3400-\u9fff]")
_QUANTITY = re.compile(r"v?[\d.-]+(?:[kmg]i?b?|m?s|b)?")
_CLAUSE_END = re.compile(r": | - |[.,;] |[，。；：()\[\]]")
_FILLER = frozenset(
    re.findall(
        r"\S+",
        "a an the to of for in on at is was be has have been with by and or it this that from as t s error errors err"
        " fatal failed failure fail npm pnpm bash sh zsh dash line exit exited code status occurred 错 误 失 败",
    )
)
# Errors with quite different causes are made of these.
_COMMON = frozenset(
    re.findall(
        r"\S+",
        "no not such file files directory found command cannot can could couldn unable open read write find load run"
        " permission denied connection connect refused timed out timeout invalid unknown missing module named test"
        " tests passed failing build make process returned non-zero script exception traceback most recent call last"
        " assert assertionerror expected received got true false none null undefined elifecycle errno enoent eacces"
        " modulenotfounderror filenotfounderror compilation compile due previous aborting task execution syntax"
        " unexpected token syntaxerror typeerror valueerror keyerror 找 不 到 未 无 法 存 在 文 件 命 令",
    )
)
_ASSERTION = re.compile(r"(?i)\bassert|\bexpect(?:ed\b|\()|^(?:--- )?FAIL(?:ED)?:? ")


def words(error: str) -> frozenset[str]:
    text = _PLACE.sub(" ", _CUT_WORD.sub("", _MASKED.sub(" ", error[:_MOST_CHARS])).lower())
    codes = {one or other for one, other in _CODE.findall(text)}
    text = _PATH.sub(lambda path: _RANDOM.sub("", re.split(r"[/\\]", path[0])[-1]), text)
    # Numbered files, such as photos and batches, fail alike.
    named = (
        re.sub(r"\d+(?=\.[a-z]+$)", "", word) for word in _WORD.findall(text) if not _QUANTITY.fullmatch(word)
    )
    return frozenset({*named, *codes} - _FILLER)


def is_same(error: str, known: str, *, same_program: bool) -> bool:
    """One may say more than the other, but each saying something of its own is two errors."""
    fewer, more = sorted((words(error), words(known)), key=len)
    if not fewer <= more or not (telling := _size(fewer - _COMMON)):
        return False
    if fewer == more:
        return same_program or _size(fewer) >= 3
    return telling >= 3 or (same_program and _size(fewer) >= 3 and 2 * len(fewer) >= len(more))


def is_quoted(error: str, text: str) -> bool:
    """Whether a note has one of the error's lines, or the part of one that names the cause, and all that it names."""
    said = words(text)
    for line in error.split("\n"):
        parts = [part for each in _CLAUSE_END.split(_PLACE.sub(" ", line.lower())) if (part := words(each))]
        whole = words(line)
        if whole <= said and whole - _COMMON and _size(whole) >= 3:
            return True
        names = words(" ".join(re.findall(r"""(?<!\w)['"`‘]([^'"`’]+)['"`’]""", line)))
        codes = {word for word in whole if word.isdecimal()}
        # Common words tell enough when they come with the name that the error quotes.
        causes = (part for part in parts if _size(part if part & names - _COMMON else part - _COMMON) >= 3)
        if names | codes <= said and any(part <= said for part in causes):
            return True
    return False


def is_assertion(error: str) -> bool:
    """A test fails in the same words for any number of causes."""
    return bool(_ASSERTION.search(error))


def _size(some: frozenset[str]) -> float:
    return sum(1 if word.isascii() else 0.5 for word in some)
