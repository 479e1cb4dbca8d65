import pytest

from support.daemon import eventually
from support.dsh import as_text, harness
from support.refining import Refiner
from support.talk import found

FACT = "Release builds of this app are signed on the host forge-3."


def text_of(content):
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content)


@pytest.mark.slow
def test_turns_become_an_episode_a_statement_and_the_next_conversations_prompt(client, model, folder):
    client.set_settings(
        {"model.peak.enabled": False, "refine.after_seconds": 0.05, "summary.wait_for_end": False}
    )
    refiner = Refiner()
    refiner.replies["extract"] = lambda prompt: (
        [{"text": FACT, "kind": "env", "said_by": "user"}] * ("forge-3" in prompt)
    )
    model.side_reply = lambda request: refiner.answer(
        text_of(request.get("system", "")), text_of(request["messages"][-1]["content"])
    )
    with harness(model, folder("app")) as dsh:
        for said in ("Where do we sign?", "It is forge-3.", "Good."):
            dsh.run(said, session_id="first")
        assert eventually(lambda: found(client, cwd=folder("app"), sources=["memories"])) == [FACT]
        dsh.run("Hello", session_id="second")
    assert FACT in as_text(model.requests[-1])
