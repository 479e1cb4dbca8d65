"""Parsing `.dsh/memory.yml`."""

from __future__ import annotations

from typing import Any

import yaml

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.project_file import ProjectSettings


class BrokenFileError(Exception):
    """The message starts with the line."""


def parse(text: str) -> ProjectSettings:
    if "\0" in text:
        raise BrokenFileError("line 1: not UTF-8; save it as UTF-8")
    # What an editor does not show must not count. PyYAML refuses a tab at the end of a line, and a block of
    # text at the end of the file would depend on the last newline.
    text = "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))
    try:
        # An alias can blow a small file up into an enormous value.
        for token in yaml.scan(text):
            if isinstance(token, yaml.AliasToken):
                raise BrokenFileError(f"line {token.start_mark.line + 1}: aliases are not supported")
        return codec.convert(_stated(yaml.safe_load(text) or {}), ProjectSettings)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BrokenFileError(f"line {line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BrokenFileError("line 1: not valid YAML") from error
    except MemorydError as error:
        raise BrokenFileError(f"line {_line_of(text, error.field or '')}: {error.message}") from error


def _stated(value: Any) -> Any:
    """A key with nothing after it states nothing."""
    return (
        {key: _stated(item) for key, item in value.items() if item is not None}
        if isinstance(value, dict)
        else value
    )


def _line_of(text: str, field: str) -> int:
    node, line = yaml.compose(text, yaml.SafeLoader), 1
    for name in field.partition("[")[0].split("."):
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line
