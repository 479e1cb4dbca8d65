"""A speaker's own words, cut into sentences: without code, quotations or what a harness added."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memoryd.rules.text.patterns import compiled
from memoryd_protocol.events import Role

MAX_QUOTE = 500

HEARTBEAT = compiled(r"""
    \A\W*(?:\[[^\]\n]{0,60}\] ?)?(?:HEARTBEAT(?:_OK)?\W*\Z|heartbeat (?:check|poll)\b ?[:.\]]|heartbeat\]
    |(?:read|check|请?读取|请?阅读) ?HEARTBEAT\.md)|read HEARTBEAT\.md if it exists""")
_SYSTEM_PROMPT = compiled(r"""
    [\s#*"]{0,8}(?:(?:system(?: prompt)?|系统提示词?) ?[:：]\s*$|\[system\]|(?:system(?: prompt)?: ?)?(?:
    you are (?:an?|the|[\w-]+(?: [\w-]+)?, (?:an?|the|\w+'s)) [^.!?\n]{0,80}
    \b(?:assistant|agent|ai|model|bot|chatbot|expert|engineer|developer|cli|reviewer|translator)\b
    |you are (?:claude|chatgpt|deepseek|gemini|codex)\b
    |你是(?:一[个名位款]|由|\s?[a-z])[^。！？\n]{0,40}(?:助手|助理|专家|模型|智能体|机器人
    |工程师)(?![吗么])))""")
_FENCE = re.compile(r"[ \t]*+(?:[-*] |\d\. )?(`{3,}+(?!.*`)|~{3,})")
_HARNESS_TAG = re.compile(
    r"<(?<!`<)(system[\w-]{0,20}|(?:user_)?instructions|environment_context|think(?:ing)?"
    r"|(?:local-)?command-\w{1,20})>",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"`[^`\n]{1,200}`|(?P<end>[。！？]++[”」）]?|\n|[!?]++(?=[\s\u4e00-\u9fff]|\Z)"
    r"|(?<![.])(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bDr)(?<!\bMr)(?<!^\d)(?<!^\d\d)\.++[\"”)*]{0,2}(?=\s|\Z))",
    re.MULTILINE,
)
_LIST_ITEM = re.compile(r"[-*•+] |\d{1,2}(?:[.)] |[、）])")


@dataclass(frozen=True)
class Passage:
    """An unbroken run of a speaker's own prose, cut into sentences."""

    text: str
    spans: list[tuple[int, int]]
    # The text goes on past the last sentence with code or a quotation: quoted with it, never searched.
    introduces_block: bool = False

    def has_block(self, index: int) -> bool:
        return self.introduces_block and index == len(self.spans) - 1

    def quote(self, first: int, last: int) -> str:
        start = self.spans[first][0]
        end = len(self.text) if self.has_block(last) else self.spans[last][1]
        return self.text[start : min(end, start + MAX_QUOTE)].rstrip()

    def sentence(self, index: int) -> str:
        start, end = self.spans[index]
        return self.text[start:end]

    def fits(self, first: int, last: int) -> bool:
        in_range = first >= 0 and last < len(self.spans)
        return in_range and self.spans[last][1] - self.spans[first][0] <= MAX_QUOTE

    def breaks_before(self, index: int) -> int:
        return self.text.count("\n", self.spans[index - 1][1], self.spans[index][0])

    def end_of_block(self, heading: int) -> int:
        """Return the last sentence of the paragraph or list that `heading` introduces."""
        last = heading
        in_list = False
        while self.fits(heading, last + 1) or last == heading < len(self.spans) - 1:
            is_item = bool(_LIST_ITEM.match(self.sentence(last + 1)))
            breaks = self.breaks_before(last + 1)
            if last > heading and not is_item and breaks >= (1 if in_list else 2):
                break
            in_list = in_list or is_item
            last += 1
        return last


def passages_of(messages: Sequence[tuple[str, str]]) -> Iterator[tuple[Role, Passage]]:
    in_heartbeat = False
    for speaker, text in messages:
        if speaker == "user":
            in_heartbeat = bool(HEARTBEAT.search(text[:MAX_QUOTE]))
        if in_heartbeat or speaker not in ("user", "assistant"):
            continue
        role: Role = "user" if speaker == "user" else "assistant"
        for prose, shown in _prose(text):
            if spans := list(_sentence_spans(prose)):
                if shown and prose.rstrip().endswith((":", "：")):
                    yield role, Passage(f"{prose}\n{shown}", spans, introduces_block=True)
                else:
                    yield role, Passage(prose, spans)


def _outside_tags(text: str) -> Iterator[str]:
    position = 0
    while tag := _HARNESS_TAG.search(text, position):
        yield text[position : tag.start()]
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0:
            return
        position = end + len(closing)
    yield text[position:]


def _prose(text: str) -> Iterator[tuple[str, str]]:
    """Yield each run of the speaker's own lines, with the code block or quotation that follows it."""
    for part in _outside_tags(text):
        own: list[str] = []
        shown: list[str] = []
        open_fence = ""
        for line in part.split("\n"):
            fence = _FENCE.match(line)
            if open_fence:
                shown.append(line)
                if fence and fence[1].startswith(open_fence):
                    open_fence = ""
            elif fence or line.lstrip().startswith(">"):
                shown.append(line)
                open_fence = fence[1] if fence else ""
            elif _SYSTEM_PROMPT.match(line[:MAX_QUOTE]):
                break
            elif shown:
                yield "\n".join(own), "\n".join(shown)
                own, shown = [line], []
            else:
                own.append(line)
        yield "\n".join(own), "\n".join(shown)


def _sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text) if match["end"]), len(text)]:
        while start < end:
            stop = end
            if end - start > MAX_QUOTE:
                limit = start + MAX_QUOTE
                pause = max(text.rfind(mark, start + MAX_QUOTE // 2, limit) for mark in ",;，；")
                stop = pause + 1 or text.rfind(" ", start + MAX_QUOTE // 2, limit) + 1 or limit
            piece = text[start:stop]
            if piece.strip():
                yield stop - len(piece.lstrip()), start + len(piece.rstrip())
            start = stop
