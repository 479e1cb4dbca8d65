"""The route to a model. Only `call` sends a prompt or the key, and does so through the daemon."""

import os
from collections.abc import Iterator

import httpx

from memoryd_cli.doctor.finding import Verdict, fault, note, ok
from memoryd_cli.doctor.patient import ANSWER_SECONDS, Patient
from memoryd_cli.integrations import service_environment
from memoryd_cli.integrations.disclosure import chosen_providers
from memoryd_cli.lifecycle import control, managers
from memoryd_client import Client
from memoryd_protocol import methods
from memoryd_protocol.common import Params
from memoryd_protocol.models import ENDPOINT
from memoryd_protocol.settings import ModelSettings


def route(patient: Patient) -> Iterator[Verdict]:
    model, chosen = patient.settings.model, chosen_providers(patient.settings)
    lent = [each for each in patient.models if each.agent]
    if lent:
        yield ok(f"Models lent by {', '.join(sorted({str(each.agent) for each in lent}))}: {len(lent)}.")
    for provider in sorted(chosen - {ENDPOINT, *(each.provider for each in lent)}):
        if model.borrow:
            yield note(
                f"The chosen provider {provider} is not being lent.", "Start dsh, or choose another model."
            )
        else:
            text = f"The chosen provider {provider} can only be lent, and model.borrow is off."
            yield fault(text, "Run `memoryd config set model.borrow true`, or choose another model.")
    if model.base_url:
        yield from _endpoint(model, ENDPOINT in chosen)
        if managers.current().is_installed_for(patient.home) and (
            names := service_environment.unsaved(patient.home)
        ):
            yield note(f"The service was not given this shell's {', '.join(names)}.", control.REINSTALL)
    elif ENDPOINT in chosen:
        yield fault(
            "A model of the endpoint is chosen, and there is no endpoint.", _set("model.base_url URL")
        )
    elif not lent:
        yield note(
            "None is available now, so summaries are made by rules.",
            "Run `memoryd setup claude-code --lend` (or codex), start dsh, or set model.base_url and model.name.",
        )


def call(patient: Patient) -> Iterator[Verdict]:
    if not patient.status:
        yield fault("No call was made, since the daemon does not answer.", "Run `memoryd start`.")
        return
    with Client(patient.home.root) as client:
        calls = client.request(methods.MODEL_CHECK, Params()).calls
    if not calls:
        yield fault("There is no model to call.", "See `memoryd models`.")
    for each in calls:
        if each.problem:
            yield fault(each.problem, "Mend that, and run `memoryd doctor --call-model` again.")
        else:
            yield ok(f"{each.model} answered.")


def _endpoint(model: ModelSettings, is_chosen: bool) -> Iterator[Verdict]:
    if not model.name and not is_chosen:
        yield fault("model.base_url is set, and model.name is not.", _set("model.name NAME"))
    key_file = os.path.expanduser(model.key_file)
    if key_file and not (os.path.isfile(key_file) and os.access(key_file, os.R_OK)):
        yield fault(f"The key file {key_file} cannot be read.", _set("model.key_file PATH"))
    # As in the daemon, a proxy applies to https only.
    may_use_proxy = model.base_url.lower().startswith("https:")
    try:
        url = f"{model.base_url.partition('?')[0].rstrip('/')}/models"
        # Any status will do, since no key is sent.
        with httpx.stream("GET", url, timeout=ANSWER_SECONDS, trust_env=may_use_proxy):
            yield ok(f"{model.base_url} answers. `--call-model` tries the key and the model's name.")
    except ValueError:
        yield note(
            "This shell's proxy variables cannot be tried from here.", "Run `memoryd doctor --call-model`."
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        yield fault(
            f"{model.base_url} does not answer: {str(error) or type(error).__name__}.",
            "Start that server, or correct model.base_url or the proxy.",
        )


def _set(setting: str) -> str:
    return f"Run `memoryd config set {setting}`."
