"""What a host or another agent writes in the user's name. It is never stored as the user's message."""

from __future__ import annotations

import re

_TAGS = """
    system[-_](?:reminder|note|notification|message) task-notification command-message local-command-[a-z]+
    bash-(?:input|stdout|stderr|exit-code) ide_[a-z_]+ user-prompt-submit-hook hook_prompt new-diagnostics
    [a-z-]{1,30}-message coordinator-task webhook-payload channel tick mcp-[a-z-]+ sandbox_violations
    environment_context (?:user|developer|skills|apps|plugins)_instructions skill turn_aborted user_action
    user_shell_command [a-z_]{1,30}_(?:notification|delegation|reminder) codex_internal_context goal_context
    untrusted_objective startup_context recommended_plugins heartbeat scheduled[-_]task automation
"""
_OPENING = re.compile(rf"(?:^|(?<=>))[ \t]*+<({'|'.join(_TAGS.split())})(?:\s[^>]{{0,2000}}+)?>", re.M)
_CLOSING = re.compile(r"</([a-z_-]{1,60})>")
# The rest of the message is the machine's.
_BANNER = re.compile(
    r"""^[ \t]*+\[[A-Z][A-Z -]{0,80}(?:NOT\ USER\ INPUT|AUTOMATED\ FIRING[A-Z ]{0,40})\]
    |\A\s*+(?:\[SYSTEM\ NOTIFICATION|Another\ Claude\ session\ sent\ a\ message|\w{1,30}\ hook\ feedback:
        |This\ session\ is\ being\ continued\ from|Base\ directory\ for\ this\ skill:|Caveat:\ The\ messages?\ below
        |Implement\ the\ following\ plan:\n|\#\ AGENTS\.md\ instructions|Another\ language\ model\ started\ to\ solve
        |Continue\ working\ toward\ the\ active\ thread\ goal)""",
    re.M | re.X,
)
_PREFACE = re.compile(
    r"\A\s*+(?:\[Request interrupted by user[^\]\n]{0,40}\]"
    r"|# (?:Context from my IDE setup|Files mentioned by the user):.*?^## My request for Codex:)",
    re.M | re.S,
)


def removed(text: str) -> str:
    done = preface.end() if (preface := _PREFACE.match(text)) else 0
    # Known beforehand, so that a tag that is never closed costs no search.
    last_closed = {each[1]: each.start() for each in _CLOSING.finditer(text)}
    kept = []
    for tag in _OPENING.finditer(text):
        if tag.start() >= done and last_closed.get(tag[1], -1) >= tag.end():
            kept.append(text[done : tag.start()])
            done = text.index(closing := f"</{tag[1]}>", tag.end()) + len(closing)
    rest = "".join([*kept, text[done:]])
    return rest[: banner.start()] if (banner := _BANNER.search(rest)) else rest
