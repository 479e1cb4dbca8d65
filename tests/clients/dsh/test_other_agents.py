import pytest

from support.daemon import eventually
from support.dsh import as_text, call, harness
from support.hooks import HookHost
from support.talk import drafts


@pytest.mark.slow
def test_what_dsh_learns_claude_code_knows_and_the_reverse(client, model, folder):
    claude = HookHost("claude-code", cwd := folder("app"))
    claude.start()
    with harness(model, cwd) as dsh:
        model.script += [call("memory_write", text="预发环境的缓存端口是 6380"), "好的。"]
        dsh.run("缓存端口改成 6380 了", session_id="a")
        assert "预发环境的缓存端口是 6380" in claude.ask("Remember that we deploy on Thursdays.")
        claude.stop("Noted.")
        eventually(lambda: any("Thursdays" in text for text in drafts(client, cwd)))
        dsh.run("hello", session_id="b")
    assert "deploy on Thursdays" in as_text(model.requests[-1])
