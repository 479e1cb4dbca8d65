"""A tool's definition. Its arguments are fields of its methods' parameters, and take their types from there."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from memoryd.bus.port import Port
from memoryd.messages.control import Config
from memoryd.rules.phrases import Phrase
from memoryd_protocol import codec
from memoryd_protocol.common import Change, Language
from memoryd_protocol.errors import invalid
from memoryd_protocol.methods import Method, P, R
from memoryd_protocol.prompts import CallTool, Tool

Arguments = dict[str, Any]
Schema = dict[str, Any]
# How long a tool waits for a model. It must stay under the harnesses' deadline for a tool.
WAIT_SECONDS = 4


@dataclass(frozen=True)
class Call:
    """One use of a tool. The harness says who is calling; the model cannot."""

    port: Port
    config: Config
    request: CallTool

    async def method(self, method: Method[P, R], arguments: Arguments) -> R:
        request = self.request
        caller: Arguments = {"session": request.session, "cwd": request.cwd, "agent": request.agent}
        if issubclass(method.params, Change):
            caller |= {"by": "agent", "request_id": request.request_id}
            arguments = {"reason": request.reason} | arguments
        return await self.port.call(method, codec.convert(arguments | caller, method.params))

    def say(self, phrase: Phrase, **values: object) -> str:
        return phrase(self.config.language, **values)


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
    unlisted: tuple[str, ...] = ()

    def describe(self, language: Language) -> Tool:
        properties = {
            name: schema | ({"description": self.hints[name](language)} if name in self.hints else {})
            for name, schema in self.arguments.items()
        }
        required = {"required": list(self.required)} if self.required else {}
        parameters = {"type": "object", "properties": properties, **required}
        return Tool(name=self.name, description=self.description(language), parameters=parameters)

    def checked(self, arguments: object) -> Arguments:
        stated = known(arguments or {}, [*self.arguments, *self.unlisted])
        for name in self.required:
            if name not in stated:
                raise invalid(name, "is required")
        return stated


def known(arguments: object, names: Collection[str], where: str = "arguments") -> Arguments:
    """Without nulls, which models send for arguments that they mean to leave out."""
    if not isinstance(arguments, dict):
        raise invalid(where, "must be an object")
    for name in arguments:
        if name not in names:
            raise invalid(name[:100], f"no such argument; there are {', '.join(names)}")
    return {name: value for name, value in arguments.items() if value is not None}


def fields_of(params: type[msgspec.Struct], *names: str) -> dict[str, Schema]:
    types = {each.name: each.type for each in msgspec.structs.fields(params)}
    return {name: _compact(msgspec.json.schema(types[name])) for name in names}


def action(*names: str) -> dict[str, Schema]:
    return {"action": {"type": "string", "enum": list(names)}}


def _compact(schema: Schema) -> Schema:
    """Only what helps a model to choose a value. The limits are enforced, and explained when one is passed."""
    options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    kept = {key: value for key, value in options[0].items() if key in ("type", "enum", "minimum", "maximum")}
    if kept.get("maximum", 0) > 1_000:
        del kept["maximum"]
    if "enum" in kept:
        kept = {"type": "string", "enum": [value for value in kept["enum"] if value is not None]}
    return kept | ({"items": _compact(options[0]["items"])} if "items" in options[0] else {})
