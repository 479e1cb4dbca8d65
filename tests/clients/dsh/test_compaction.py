import pytest

from support.daemon import eventually
from support.dsh import as_text, harness
from support.talk import found

pytestmark = pytest.mark.slow

# Compacts whenever the agent falls idle after the user's third message: again after a wake-up, to invite a loop.
COMPACT = """
    let said = 0;
    ctx.on("session/event", (session, event) => {
      if (event.type === "user/message" && event.data.source.kind === "user") said += 1;
      if (event.type === "turn/end" && said === 3) setTimeout(() => {
        const agent = ctx.get("agents").get(session.id);
        ctx.get("compaction").compactNow(agent, new AbortController().signal).catch(() => {});
      }, 100);
    });"""


@pytest.mark.parametrize("wake", [True, False])
def test_a_forced_compaction_is_stored_and_announced_once(client, model, folder, wake):
    client.set_settings({"summary.wake": wake, "summary.mode": "off"})
    steps = []

    def reply(request):
        if "compaction engine" in as_text(request["messages"][-1]):
            return "Checkpoint: we chose Postgres."
        steps.append(request)
        return "A long answer. " * 500

    model.script += [reply] * 10

    def checkpoints():
        return found(client, cwd=folder("app"), tags=["compaction"])

    with harness(model, folder("app"), extra=COMPACT) as dsh:
        for turn in range(3):
            dsh.run(f"question {turn} " + "words " * 300, session_id="s")
        eventually(lambda: len(checkpoints()) == 1 + wake)
        assert "Checkpoint: we chose Postgres." in checkpoints()
        dsh.run("go on", session_id="s")
    assert len(steps) == 4 + wake
    assert ("go on" not in as_text(steps[3])) == wake
    for request in steps[3:]:
        assert as_text(request["messages"]).count("its checkpoint is saved") == 1
