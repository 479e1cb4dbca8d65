from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.models import ModelInfo


def models(as_json: options.Json = False) -> None:
    """List the language models that memoryd can use."""
    found = call(methods.MODEL_LIST)
    if as_json:
        output.say_json(found)
    elif found.models:
        rows = [
            [f"{each.provider}/{each.model}", each.agent or "settings", _state(each)] for each in found.models
        ]
        tables.table(["model", "from", "state"], rows)
    else:
        output.note(
            "No model is available. `memoryd setup claude-code --lend` (or codex) lends that program's, and a "
            "running dsh lends its own after `memoryd setup dsh`. For an "
            "OpenAI-compatible endpoint, set model.base_url and model.name with `memoryd config set`."
        )


def _state(model: ModelInfo) -> str:
    state = f"paused: {model.paused}" if model.paused else f"held: {model.held}" if model.held else "ready"
    return f"default, {state}" if model.default else state
