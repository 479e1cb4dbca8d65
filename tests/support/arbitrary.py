"""Seeded JSON: of any shape, or shaped by a schema so that it gets past validation."""

import random
from collections import defaultdict, deque

# fmt: off
STRINGS = [
    "", " ", "\n", "\0", "a\0b", "\ufeff", "\ud83d", "😀" * 9, "\u202eabc", "\u2028", "\x1b[2J", "İß ﬁ", "e\u0301" * 40,
    "²³①", "٣٤", "'", '"', "\\", "%", "_", "%s {0} {name} {", "\\1 \\g<9>", "a' OR 1=1 --", "NEAR(a b) AND *", "a:b-c",
    "^(", "[", "*", "null", "0", "-1", "1e999", "9" * 30, "0:0", "9" * 30 + ":" + "9" * 30, "a,b", "#tag", "- x\n# y",
    "```", "<memory>", "</memory>", "<script>", "$$\\frac{$$", "password: Fake-Pw-123", "[redacted]", "all", "global",
    "Knowledge", "Conversations", "staging port", "Remember that staging uses port 6380.", "No, that is wrong.",
    "记住：以后都用 pnpm。", "上周的部署", "的", "ｆｕｌｌ", "yesterday", "99999999999 days ago", "in March 0000",
    "31 February 2026", "9999年12月31日", "2026-W53", "9999-W52", "0000", "9999", "9999-12", "2026-13", "0001-01-01",
]
TIMES = [
    "2026-03-14", "2026-03-14T09:30:00Z", "1970-01-01T00:00:00Z", "1000-01-01T00:00:00+23:59", "1000-01-01",
    "8999-12-31T23:59:59.999999-23:59", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2026-W01-1",
    "1969-12-31T23:59:59Z", "2026-03-08T02:30", "20260314", "2026-03-14T09:30:00+00:00:01",
]
# fmt: on
INTEGERS = [0, 1, 1, 2, 3, 5, -1, 100, 1_000, 2**31, 2**53, 2**63 - 1, -(2**63), 2**63, 2**64 - 1, 10**30]
FLOATS = [0.0, -0.0, 0.5, 5e-324, 1e-9, 1e18, 1.7e308, -1.7e308]
_TIME_FIELDS = {"at", "since", "until"}
_POOL_OF = {
    **dict.fromkeys(("ids", "keep", "drop", "replaces", "memory", "about", "superseded_by", "sources"), "id"),
    **dict.fromkeys(("to_session", "from_session"), "session"),
    **dict.fromkeys(("to", "to_project"), "project"),
    "groups": "group",
    "topic": "group",
    "period": "bucket",
    "folder": "cwd",
}


class Arbitrary:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # About how many of an object's optional fields are stated: one of these, each time.
        self.fullness = [1, 2, 5]
        # By field: values that are real, now or a while ago.
        self.known = defaultdict(lambda: deque(maxlen=12))

    def chance(self, probability):
        return self.random.random() < probability

    def anything(self, depth=3):
        choice, sizes = self.random.choice, range(self.random.randrange(4))
        makers = [
            lambda: choice([None, True, False]),
            lambda: choice(INTEGERS + FLOATS),
            self.text,
            lambda: [self.anything(depth - 1) for _ in sizes],
            lambda: {self.text(): self.anything(depth - 1) for _ in sizes},
        ]
        return choice(makers if depth else makers[:3])()

    def text(self, longest=30_000):
        text = self.random.choice(STRINGS)
        if self.chance(0.3):
            text = " ".join(self.random.choices(STRINGS, k=3))
        if self.chance(0.04):
            text *= min(longest, 30_000)
        return text[:longest]

    def shaped(self, schema, name="", definitions=None):
        definitions = schema.get("$defs", definitions)
        choice = self.random.choice
        if "$ref" in schema:
            return self.shaped(definitions[schema["$ref"].rpartition("/")[2]], name, definitions)
        if self.chance(0.01):
            return self.anything()
        if options := schema.get("anyOf"):
            stated = [each for each in options if each.get("type") != "null"]
            return self.shaped(choice(options if self.chance(0.2) else stated), name, definitions)
        if "enum" in schema:
            return choice(schema["enum"])
        match schema.get("type"):
            case "object" if "properties" in schema:
                return self._object(schema, definitions)
            case "object":
                return {choice([*self.known, self.text()]): self.anything() for _ in range(choice([0, 1, 2]))}
            case "array":
                count = max(
                    schema.get("minItems", 0), min(choice([0, 1, 1, 2, 5]), schema.get("maxItems", 5))
                )
                return [self.shaped(schema.get("items", {}), name, definitions) for _ in range(count)]
            case "string":
                return self._string(schema, name)
            case "integer" | "number" as kind:
                low, high = schema.get("minimum", -(2**64)), schema.get("maximum", 2**64)
                return max(low, min(high, choice(INTEGERS + FLOATS * (kind == "number"))))
            case "boolean":
                return self.chance(0.5)
            case "null":
                return None
        return self.anything()

    def _object(self, schema, definitions):
        fields = schema["properties"]
        share = self.random.choice(self.fullness) / max(len(fields), 6)
        likely = {"session": 0.7, "cwd": 0.7, "project": 0.1, "query": 0.7, "id": 0.5, "run": 0.7}
        return {
            name: self.shaped(field, name, definitions)
            for name, field in fields.items()
            if name in schema.get("required", ()) or self.chance(likely.get(name, share))
        }

    def _string(self, schema, name):
        if "[0-9a-f]{16}" in schema.get("pattern", "") and self.chance(0.5):
            return self.random.randbytes(8).hex()
        if (real := self.known.get(_POOL_OF.get(name, name))) and self.chance(0.9):
            return self.random.choice(real)
        if schema.get("format") == "date-time":
            return self.random.choice([time for time in TIMES if time.endswith(("Z", ":00", ":59"))])
        if name in _TIME_FIELDS or self.chance(0.03):
            return self.random.choice(TIMES)
        return self.text(schema.get("maxLength", 30_000))
