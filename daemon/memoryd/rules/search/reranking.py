"""Scoring a candidate by what surrounds it: neighbouring turns, its conversation, its speaker and its date."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from memoryd.rules.capture import steps
from memoryd.rules.search.questions import Question
from memoryd.rules.search.ranking import Candidate
from memoryd.rules.text import analysis

# A term counts this much when only a neighbour has it, by the neighbour's distance.
_NEIGHBOURS = {-2: 0.4, -1: 0.5, 1: 0.45, 2: 0.3}
# A reply is about what its question was about, and is wanted before it unless it matches nothing itself.
_REPLY, _QUESTION, _SILENT_REPLY = 1.0, 0.8, 0.75
_LEAST_TERMS = 3
# Of the conversation's best score, and of its best for each term.
_BEST, _COVERED = 0.25, 0.3
_SPEAKER, _ROLE, _TELLS_TIME = 1.6, 1.3, 1.5
# What happened on a day is often told a little later.
_IN_SPAN, _NEAR_SPAN = 3.0, 1.6
_DAY_SECONDS = 86_400
_SOURCES = {"memories": 1.2, "episodes": 0.7, "messages": 1.0}
# Calls of tools are short and full of names, and seldom the answer unless nothing else matches.
_STEPS = 0.6
# Far enough below that no nudge reverses it.
_BELOW_ITS_MEMORY = 0.85
_MEMORIES_COMPARED = 20
# A conversation's hits are damped after so many, and sooner if they match the very same terms.
_PER_CONVERSATION, _ALIKE_PER_CONVERSATION, _DAMPING = 8, 3, 0.6
TIMES = frozenset(
    analysis.terms("""
    yesterday today tonight tomorrow last next ago recently week weekend month year monday tuesday wednesday
    thursday friday saturday sunday january february march april june july august september october november
    december
    """)
).union(["年", "月", "周", "昨天", "今天", "明天"])


def favour(candidate: Candidate, question: Question) -> float:
    """For being said by whom, and when, the query says."""
    factor = 1.0
    if candidate.speaker and not question.stress.keys().isdisjoint(candidate.speaker.split()):
        factor *= _SPEAKER
    if question.role and question.role == candidate.role:
        factor *= _ROLE
    if question.asks_when and not TIMES.isdisjoint(candidate.terms):
        factor *= _TELLS_TIME
    if span := question.span:
        if span.start <= candidate.at < span.end or candidate.document in question.held_then:
            factor *= _IN_SPAN
        elif span.start - _DAY_SECONDS <= candidate.at < span.end + 7 * _DAY_SECONDS:
            factor *= _NEAR_SPAN
    return factor


def rerank(
    candidates: Mapping[int, Candidate], runs: Iterable[Sequence[int]], question: Question, *, mixed: bool
) -> dict[int, float]:
    """Scores by document, the best first. Each run is of consecutive messages; `mixed` is of the sources."""
    candidates = {n: _lessened(each) if each.role == steps.ROLE else each for n, each in candidates.items()}
    neighbours = _neighbours(candidates, runs)
    conversations = _conversations(candidates.values())
    scores = {}
    for document, each in candidates.items():
        if not (each.score or _has_substance(each, neighbours[document])):
            continue
        own = _in_context(each, neighbours[document]) if each.role else each.score
        around = conversations.get((each.thread, each.source), (_BEST + _COVERED) * each.score)
        scores[document] = (own + around) * favour(each, question) * _SOURCES[each.source]
    if mixed:
        _put_memories_first(scores, candidates)
        _make_room(scores, candidates)
    return _best_first(scores)


def _lessened(calls: Candidate) -> Candidate:
    matches = {term: _STEPS * score for term, score in calls.matches.items()}
    return calls._replace(matches=matches, score=_STEPS * calls.score)


def _neighbours(
    candidates: Mapping[int, Candidate], runs: Iterable[Sequence[int]]
) -> defaultdict[int, dict[int, Candidate]]:
    found: defaultdict[int, dict[int, Candidate]] = defaultdict(dict)
    for run in runs:
        for place, document in enumerate(run):
            for offset in _NEIGHBOURS:
                if 0 <= place + offset < len(run) and (other := candidates.get(run[place + offset])):
                    found[document][offset] = other
    return found


def _has_substance(message: Candidate, neighbours: Mapping[int, Candidate]) -> bool:
    """For one that matches nothing itself: "Twelve." is worth a place after a question, and "OK." is not."""
    if message.role == steps.ROLE:
        return False
    return len(message.terms) >= _LEAST_TERMS or (-1 in neighbours and neighbours[-1].asks)


def _in_context(message: Candidate, neighbours: Mapping[int, Candidate]) -> float:
    own, reply = _QUESTION if message.asks else 1.0, _REPLY if message.matches else _SILENT_REPLY
    best = {term: own * score for term, score in message.matches.items()}
    for offset, other in neighbours.items():
        share = reply if offset == -1 and other.asks else _NEIGHBOURS[offset]
        for term, score in other.matches.items():
            best[term] = max(best.get(term, 0.0), share * score)
    return sum(best.values())


def _conversations(candidates: Iterable[Candidate]) -> dict[tuple[int | None, str], float]:
    tops: dict[tuple[int | None, str], float] = {}
    terms: defaultdict[tuple[int | None, str], dict[str, float]] = defaultdict(dict)
    for each in candidates:
        if each.thread is not None:
            key = each.thread, each.source
            tops[key] = max(tops.get(key, 0.0), each.score)
            best = terms[key]
            for term, score in each.matches.items():
                if score > best.get(term, 0.0):
                    best[term] = score
    return {key: _BEST * top + _COVERED * sum(terms[key].values()) for key, top in tops.items()}


def _put_memories_first(scores: dict[int, float], candidates: Mapping[int, Candidate]) -> None:
    """Chatter that only repeats a memory goes below it."""
    chatter = [each for each in candidates.values() if each.source != "memories" and each.matches]
    if not chatter:
        return
    kept = (candidates[document] for document in _best_first(scores))
    memories = [each for each in kept if each.source == "memories"][:_MEMORIES_COMPARED]
    for each in chatter:
        for memory in memories:
            if each.matches.keys() <= memory.matches.keys():
                scores[each.document] = min(
                    scores[each.document], _BELOW_ITS_MEMORY * scores[memory.document]
                )
                break


def _make_room(scores: dict[int, float], candidates: Mapping[int, Candidate]) -> None:
    """So that one conversation does not fill the list."""
    seen: Counter[object] = Counter()
    for document in _best_first(scores):
        if (each := candidates[document]).source != "memories" and each.thread is not None:
            alike = (each.thread, frozenset(each.matches) or document)
            seen[each.thread] += 1
            seen[alike] += 1
            excess = max(seen[each.thread] - _PER_CONVERSATION, seen[alike] - _ALIKE_PER_CONVERSATION, 0)
            scores[document] *= _DAMPING**excess


def _best_first(scores: Mapping[int, float]) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda pair: (pair[1], pair[0]), reverse=True))
