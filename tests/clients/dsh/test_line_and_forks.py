import json
from pathlib import Path

import pytest

from support.daemon import eventually
from support.dsh import as_text, harness

pytestmark = pytest.mark.slow


def test_the_line_is_a_row_of_the_chat_that_the_model_never_gets(client, model, folder, scratch):
    client.write("The staging broker is on port 5673", pin="none", cwd=folder("app"))
    client.set_settings({"prompt.applied_entries": 0})
    rows = scratch / "rows"
    watch = f"""ctx.on("session/event", (_, {{ type, data }}) => type === "command/done" &&
        process.getBuiltinModule("fs").appendFileSync({json.dumps(str(rows))}, data.text + "\\n"));"""
    with harness(model, folder("app"), extra=watch) as dsh:
        dsh.run("Which port is the staging broker on?", session_id="s")
        dsh.run("Thanks", session_id="s")
    assert rows.read_text() == "recalled “The staging broker is on port 5673”\n"
    assert "5673" in as_text(model.requests[-1])
    assert "recalled “" not in as_text(model.requests)


FORK = """
    ctx.inject(["sessions", "agents"], (c) => c.on("session/event", (session, event) => {
      if (event.type !== "turn/end" || session.id !== "s") return;
      const waiting = setInterval(async () => {
        if (!process.getBuiltinModule("fs").existsSync(`${session.header.cwd}/fork`)) return;
        clearInterval(waiting);
        const seed = session.snapshotEvents();
        const { agent } = await c.agents.create({
          sessionId: "fork", seed, inheritedEventCount: seed.length,
          meta: { cwd: session.header.cwd, parentSession: "s", isSeeded: true },
          agentOptions: c.agents.get("s").options,
        });
        const content = [{ type: "text", text: "Is the staging broker's port open, fork?" }];
        agent.followup({ id: "m", role: "user", content, source: { kind: "user" } });
      }, 20);
    }));"""


def test_a_fork_gets_nothing_twice(client, model, folder):
    client.write("The staging broker is on port 5673", pin="none", cwd=folder("app"))
    with harness(model, folder("app"), extra=FORK) as dsh:
        dsh.run("Which port is the staging broker on?", session_id="s")
        Path(folder("app"), "fork").touch()
        eventually(lambda: client.status().counts.messages == 4)
    assert "open, fork?" in (told := as_text(model.requests[-1]))
    assert told.count("port 5673") == 1


def test_a_fork_of_a_conversation_that_is_not_remembered_is_not_either(client, model, folder, daemon):
    with harness(model, folder("app"), extra=FORK) as dsh:
        dsh.run("Don't remember this conversation.", session_id="s")
        eventually(lambda: any(daemon.home.root.glob("private/*")))
        Path(folder("app"), "fork").touch()
        eventually(lambda: len(model.requests) == 2)
        dsh.run("Hello", session_id="other")
        eventually(lambda: client.status().counts.messages >= 2)
    assert client.status().counts.messages == 2
