import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryd.rules.memory.appraisal import guess_kind, score_quality

KINDS = {
    "preference": [
        *("以后都用 pnpm", "记住以后都用 pnpm", "用户喜欢简洁的回答", "我不喜欢表情符号", "请用中文回复"),
        *("User prefers concise answers", "always use tabs", "I don't like emoji", "Never commit to main"),
    ],
    "env": [
        *("staging port is 6380", "CI runs on Jenkins", "The project needs Python 3.11"),
        *("Logs are in /var/log/app", "服务部署在上海机房", "测试库端口是 6380"),
    ],
    "decision": ["We decided to use SQLite", "Decision: always squash", "我们决定用 PostgreSQL"],
    "lesson": [
        "The build fails if the cache is stale",
        "Root cause: a leaked socket",
        "并发写入会导致锁超时",
    ],
    "task": ["TODO: rotate the certificates", "We need to renew the domain", "待办：升级依赖"],
    "note": [
        *("", "My teammate likes tabs", "My teammate always uses tabs", "The designer loves hiking"),
        *("She said I like tabs", "我同事喜欢用 tab", "他习惯早起", "用户表有三个索引", "车位在 B2 层 17 号"),
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in KINDS.items() for text in texts])
def test_kind(kind, text):
    assert guess_kind(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "  ",
            "...",
            "ok",
            "ok thanks",
            "Sounds good, thank you!",
            "好的，谢谢",
            "哈哈哈哈",
            "asdf",
            "👍",
        ),
        *("HEARTBEAT_OK", "[redacted]", "and then the", "we changed the", "blah blah blah blah"),
        *("currently running the tests", "Running the tests...", "Let me check the logs"),
        *(
            "Waiting for the build to finish",
            "The build is still running",
            "正在编译，稍等",
            "我先看一下日志",
        ),
    ],
)
def test_junk_scores_under_sixty(text):
    assert score_quality(text) < 60


@pytest.mark.parametrize(
    "text",
    [
        *(
            "车位在 B2 层 17 号",
            "Use pnpm",
            "staging port is 6380",
            "用 pnpm",
            "花生过敏",
            "我姓王",
            "I do karate",
        ),
        *(
            "Running the tests requires Docker",
            "Currently running Postgres 16.2",
            "User is currently in Berlin",
        ),
        *(
            "Use port 8081 for now",
            "重启后需要稍等 30 秒",
            "用户正在学习日语",
            "Порт стенда 6380",
            "INC-4821",
        ),
        *("I'm building a CLI for invoices", "We are running Postgres", "Let me know before any deploy"),
        "=" * 400 + "\nBackups run nightly",
    ],
)
def test_short_facts_score_sixty_or_more(text):
    assert score_quality(text) >= 60


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_any_text_gets_a_kind_and_a_score(text):
    assert guess_kind(text) in KINDS
    assert 0 <= score_quality(text) <= 100
