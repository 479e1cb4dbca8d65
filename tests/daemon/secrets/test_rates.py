"""Masking, measured both ways on model-written sets. The later ones were written after the rules.

In a line, ⏎ is a line break, and «…» a value that is generated here, so that no scanner finds a key in the repository.
«=…» is a password as it stands.
"""

import random
import re
import string
import uuid
from pathlib import Path

import pytest

from memoryd.rules.secrets.redaction import redact

SETS = Path(__file__).parent / "sets"
ALPHANUMERIC, HEX = string.ascii_letters + string.digits, "0123456789abcdef"
ALPHABETS = {
    "": ALPHANUMERIC,
    "h": HEX,
    "H": HEX.upper(),
    "l": string.ascii_lowercase,
    "U": string.ascii_uppercase,
}
WORDS = ["maple", "tiger", "harbor", "winter", "falcon", "copper", "lotus", "panda", "orbit", "velvet"]
SEEDS = range(5)


def generated(kind, rng):
    def run(alphabet, length):
        return "".join(rng.choices(alphabet, k=length))

    word, other, number = *rng.sample(WORDS, 2), rng.randrange(100, 9999)
    if kind.startswith("="):
        return kind[1:]
    if shape := re.fullmatch(r"(?:(.*)\+|(?=[hHlU]\d))([hHlU]?)(\d+)", kind):
        prefix, alphabet, length = shape.groups()
        return (prefix or "") + run(ALPHABETS[alphabet], int(length))
    passwords = [
        f"{word.title()}{number}!",
        f"{word.title()}@{number}",
        f"{word}{number}",
        f"{word.title()}#{other.title()}{number % 100}",
        run(ALPHANUMERIC, 14),
        run(ALPHANUMERIC, 5) + rng.choice("!#%*") + run(ALPHANUMERIC, 5) + str(number % 10),
    ]
    return {
        "pw": rng.choice(passwords),
        "word": f"{word}{number}",
        "phrase": "-".join(rng.sample(WORDS, 4)),
        "key": run(ALPHANUMERIC, rng.choice((24, 32, 48))),
        "hex": run(HEX, 32),
        "lower": run(string.ascii_lowercase, 16),
        "digits": str(rng.randrange(10**7, 10**8)),
        "uuid": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    }[kind]


def cases(name):
    """Each line under each seed, with the values in it."""
    for line in (SETS / f"{name}.txt").read_text().splitlines():
        for seed in SEEDS:
            rng = random.Random(f"{seed} {line}")
            parts = re.split("[«»]", line.replace("⏎", "\n"))
            parts[1::2] = values = [generated(kind, rng) for kind in parts[1::2]]
            yield "".join(parts), values


def leaks(text, values):
    """Any six characters of a value's end half count."""
    safe = redact(text)
    return any(
        value[at : at + 6] in safe for value in values for at in range(len(value) // 2 - 3, len(value) - 5)
    )


@pytest.mark.parametrize("name", ["secrets_first", "secrets_second", "secrets_third", "secrets_fourth"])
def test_at_least_95_percent_of_secrets_are_caught(name):
    every = list(cases(name))
    missed = [text for text, values in every if leaks(text, values)]
    assert len(every) >= 75 * len(SEEDS)
    assert len(missed) <= 0.05 * len(every), missed


@pytest.mark.parametrize("name", ["ordinary_first", "ordinary_second", "ordinary_third", "ordinary_fourth"])
def test_at_most_1_percent_of_ordinary_text_is_changed(name):
    every = [text for text, _ in cases(name)]
    changed = [text for text in every if redact(text) != text]
    assert len(every) >= 75 * len(SEEDS)
    assert len(changed) <= 0.01 * len(every), changed
