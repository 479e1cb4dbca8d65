"""The public surface as facts, one to a line, such that a compatible change only ever adds some.

`make surface` adds the current facts to the snapshot. It removes none: what was released is promised.
"""

import hashlib
import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec

import memoryd_client
from memoryd import tools
from memoryd.storage.db.database import migrations
from memoryd_cli.panel.routes import ROUTES
from memoryd_protocol import errors, events, settings
from memoryd_protocol.methods import METHODS
from support.commands import choices_of, subcommands

SNAPSHOT = Path(__file__).parents[1] / "compatibility" / "surface.txt"
_BOUNDS = {
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), "at most"),
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), "at least"),
}
# These narrow what is accepted, so they may be dropped or widened, and never added to what exists.
_RESTRICTION = re.compile(r"(.*) (is required|at most|at least)(?: (\S+))?")


def facts():
    return {*_wire(), *_tools(), *_command(), *_library(), *_others()}


def breaks(released, current):
    """What a program that was written against `released` could trip over."""
    old, new = _restrictions(released), _restrictions(current)
    found = [f"gone: {fact}" for fact in released - current if not _RESTRICTION.fullmatch(fact)]
    subjects = {fact.partition(" is ")[0] for fact in released}
    for (subject, sort), bound in new.items():
        if sort == "is required":
            narrower = subject.rpartition(" ")[0] in subjects and (subject, sort) not in old
        else:
            narrower = subject in subjects and bound < old.get((subject, sort), float("inf"))
        if narrower:
            found.append(f"narrower: {subject} {sort}")
    return sorted(found)


def _restrictions(facts):
    """The loosest of each, as a number that is larger the looser it is."""
    found = {}
    for subject, sort, number in (match.groups() for match in map(_RESTRICTION.fullmatch, facts) if match):
        bound = float(number or 0) * (-1 if sort == "at least" else 1)
        found[subject, sort] = max(bound, found.get((subject, sort), bound))
    return found


def _schema(subject, schema, *, restricts=True):
    for option in schema.get("anyOf", ()):
        yield from _schema(subject, option, restricts=restricts)
    for value in schema.get("enum", ()):
        yield f"{subject} is {value!r}"
    if sort := schema.get("$ref", "").rpartition("/")[2] or ("enum" not in schema and schema.get("type")):
        yield f"{subject} is {sort}"
    if not schema:
        yield f"{subject} is anything"
    if schema.get("items"):
        yield from _schema(f"{subject}[]", schema["items"], restricts=restricts)
    for name, field in schema.get("properties", {}).items():
        yield from _schema(f"{subject} {name}", field, restricts=restricts)
    if restricts:
        yield from (f"{subject} {sort} {schema[key]}" for key, sort in _BOUNDS.items() if key in schema)
        yield from (f"{subject} {name} is required" for name in schema.get("required", ()))


def _wire():
    taken = {f"method {name} params": each.params for name, each in METHODS.items()}
    taken |= {f"event {topic}": each for topic, each in events.EVENT_TYPES.items()}
    taken |= {f"setting {key}": each for key, each in settings.types_by_key().items()}
    given = {f"method {name} result": each.result for name, each in METHODS.items()}
    for types in (taken, given):
        schemas, structs = msgspec.json.schema_components(types.values())
        for subject, schema in [*zip(types, schemas, strict=True), *structs.items()]:
            yield from _schema(subject, schema, restricts=types is taken)


def _tools():
    for tool_set in get_args(get_args(get_type_hints(settings.ToolSettings, include_extras=True)["set"])[0]):
        for tool in tools.describe(tool_set, "en"):
            yield from _schema(f"tool {tool_set}/{tool.name}", tool.parameters)


def _command():
    for path, _, parameters in subcommands():
        yield f"{path} is a command"
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        for parameter in parameters:
            names = [*parameter.opts, *parameter.secondary_opts]
            if parameter in arguments:
                names = [f"#{arguments.index(parameter) + 1}"]
            sorts = [
                "a switch" if getattr(parameter, "is_flag", False) else "a value",
                *map(repr, choices_of(parameter)),
                *["repeatable"] * (parameter.multiple or parameter.nargs == -1),
                *["required"] * parameter.required,
            ]
            yield from (f"{path} {name} is {sort}" for name in names for sort in sorts)


def _library():
    client, trio_client = memoryd_client.Client(), memoryd_client.AsyncClient()
    objects = (client, trio_client, client.conversation("s"), trio_client.conversation("s"))
    for name in memoryd_client.__all__:
        yield from _signature(f"library {name}", getattr(memoryd_client, name).__init__)
    for each in (*objects, errors.MemorydError("internal", "")):
        inherited = dir(Exception) if isinstance(each, Exception) else ()
        for name in dir(each):
            if not name.startswith("_") and name not in inherited:
                yield from _signature(f"library {type(each).__name__}.{name}", getattr(each, name))


def _signature(subject, function):
    yield f"{subject} is defined"
    if callable(function):
        for position, each in enumerate(inspect.signature(function).parameters.values()):
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
                yield f"{subject} #{position} is {each.name}"
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                yield f"{subject} {each.name} is a parameter"
                yield from [f"{subject} {each.name} is required"] * (each.default is each.empty)


def _others():
    yield from (f"error {name} is {code}" for name, code in errors.CODES.items())
    yield from (f"route {each.path} is {verb}" for each in ROUTES for verb in each.methods)
    for number, script in enumerate(migrations(), 1):
        yield f"migration {number} is {hashlib.sha256(script.encode()).hexdigest()}"


def released():
    return set(SNAPSHOT.read_text().splitlines())


if __name__ == "__main__":
    before, now = released(), facts()
    if broken := breaks(before, now):
        raise SystemExit("\n".join(broken))
    kept = {fact for fact in before if not _RESTRICTION.fullmatch(fact)}
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(kept | now)))
