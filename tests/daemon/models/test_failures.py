import pytest

from memoryd.rules.models import failures


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ('<think>maybe [1]</think>\n```json\n["a"]\n```', '```json\n["a"]\n```'),
        ("so the user wants\n</think>\nThe answer.", "The answer."),
        ("</think>The answer.", "The answer."),
        ("<THINKING>a</THINKING>One.<think>b</think> Two.", "One. Two."),
        ("<think>never closed", ""),
        ("We strip `<think>` and `</think>` now.", "We strip `<think>` and `</think>` now."),
    ],
)
def test_thinking_is_removed(raw, text):
    assert failures.without_thinking(raw) == text


@pytest.mark.parametrize(
    ("text", "finish", "kind"),
    [
        ("Fine.", "stop", "ok"),
        ("Fine.", None, "ok"),
        ("Half", "length", "failed"),
        ("Half", "content_filter", "failed"),
        ("Half", "insufficient_system_resource", "outage"),
        (" <think>only this</think> ", "stop", "failed"),
    ],
)
def test_only_a_whole_reply_is_a_result(text, finish, kind):
    reply = failures.completed(text, finish, None)
    assert (reply.kind, reply.text) == (kind, text if kind == "ok" else "")


def test_waits_double_up_to_an_hour_and_honour_retry_after():
    def waits(reply):
        return [failures.wait_seconds(reply, count, 30) for count in (1, 2, 3, 10**6)]

    assert waits(failures.refused(503)) == [30, 60, 120, 3_600]
    assert waits(failures.refused(429, retry_after=100)) == [100, 100, 120, 3_600]
    assert waits(failures.refused(429, retry_after=float("inf"))) == [86_400] * 4
    assert waits(failures.refused(402)) == [600, 1_200, 2_400, 3_600]
