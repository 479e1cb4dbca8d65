"""The line that the user sees."""

import pytest

from support.daemon import eventually
from support.hooks import HookHost


@pytest.fixture
def chat(client, folder):
    class Chat(HookHost):
        def __init__(self, session):
            super().__init__("claude-code", folder("shop"), session)

        def line(self, prompt):
            reply = self.fire("UserPromptSubmit", prompt=prompt)
            assert "memoryd:" not in str(reply.get("hookSpecificOutput"))
            return reply.get("systemMessage")

        def teach(self, prompt):
            def drafts():
                return {each.id for each in client.list_drafts(cwd=folder("shop")).drafts}

            before, line = drafts(), self.line(prompt)
            self.stop("Noted.")
            eventually(lambda: drafts() - before)
            return line

    return Chat


def test_each_event_is_shown_once_and_only_in_its_conversation(chat):
    first, second, third = chat("1"), chat("2"), chat("3")
    assert first.teach("Our CI runs on Jenkins.") is None
    assert second.line("Good morning") is None
    assert first.line("Thanks") == "memoryd: learned “Our CI runs on Jenkins”"
    first.start("compact")
    assert first.line("Go on") is None

    second.teach("We moved CI from Jenkins to Buildkite.")
    assert second.line("Thanks") == (
        "memoryd: learned “We moved CI from Jenkins to Buildkite”, replacing “Our CI runs on Jenkins”"
    )
    assert third.line("Why is CI red?") == "memoryd: recalled “We moved CI from Jenkins to Buildkite”"
    assert third.line("Why is CI red?") is None


def test_what_is_retired_is_not_quoted(chat, client, folder):
    host = chat("1")
    id = client.write("Always deploy on Fridays", cwd=folder("shop")).id
    assert host.line("Hello") == "memoryd: recalled 1 note"
    client.call("memory.forget", id=id, session=host.session)
    assert host.line("Go on") == "memoryd: retired 1 note"
    host.teach("Always indent with tabs.")
    host.teach("Forget what I said about tabs.")
    assert host.line("Go on") == "memoryd: retired 1 note"


def test_it_follows_the_users_language_and_has_a_switch(chat, client):
    host = chat("1")
    client.call("settings.set", values={"language": "auto"})
    host.teach("记住以后都用 pnpm")
    assert host.line("装一下依赖") == "memoryd: 记下了“记住以后都用 pnpm”"
    client.call("settings.set", values={"chat_line": False})
    reply = chat("2").fire("UserPromptSubmit", prompt="装一下依赖")
    assert list(reply) == ["hookSpecificOutput"]


def test_a_users_text_stays_one_short_line_of_text(chat, client, folder):
    host = chat("1")
    text = "Use \x1b[2J\x9b\u202e{what}\r\nhere\u2028" + "and there " * 50
    client.write(text, cwd=folder("shop"), session=host.session, pin="none")
    line = host.line("Hello")
    assert line.startswith("memoryd: learned “Use [2J{what} here and there")
    assert line.isprintable()
    assert len(line) < 100
