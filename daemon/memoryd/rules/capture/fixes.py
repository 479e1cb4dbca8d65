"""Fixes that show only in a turn's steps: a command failed, and then it or one like it worked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from memoryd.rules.capture import steps
from memoryd.rules.capture.findings import Finding
from memoryd.rules.text.containers import shorten
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.common import Language
from memoryd_protocol.events import Step

_COMMAND_CHARS, _ERROR_CHARS = 170, 130
_MOST_REMEDIES = 2
# A failure of these only says that something is not there, and they mend nothing.
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|which|type|echo|pwd|wc|stat|file|tree|diff|test|\[|awk|jq|ps|lsof|env|sleep"
    r"|true|nl|sed -n|command -v|git (?:status|diff|log|show|grep|blame|ls-files|rev-parse|add)"
    r"|\S+ (?:logs|ps|get|describe|list)"
    r"|\S+ --(?:version|help))(?: |$)"
)
_PREFIX = re.compile(
    r"(?:(?:\w+=(?:\"[^\"]*\"|'[^']*'|\S*)|sudo|env|time|timeout \d+\w?|npx|(?:uv|poetry|bundle) (?:run|exec)) +)*"
)
_SETTING_UP = re.compile(r"(?:cd|export|source|\.|set|unset|ulimit)(?: |$)")
_NOISE = re.compile(r" ?\d?>&\d| ?\| ?(?:head|tail)\b[^&;|]*")
# Mending the code until its tests pass is ordinary work; mending the set-up is worth knowing.
_SET_UP_FILE = re.compile(
    r"(?i)\.(?:toml|ya?ml|ini|cfg|conf|properties|gradle|kts|plist|lock|mod)$|config|(?:^|/)(?:\.[^/]+|Makefile|Dockerfile"
    r"|package\.json|pom\.xml|requirements[^/]*|Gemfile|Podfile)$"
)
_WORD = re.compile(r"[\w./:@=-]+")

_FAILED = Phrase("`{command}` failed{error}.", "`{command}` 失败{error}。")
_ERROR = Phrase(" ({error})", "（{error}）")
_CHANGED = Phrase(" `{command}` worked{after}.", "{after}改用 `{command}` 成功。")
_AFTER = Phrase(" after {remedies}", "先 {remedies}，再")
_SAME = Phrase(" It worked after {remedies}.", "{remedies} 之后成功。")
_EDITING = Phrase("editing {file}", "修改 {file}")
# These read back what the phrases above wrote.
_TOLD_FAILURE = re.compile(r"`(.+?)` (?:failed \((.+)\)\. (?:`|It worked)|失败（(.+)）。)")
_TOLD_CHANGE = re.compile(r"(?:\. `([^`]+)` worked\.|。改用 `([^`]+)` 成功。)$")


def in_steps(earlier: Sequence[Step], own: Sequence[Step], language: Language) -> Iterator[Finding]:
    """The failure may be of the turn before."""
    tried = [*earlier, *own]
    failures: list[int] = []
    for position, step in enumerate(tried):
        if not _programs(step.command):
            continue
        if step.failed:
            failures.append(position)
        elif mended := [n for n in failures if _retries(step.command, tried[n].command)]:
            failures = [n for n in failures if n < mended[0]]
            text = _told(tried[mended[0]], tried[mended[-1] + 1 : position], step, language)
            if text and position >= len(earlier):
                yield Finding("fix", "assistant", text)


def failure_in(text: str) -> Step | None:
    """That of a fix in the words of `in_steps`. Its error may be cut."""
    found = _TOLD_FAILURE.match(text)
    return found and Step("shell", command=found[1], failed=True, error=found[2] or found[3])


def failure_behind(text: str, tried: Sequence[Step]) -> Step | None:
    """The one that a fix names, or else the first, provided that it was overcome."""
    failures = [(n, step) for n, step in enumerate(tried) if step.failed and _programs(step.command)]
    if named := failure_in(text):
        return next((step for _, step in failures if shorten(step.error, _ERROR_CHARS) == named.error), named)
    overcome = (
        step
        for n, step in failures
        if any(not later.failed and _retries(later.command, step.command) for later in tried[n:])
    )
    return next(overcome, None)


def was_tried(text: str, command: str) -> bool:
    """Whether all that a fix advises is this very command."""
    found = _TOLD_CHANGE.search(text)
    return bool(found and (found[1] or found[2]) == _NOISE.sub("", command))


def share_a_program(one: str, other: str) -> bool:
    ones, others = ({words[0].rpartition("/")[2] for words in _programs(each)} for each in (one, other))
    return bool(ones & others)


def _told(failure: Step, between: Sequence[Step], success: Step, language: Language) -> str:
    def short(step: Step) -> str:
        return shorten(_NOISE.sub("", step.command), _COMMAND_CHARS)

    edits = steps.edited(between)
    remedies = [f"`{short(step)}`" for step in between if not step.failed and _is_remedy(step.command)]
    remedies += [_EDITING(language, file=file) for file in edits if _SET_UP_FILE.search(file)]
    done = ", ".join(remedies[-_MOST_REMEDIES:])
    error = failure.error and _ERROR(language, error=shorten(failure.error, _ERROR_CHARS))
    failed = _FAILED(language, command=short(failure), error=error)
    mends_code = any(not _SET_UP_FILE.search(file) for file in edits)
    before, after = (set(_WORD.findall(_NOISE.sub("", step.command))) for step in (failure, success))
    # After an edit, another argument mostly just picks other tests.
    is_changed = before != after and not (
        mends_code and all(word[0] != "-" and "=" not in word for word in after - before)
    )
    if is_changed:
        return failed + _CHANGED(
            language, command=short(success), after=done and _AFTER(language, remedies=done)
        )
    return failed + _SAME(language, remedies=done) if done and not mends_code else ""


def _segments(command: str) -> list[str]:
    parts = (part.partition("|")[0].strip(" ()") for part in re.split(r"&&|;|\|\|", command))
    return [part[found.end() :] for part in parts if part and (found := _PREFIX.match(part))]


def _is_remedy(command: str) -> bool:
    return any(
        part and not _LOOKING.match(part) and not part.startswith("cd ") for part in _segments(command)
    )


def _programs(command: str) -> list[list[str]]:
    """The words of each part that does the work."""
    parts = (part for part in _segments(command) if not (_LOOKING.match(part) or _SETTING_UP.match(part)))
    return [words for part in parts if (words := _WORD.findall(part))]


def _retries(command: str, failed: str) -> bool:
    tried = _programs(failed)[-1]
    for words in _programs(command):
        operands = [[word for word in each if word[0] != "-"][:2] for each in (tried, words)]
        kept = sum(word in words for word in tried[1:])
        same_program = tried[0].rpartition("/")[2] in (word.rpartition("/")[2] for word in words)
        if (
            operands[0] == operands[1]
            or (same_program and 2 * kept >= len(tried[1:]))
            or 0 < kept == len(tried[1:])
        ):
            return True
    return False
