"""What the manual shows to programs, as facts. `make surface` records them for a release.

A fact is a subject, a name in it, and a trait of that name. The structs' Python names are left out.
"""

import hashlib
import inspect
import re
from collections import defaultdict
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec

import memoryd_client
from memoryd import tools
from memoryd.storage.db.database import migrations
from memoryd_protocol import errors, events, settings
from memoryd_protocol.common import Change
from memoryd_protocol.methods import METHODS
from support.commands import choices_of, subcommands

SNAPSHOT = Path(__file__).parents[1] / "compatibility" / "surface.txt"
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
_HEADING = "# Written by `make surface` at a release. A line is `subject; subject: name(trait,trait) name`.\n"
_BOUNDS = {
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), "<="),
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), ">="),
}
# These narrow what is accepted, so they may be dropped or widened, and never added to what exists.
_RESTRICTIONS = ("required", "<=", ">=")
# As the protocol's page and `examples/harness.py` show them.
_CLIENT = [
    "call",
    "request",
    "write",
    "recall",
    "update",
    "publish",
    "publish_turn",
    "conversation",
    "call_tool",
]
_CONVERSATION = ["system_prompt", "context", "end_turn", "epoch"]


def facts():
    found = {*_wire(), *_tools(), *_command(), *_library()}
    found |= {("errors", name, f"={code}") for name, code in errors.CODES.items()}
    for number, script in enumerate(migrations(), 1):
        found.add(("migrations", str(number), hashlib.sha256(script.encode()).hexdigest()))
    return _with_names(found)


def breaks(released, current, changelog=""):
    """What a program that was written against `released` could trip over, with no upgrade step to tell it."""
    found = {("gone", *fact) for fact in released - current if not fact[2].startswith(_RESTRICTIONS)}
    subjects = {subject for subject, _, _ in released}
    owners = {_owner(subject, name) for subject, name, _ in released}
    old = _limits(released)
    for (subject, name, sort), limit in _limits(current).items():
        existed = (subject, name, "") in released
        if sort == "required":
            existed = subject in subjects if " > " in subject else _owner(subject, name) in owners
        if existed and limit < old.get((subject, name, sort), float("inf")):
            found.add(("narrower", subject, name, sort))
    steps, left = _upgrade_steps(changelog), {_owner(subject, name) for subject, name, _ in current}

    def is_told(subject, name):
        owner = _owner(subject, name)
        fields = {name, *subject.partition(" > ")[2].split(" > ")}
        return subject != "migrations" and any(
            owner in named and (owner not in left or fields & named) for named in steps
        )

    return sorted(" ".join(each).strip() for each in found if not is_told(*each[1:3]))


def _owner(subject, name):
    """The method, event, tool, subcommand, call, setting or error, as the manual writes it."""
    sort, _, rest = subject.partition(" > ")[0].partition(" ")
    return rest if sort == "command" else rest.partition(" ")[0] or name


def _upgrade_steps(changelog):
    """For each step of the newest section, what it names in backticks."""
    newest = "".join(changelog.split("\n## ")[1:2])
    steps = newest.partition("\n### Upgrade steps\n")[2].partition("\n#")[0]
    return [set(re.findall(r"`([^`]+)`", step)) for step in steps.split("\n- ")]


def _limits(facts):
    """The loosest of each restriction, as a number that is larger the looser it is."""
    found = {}
    for subject, name, trait in facts:
        for sort in filter(trait.startswith, _RESTRICTIONS):
            limit = float(trait.removeprefix(sort) or 0) * (-1 if sort == ">=" else 1)
            found[subject, name, sort] = max(limit, found.get((subject, name, sort), limit))
    return found


def _fields(subject, schema, structs, *, taken=True):
    schema = structs.get(schema.get("$ref", "").rpartition("/")[2], schema)
    for name, field in schema.get("properties", {}).items():
        yield from _field(subject, name, field, structs, taken)
    if taken:
        yield from ((subject, name, "required") for name in schema.get("required", ()))


