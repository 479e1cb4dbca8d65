"""Loading a labelled retrieval set into a daemon, and scoring recall on it."""

from support import coding_memories
from support.recall_data import haystacks

SETS = {
    "locomo": "messages",
    "locomo-facts": "memories",
    "cmrc": "messages",
    "madial": "memories",
    "coding": "memories",
    "madial-cross": "memories",
    "madial-mixed": "memories",
}


def _haystacks(name):
    if name == "coding":
        return [coding_memories.haystack()]
    if name == "madial-mixed":
        return list(map(_mixed, haystacks("madial"), haystacks("madial-cross")))
    return haystacks(name)


def _mixed(chinese, english):
    """Every second memory is in English. Each question is asked for its answers in one language, then in the other."""
    translated = {doc["id"]: doc for doc in english["docs"][::2]}
    queries = [
        query | {"relevant": relevant, "across": across}
        for query in chinese["queries"]
        for across in (False, True)
        if (relevant := [id for id in query["relevant"] if (id in translated) == across])
    ]
    return chinese | {"docs": [translated.get(doc["id"], doc) for doc in chinese["docs"]], "queries": queries}


def load(client, name):
    """Each haystack in a project of its own. Returns its directory, its questions and its labels by id."""
    loaded = []
    for stack in _haystacks(name):
        cwd, docs = f"/{name}/{stack['id']}", stack["docs"]
        places = [
            {
                "cwd": cwd,
                "at": doc["at"] and f"{doc['at']}Z",
                "session": doc["session"] and f"{cwd}/{doc['session']}",
            }
            for doc in docs
        ]
        labels = {}
        for start in range(0, len(docs), 500):
            batch = list(enumerate(zip(docs, places, strict=True)))[start : start + 500]
            if SETS[name] == "messages":
                turns = [
                    place | {"seq": seq, "messages": [_message(name, doc)]} for seq, (doc, place) in batch
                ]
                client.call("turn.record", turns=turns)
            else:
                memories = [place | {"text": doc["text"]} for _, (doc, place) in batch]
                results = client.call("memory.write_many", memories=memories)["results"]
                labels |= {
                    result["id"]: doc["id"] for result, (_, (doc, _)) in zip(results, batch, strict=True)
                }
        loaded.append((cwd, stack["queries"], labels))
    return loaded


def shares(client, loaded, sources, most=10):
    """For each question, the share of its relevant documents among the first hits."""
    found = []
    for cwd, questions, labels in loaded:
        for question in questions:
            hits = client.call(
                "recall", query=question["text"], cwd=cwd, sources=sources, limit=most, touch=False
            )
            got = {labels.get(hit["id"], hit["ref"]) for hit in hits["hits"]}
            found.append(len(got.intersection(question["relevant"])) / len(question["relevant"]))
    return found


def _message(name, doc):
    speaker = doc["text"].split(":")[0] if name == "locomo" else None
    return {"role": "user", "text": doc["text"], "name": speaker, "ref": doc["id"]}
