"""What a user's message brings to mind, through the real daemon. Run with `-s` for the figures."""

import re

import pytest

from support.coding_requests import HELD_OUT, TUNED_ON
from support.recall_data import haystacks
from support.short_questions import ANSWERS, SMALL_TALK, TWENTY, UNRELATED

ENTRY = re.compile(r"^- \[(\w{8}), [^\]]+\] ", re.MULTILINE)


def load(client, cwd, memories):
    """Their ids as the prompt shows them. Notes reach a prompt only by being relevant."""
    notes = [{"kind": "note", "scope": "project", **memory} for memory in memories]
    ids = []
    for start in range(0, len(notes), 500):
        reply = client.call("memory.write_many", memories=notes[start : start + 500], cwd=cwd)
        ids += [result["id"][:8] for result in reply["results"]]
    return ids


def shown(client, cwd, text):
    return ENTRY.findall(client.call("prompt.context", text=text, cwd=cwd)["text"])


def crowd(kind):
    if kind == "none":
        return []
    if kind == "real":
        return [
            doc["text"] for name in ("locomo-facts", "cmrc") for h in haystacks(name) for doc in h["docs"]
        ]
    patterns = [
        "Restart worker{} when its port is open",
        "{} 号仓库的位置在车站旁边",
        "OK, thanks: go on with batch {}",
    ]
    return [pattern.format(n) for n in range(1_000, 1_700) for pattern in patterns]


@pytest.mark.parametrize("others", ["none", "made up", pytest.param("real", marks=pytest.mark.slow)])
def test_short_questions_find_their_answer_and_small_talk_finds_nothing(client, folder, others):
    cwd = folder("app")
    texts = [*TWENTY, *crowd(others)]
    ids = dict(zip(texts, load(client, cwd, [{"text": text} for text in texts]), strict=True))
    first = {question: shown(client, cwd, question)[:1] for question in ANSWERS}
    assert first == {question: [ids[answer]] for question, answer in ANSWERS.items()}
    assert shown(client, cwd, "restart nginx") == [ids[ANSWERS["restart nginx"]]]
    assert [text for text in SMALL_TALK + UNRELATED if shown(client, cwd, text)] == []
    print(f"\n{len(ANSWERS)} of {len(ANSWERS)} short questions answered first among {len(texts)} memories")


def test_a_question_after_a_long_paste_finds_only_its_answer(client, folder):
    cwd = folder("app")
    ids = load(client, cwd, [{"text": text} for text in TWENTY])
    log = "".join(f"worker {n} exited with status {n % 7}\n" for n in range(700))
    assert shown(client, cwd, "\n".join([log, *TWENTY, log, "车位是几号？"])) == ids[:1]


def test_the_newer_of_two_similar_memories_comes_first(client, folder):
    cwd = folder("app")
    new, old = load(
        client,
        cwd,
        [
            {"text": "我的车位现在换到 B3 层 22 号", "at": "2025-06-01T00:00:00Z"},
            {"text": "我的车位在 B2 层 17 号", "at": "2025-01-01T00:00:00Z"},
        ],
    )
    assert shown(client, cwd, "车位是几号？") == [new, old]


def test_episodes_count_but_nothing_hidden_forgotten_or_of_another_project(client, folder):
    cwd = folder("app")
    load(client, folder("other"), [{"text": "nginx fronts the other project"}])
    episode, _ = load(
        client,
        cwd,
        [
            {"text": "nginx was upgraded today", "kind": "episode"},
            {"text": "nginx is secret", "hidden": True},
        ],
    )
    forgotten = client.call("memory.write", text="nginx used to crash", cwd=cwd)["id"]
    client.call("memory.forget", id=forgotten, cwd=cwd)
    assert shown(client, cwd, "restart nginx") == [episode]


@pytest.mark.parametrize("name", ["locomo-facts", "cmrc"])
@pytest.mark.slow
def test_questions_get_a_relevant_hit_and_coding_requests_get_nothing(client, folder, name):
    hits, tuned_on, held_out = [], [], []
    for stack in haystacks(name):
        cwd, docs = folder(stack["id"]), stack["docs"]
        loaded = load(
            client, cwd, [{"text": doc["text"], "at": doc["at"] and f"{doc['at']}Z"} for doc in docs]
        )
        ids = {doc["id"]: id for doc, id in zip(docs, loaded, strict=True)}
        for query in stack["queries"]:
            top = shown(client, cwd, query["text"])[:3]
            hits.append(any(ids[doc] in top for doc in query["relevant"]))
        tuned_on += [bool(shown(client, cwd, request)) for request in TUNED_ON]
        held_out += [bool(shown(client, cwd, request)) for request in HELD_OUT]

    def share(outcomes):
        return sum(outcomes) / len(outcomes)

    print(
        f"\n{name}: a relevant hit for {share(hits):.1%} of {len(hits)} questions; anything for"
        f" {share(tuned_on):.1%} of the coding requests tuned on and {share(held_out):.1%} of those held out"
    )
    assert share(hits) >= 0.5
    assert share(tuned_on + held_out) <= 0.05
