"""Real text and natural questions, half English and half Chinese, the same in every run."""

import random
from itertools import cycle

from support.recall_data import haystacks

LANGUAGES = (("locomo", "locomo-facts"), ("cmrc", "madial"))
# MADial's queries are whole dialogues, and locomo-facts repeats locomo's.
QUESTION_SETS = ("locomo", "cmrc")


def _distinct(names, part):
    found = (each["text"] for name in names for haystack in haystacks(name) for each in haystack[part])
    return list(dict.fromkeys(found))


def texts(seed=0):
    """Distinct texts without end, in alternating languages. Each joins two, since the sets are small."""
    chance = random.Random(seed)
    used = set()
    for pool in cycle([_distinct(names, "docs") for names in LANGUAGES]):
        while (text := " ".join(chance.sample(pool, 2))) in used:
            pass
        used.add(text)
        yield text


def questions(count):
    """In alternating languages, so that any stretch of them is a fair sample."""
    chance = random.Random(0)
    pools = [_distinct([name], "queries") for name in QUESTION_SETS]
    turns = [cycle(chance.sample(pool, len(pool))) for pool in pools]
    return [next(turns[n % len(turns)]) for n in range(count)]


def answered(asked, results):
    """How many questions have a text among their results that holds one of their labelled documents."""
    answers = {}
    for haystack in (each for name in QUESTION_SETS for each in haystacks(name)):
        docs = {doc["id"]: doc["text"] for doc in haystack["docs"]}
        answers |= {
            query["text"]: [docs[id] for id in query["relevant"] if id in docs]
            for query in haystack["queries"]
        }
    return sum(
        any(answer.strip() in text for answer in answers[question] for text in found)
        for question, found in zip(asked, results, strict=True)
    )
