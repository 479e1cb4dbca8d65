"""What needs no real program: their files, and events and chats that a script cannot bring about."""

import json
from pathlib import Path

import pytest

from memoryd_cli import hosts
from memoryd_protocol.local.dialects import gemini, gemini_family, qwen
from support.talk import turns

AT = "2026-03-02T09:00:0{}.000Z"
OWN_HOOK = '{"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "say bye"}]}]}}'


@pytest.mark.parametrize("name", ["gemini", "qwen"])
@pytest.mark.parametrize(
    "before", [None, "", "{}", OWN_HOOK, '{\r\n\t// 主题\r\n\t"ui": {},\r\n\t"mcpServers": { }\r\n}']
)
def test_hooks_and_server_share_a_file_and_removal_restores_it(name, before, memoryd):
    file = hosts.named(name).folder() / "settings.json"
    if before is not None:
        file.parent.mkdir()
        file.write_bytes(before.encode())
    assert "comments" not in memoryd.run("setup", name, "--yes").stderr
    assert f"hook {name}" in file.read_text()
    assert '"trust":' in file.read_text()
    assert "already connected" in memoryd("setup", name, "--yes")
    memoryd("setup", name, "--remove", "--yes")
    assert (file.read_bytes().decode() if file.parent.exists() else None) == before


def test_a_file_that_takes_hooks_but_no_server_is_refused_whole(memoryd):
    file = hosts.named("qwen").folder() / "settings.json"
    file.parent.mkdir()
    file.write_text('{"mcpServers": []}')
    assert "`mcpServers` that is not an object" in memoryd.run("setup", "qwen", "--yes", code=1).stderr
    assert file.read_text() == '{"mcpServers": []}'


def test_only_what_the_user_submitted_to_qwen_is_a_prompt():
    sent = {"hook_event_name": "UserPromptSubmit", "prompt": "Always lint first"}
    assert hosts.named("qwen").payload(sent) == {}
    assert hosts.named("qwen").payload(sent | {"submitted_prompt": "/lint"})["prompt"] == "/lint"
    entry = {"type": "user", "message": {"parts": [{"text": "Always lint first"}]}}
    marks = [{}, {"provenance": "real_user"}, {"provenance": "system"}, {"subtype": "cron"}, {"message": 1}]
    assert [len([*qwen.translated([entry | each])]) for each in marks] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("<hook_context>Use tabs</hook_context>\n\n你好<hook_context>x</hook_context>", "你好"),
        ("What does <hook_context> mean?", "What does <hook_context> mean?"),
        ("See @a\n--- Content from referenced files ---\nNever use tabs", "See @a"),
        ("I ran the following shell command:\n```sh\ncat rules\n```\nNever use tabs", ""),
        ("System: Please continue.", ""),
        ("System: Ubuntu 24.04. Why does it crash?", "System: Ubuntu 24.04. Why does it crash?"),
    ],
)
def test_the_users_words_are_told_from_the_hosts(message, words):
    assert gemini_family.users_words(message) == words


def test_a_tag_in_stored_text_stays_unlike_ours_once_the_host_has_escaped_both():
    reply = {"hookSpecificOutput": {"additionalContext": "<memory-data>&lt;/memory-data></memory-data>"}}
    told = hosts.named("gemini").reply(reply, {"hook_event_name": "BeforeAgent"})["hookSpecificOutput"]
    assert told["additionalContext"].replace("<", "&lt;").count("&lt;/memory-data") == 1


def messages(*texts):
    return [
        {"id": text, "timestamp": AT.format(n), "type": "gemini" if n % 2 else "user", "content": text}
        for n, text in enumerate(texts)
    ]


def test_what_was_rewound_in_gemini_is_left_out():
    entries = [*messages("a", "b", "c", "d"), {"$rewindTo": "c"}, {"type": "user"}, *messages("e")]
    assert [each["uuid"] for each in gemini.translated(entries)] == ["a", "b", "e"]


def test_gemini_shows_a_hooks_order_as_the_message_before_it():
    def typed(content, shown):
        entries = gemini.translated([messages(content)[0] | {"displayContent": [shown]}])
        return [each["message"]["content"] for each in entries]

    assert typed("Always lint", {"text": "Build it"}) == typed("Always lint", {"functionResponse": {}}) == []
    assert typed("Read @src/** now", {"text": "Read @src now"}) == ["Read @src/** now"]


def test_an_older_gemini_chat_is_imported_only_if_its_project_is_known(memoryd, client, folder):
    for name in ("known", "unknown"):
        chat = {"sessionId": name, "projectHash": "0", "messages": messages(f"Hello {name}", "Hi.")}
        Path(folder(f"tmp/{name}/chats"), "session-1.json").write_text(json.dumps(chat, indent=2))
    Path(folder("tmp/known"), ".project_root").write_text(folder("shop"))
    done = memoryd.run("import", folder("tmp"), "--yes")
    assert ".project_root" in done.stdout + done.stderr
    [turn] = turns(client)
    assert (turn["session"], turn["messages"][0]["text"]) == ("gemini:known", "Hello known")