def _field(subject, name, schema, structs, taken):
    schema = structs.get(schema.get("$ref", "").rpartition("/")[2], schema)
    for option in schema.get("anyOf", ()):
        yield from _field(subject, name, option, structs, taken)
    if "enum" in schema:
        yield from ((subject, name, f"={value}" if taken else "") for value in schema["enum"])
    else:
        yield subject, name, schema.get("type", "")
    if schema.get("items"):
        yield from _field(subject, f"{name}[]", schema["items"], structs, taken)
    yield from _fields(f"{subject} > {name.removesuffix('[]')}", schema, structs, taken=taken)
    if taken:
        yield from ((subject, name, f"{sort}{schema[key]}") for key, sort in _BOUNDS.items() if key in schema)


def _struct(subject, struct, *, taken=True):
    [schema], structs = msgspec.json.schema_components([struct])
    return set(_fields(subject, schema, structs, taken=taken))


def _wire():
    shared = {fact[1:] for fact in _struct("", Change)}
    yield from (("shared", *fact) for fact in shared)
    for name, method in METHODS.items():
        yield "methods", name, "change" * issubclass(method.params, Change)
        for fact in _struct(f"method {name} takes", method.params):
            if fact[1:] not in shared or fact[1] not in Change.__struct_fields__ or " > " in fact[0]:
                yield fact
        yield from _struct(f"method {name} gives", method.result, taken=False)
    for topic, event in events.EVENT_TYPES.items():
        yield from _struct(f"event {topic}", event)
    for key, sort in settings.types_by_key().items():
        [schema], structs = msgspec.json.schema_components([sort])
        yield from _field("settings", key, schema, structs, taken=True)


def _tools():
    for tool_set in get_args(get_args(get_type_hints(settings.ToolSettings, include_extras=True)["set"])[0]):
        for tool in tools.describe(tool_set, "en"):
            yield "tools", tool.name, tool_set
            yield from _fields(f"tool {tool.name} of {tool_set}", tool.parameters, {})


def _command():
    for path, _, parameters in subcommands():
        yield f"command {path}", "--help", ""
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        for parameter in parameters:
            names = [*parameter.opts, *parameter.secondary_opts]
            if parameter in arguments:
                names = [f"#{arguments.index(parameter) + 1}"]
            traits = [
                "switch" if getattr(parameter, "is_flag", False) else "value",
                *(f"={choice}" for choice in choices_of(parameter)),
                *["repeatable"] * (parameter.multiple or parameter.nargs == -1),
                *["required"] * parameter.required,
            ]
            yield from ((f"command {path}", name, trait) for name in names for trait in traits)


def _library():
    for name in ("Client", "AsyncClient", "MemorydError", "OfflineError"):
        yield from [("library", name, "")] * hasattr(memoryd_client, name)
    for client in (memoryd_client.Client(), memoryd_client.AsyncClient()):
        yield from _signature(type(client).__name__, type(client))
        for each, names in ((client, _CLIENT), (client.conversation("s"), _CONVERSATION)):
            for name in filter(set(dir(each)).__contains__, names):
                yield from _signature(f"{type(each).__name__}.{name}", getattr(each, name))


def _signature(name, function):
    yield "library", name, ""
    parameters = inspect.signature(function).parameters.values() if callable(function) else ()
    for position, each in enumerate(parameters, 1):
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            yield f"call {name}", each.name, "" if each.kind is each.KEYWORD_ONLY else f"#{position}"
            yield from [(f"call {name}", each.name, "required")] * (each.default is each.empty)


def _with_names(facts):
    return facts | {(subject, name, "") for subject, name, _ in facts}


def written(facts):
    """Subjects that hold the same share a line."""
    traits, lines = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for subject, name, trait in sorted(facts):
        traits[subject][name] += [trait] * bool(trait)
    for subject, names in traits.items():
        held = " ".join(f"{name}({','.join(each)})" if each else name for name, each in names.items())
        lines[held].append(subject)
    return _HEADING + "".join(f"{'; '.join(subjects)}: {held}\n" for held, subjects in lines.items())


def read(text):
    found = set()
    for subjects, _, held in (line.partition(": ") for line in text.removeprefix(_HEADING).splitlines()):
        for name, _, traits in (each.removesuffix(")").partition("(") for each in held.split()):
            found |= {(each, name, trait) for each in subjects.split("; ") for trait in traits.split(",")}
    return _with_names(found)


if __name__ == "__main__":
    if broken := breaks(read(SNAPSHOT.read_text()), facts(), CHANGELOG.read_text()):
        raise SystemExit("\n".join(broken))
    SNAPSHOT.write_text(written(facts()))
