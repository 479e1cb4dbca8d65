"""A tool's definition. Its arguments are fields of its methods' parameters, and take their types from there."""

from __future__ import annotations

import hashlib
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import msgspec

from memoryd.bus.port import Port
from memoryd.messages.control import Config
from memoryd.rules.text import tool_names
from memoryd.rules.text.phrases import Phrase
from memoryd.tools.leniency import Schema as Schema
from memoryd.tools.leniency import as_meant, is_left_out
from memoryd_protocol import codec
from memoryd_protocol.common import Change, Language, Params
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.methods import Method, P, R
from memoryd_protocol.prompts import CallTool, Tool

Arguments = dict[str, Any]
# How long a tool waits for a model. It must stay under the harnesses' deadline for a tool.
WAIT_SECONDS = 4


class Refusal(Exception):
    """A failure that quotes stored text. Unlike an error's message it is shown as it is, container and all."""

    def __init__(self, problem: str, container: str) -> None:
        super().__init__(f"Error (invalid_params): {problem}\n{container}")


@dataclass(frozen=True)
class Call:
    """One use of a tool. The harness says who is calling; the model cannot."""

    port: Port
    config: Config
    request: CallTool

    async def method(self, method: Method[P, R], arguments: Arguments) -> R:
        request = self.request
        caller: Arguments = {"session": request.session, "cwd": request.cwd, "agent": request.agent}
        arguments = {"project": request.project} | arguments
        if issubclass(method.params, Change):
            caller |= {"by": "agent", "request_id": request.request_id}
            arguments = {"reason": request.reason} | arguments
        else:
            # A read has no `by`, and one that names no agent would be a person's.
            caller["agent"] = request.agent or "tool"
        params = codec.convert(arguments | caller, method.params)
        method.check_asker(cast(Params, params))
        return await self.port.call(method, params)

    def say(self, phrase: Phrase, **values: object) -> str:
        return tool_names.say(phrase, self.config, **values)

    def part(self, label: str) -> Call:
        """For one of several changes, each of which needs a `request_id` of its own that a retry repeats."""
        if self.request.request_id is None:
            return self
        id = hashlib.blake2b(f"{self.request.request_id} {label}".encode(), digest_size=16).hexdigest()
        return replace(self, request=msgspec.structs.replace(self.request, request_id=id))


@dataclass(frozen=True)
class Definition:
    name: str
    description: Phrase
    run: Callable[[Call, Arguments], Awaitable[str]]
    # Argument name to schema.
    arguments: Mapping[str, Schema]
    hints: Mapping[str, Phrase] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    # Accepted, but not worth their place in every prompt.
    unlisted: Mapping[str, Schema] = field(default_factory=dict)
    effect: Literal["reads", "adds", "alters"] = field(kw_only=True)
    needs_session: bool = False
    needs_model: bool = False
    # Argument name to the methods' name for it. `run` gets the latter, and errors give the former.
    renamed: Mapping[str, str] = field(default_factory=dict)

    def describe(self, language: Language) -> Tool:
        properties = {
            name: schema | ({"description": self.hints[name](language)} if name in self.hints else {})
            for name, schema in self.arguments.items()
        }
        required = {"required": list(self.required)} if self.required else {}
        parameters = {"type": "object", "properties": properties, **required}
        return Tool(
            name=self.name,
            description=self.description(language),
            parameters=parameters,
            read_only=self.effect == "reads",
            destructive=self.effect == "alters",
            needs_session=self.needs_session,
            needs_model=self.needs_model,
        )

    def checked(self, arguments: object) -> Arguments:
        stated = known(arguments or {}, {**self.arguments, **self.unlisted})
        for name in self.required:
            if name not in stated:
                raise invalid(name, "is required")
        return {self.renamed.get(name, name): value for name, value in stated.items()}

    async def use(self, call: Call) -> str:
        arguments = self.checked(call.request.arguments)
        try:
            return await self.run(call, arguments)
        except MemorydError as error:
            message = error.message
            for theirs, ours in self.renamed.items():
                if message.startswith((f"{ours}:", f"{ours}[")):
                    message = theirs + message.removeprefix(ours)
            raise MemorydError(error.type, message) from error


def known(arguments: object, schemas: Mapping[str, Schema], where: str = "arguments") -> Arguments:
    """Each in its schema's type, and without the empty values that models send for what they leave out."""
    arguments = as_meant(arguments, {"type": "object"})
    if not isinstance(arguments, dict):
        raise invalid(where, "must be an object")
    for name in arguments:
        if name not in schemas:
            raise invalid(name[:100], f"no such argument; there are {', '.join(schemas)}")
    meant = {
        name: as_meant(value, schemas[name])
        for name, value in arguments.items()
        if not is_left_out(name, value)
    }
    return {name: value for name, value in meant.items() if not is_left_out(name, value)}


def fields_of(params: type[msgspec.Struct], *names: str) -> dict[str, Schema]:
    types = {each.name: each.type for each in msgspec.structs.fields(params)}
    return {name: _compact(msgspec.json.schema(types[name])) for name in names}


def action(*names: str) -> dict[str, Schema]:
    return {"action": one_of(names)}


def one_of(values: Collection[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def _compact(schema: Schema) -> Schema:
    """Only what helps a model to choose a value. The limits are enforced, and explained when one is passed."""
    options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    kept = {key: value for key, value in options[0].items() if key in ("type", "enum", "minimum", "maximum")}
    if kept.get("maximum", 0) > 1_000:
        del kept["maximum"]
    if "enum" in kept:
        kept = {"type": "string", "enum": [value for value in kept["enum"] if value is not None]}
    return kept | ({"items": _compact(options[0]["items"])} if "items" in options[0] else {})
