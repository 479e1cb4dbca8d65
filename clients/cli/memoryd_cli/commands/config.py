from typing import Annotated

from typer import Argument

from memoryd_cli.commands.shared import options, setting_values
from memoryd_cli.commands.shared.framework import group
from memoryd_cli.connection import call
from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.local.home import Home
from memoryd_protocol.settings import SettingInfo, types_by_key

app = group("Read and change settings. A change takes effect at once.", default="list")

Key = Annotated[
    str,
    Argument(
        metavar="KEY",
        help="A dotted name, such as recall.limit.",
        autocompletion=lambda: list(types_by_key()),
    ),
]


@app.command("list")
def list_settings(as_json: options.Json = False) -> None:
    """List every setting with its value and meaning (the default)."""
    described = call(methods.SETTINGS_DESCRIBE)
    if as_json:
        output.say_json(described)
    else:
        rows = [[each.key, setting_values.spell(each.value), _meaning(each)] for each in described.settings]
        tables.table(["key", "value", "meaning"], rows)


@app.command()
def get(key: Key, as_json: options.Json = False) -> None:
    """Print a setting's value."""
    value = _find(key).value
    output.report(value, setting_values.spell(value), as_json)


# Unknown options are let through, so that a negative number is a value.
@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    key: Key,
    value: Annotated[str, Argument(metavar="VALUE", help="The new value.")],
    as_json: options.Json = False,
) -> None:
    """Change a setting."""
    _change(key, setting_values.parse(value, _find(key)), as_json)


@app.command()
def unset(key: Key, as_json: options.Json = False) -> None:
    """Put a setting back to its default."""
    _change(_find(key).key, None, as_json)


@app.command()
def path(as_json: options.Json = False) -> None:
    """Print where config.toml is."""
    file = str(Home().config)
    output.report({"path": file}, file, as_json)


def _find(key: str) -> SettingInfo:
    settings = {each.key: each for each in call(methods.SETTINGS_DESCRIBE).settings}
    if key in settings:
        return settings[key]
    from difflib import get_close_matches

    close = [name for name in settings if key in name] or get_close_matches(key, settings, n=1)
    advice = f"Did you mean {', '.join(close)}?" if close else "`memoryd config` lists them."
    raise CommandError(f"There is no setting {key}. {advice}")


def _change(key: str, value: object, as_json: bool) -> None:
    in_force = call(methods.SETTINGS_SET, values={key: value})[key]
    output.report({key: in_force}, f"{key} = {setting_values.spell(in_force)}", as_json)


def _meaning(setting: SettingInfo) -> str:
    if setting.value == setting.default:
        return setting.description
    return f"{setting.description} Default: {setting_values.spell(setting.default)}."
