"""Made-up conversations, for tests that need many turns and no labels."""

import random
from datetime import datetime, timedelta

_SENTENCES = (
    "The {thing} failed again after release {n}, so I rolled it back.",
    "Could you find out why the {thing} takes {n} seconds?",
    "We moved the {thing} to host {n} this morning.",
    "{thing} 的第 {n} 次检查已经通过了。",
    "Thanks!",
)
_THINGS = ("invoice job", "login page", "search index", "mail queue", "nightly backup")


def conversation(seed, sessions, turns_each):
    """Turns for `turn.record`, each of one message with a `ref` of its own. Sessions lie up to 20 days apart."""
    chance, at, turns = random.Random(seed), datetime.fromisoformat("2023-11-01T09:00Z"), []
    for session in range(sessions):
        at += timedelta(days=chance.choice([0, 1, 3, 9, 20]), minutes=30)
        for _ in range(turns_each):
            seq = len(turns)
            message = {
                "role": "user",
                "name": ("Ada", "小林")[seq % 2],
                "text": chance.choice(_SENTENCES).format(thing=chance.choice(_THINGS), n=seq),
                "ref": f"{seed}:{seq}",
            }
            turns.append(
                {"session": f"{seed}/{session}", "seq": seq, "at": at.isoformat(), "messages": [message]}
            )
    return turns
