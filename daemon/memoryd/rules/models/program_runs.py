"""How a lent program is run: its command line, its environment and the files that those name."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memoryd.messages.models import Ask
from memoryd.rules.models import program_replies
from memoryd.rules.models.failures import Reply
from memoryd_protocol.lending import CLAUDE_CODE, LentProgram

# Within the scratch folder, which is made anew for each call.
FOLDERS = WORKING, _TEMPORARY, _CODEX_HOME = "empty", "tmp", "codex"

# Codex has no one switch for all tools.
_CODEX_FEATURES_OFF = (
    *("hooks", "apps", "plugins", "remote_plugin", "memories", "goals", "multi_agent", "tool_suggest"),
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool"),
    *("api_key_model_discovery", "model_catalog_lookup", "unbounded_connection_retries"),
    *("daemon_auto_start", "daemon_updates", "in_app_updates"),
)
_CODEX_SETTINGS: dict[str, object] = {
    "web_search": "disabled",
    "tools.experimental_request_user_input.enabled": False,
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "model_reasoning_effort": "low",
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "otel.metrics_exporter": "none",
}
# The address is none, so Codex logs its request and can send it nowhere.
_NOWHERE: dict[str, str | bool] = {
    "model_provider": "nowhere",
    "model_providers.nowhere.name": "nowhere",
    "model_providers.nowhere.base_url": "none:",
}


class Run(NamedTuple):
    """One process."""

    command: list[str]
    environment: dict[str, str]
    stdin: str
    # The reply, as soon as the events so far settle it.
    hear: Callable[[Sequence[program_replies.Event]], Reply | None]
    # Given its standard error, if they never do. None lets the next process start.
    ended: Callable[[str], Reply | None]


class Call(NamedTuple):
    runs: list[Run]
    # Their text, and their targets, by path within the scratch folder.
    files: dict[str, str]
    links: dict[str, str]


def call(program: LentProgram, model: str, ask: Ask, scratch: str) -> Call:
    environment = program.environment | {
        "LANG": "C.UTF-8",
        "TMPDIR": f"{scratch}/{_TEMPORARY}",
        "XDG_RUNTIME_DIR": f"{scratch}/{_TEMPORARY}",
        # The home may lie in a repository of dotfiles.
        "GIT_CEILING_DIRECTORIES": scratch,
        # An organisation's managed hooks run in spite of every flag.
        "MEMORYD_OFF": "1",
    }
    if program.agent == CLAUDE_CODE:
        return Call([_claude(program.path, model, ask, environment)], {}, {})
    return _codex(program, model, ask, environment, scratch)


def _claude(path: str, model: str, ask: Ask, environment: dict[str, str]) -> Run:
    command = [
        *(path, "--print", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", f"--model={model}", "--effort=low", f"--system-prompt={ask.system}"),
        # Only this format says which tools are offered.
        *("--output-format=stream-json", "--verbose"),
    ]
    switches = {
        # Or it would send each file that the text mentions as `@path`, unmasked.
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(ask.max_tokens),
    }
    return Run(command, environment | switches, ask.prompt, program_replies.of_claude, program_replies.silent)


def _codex(program: LentProgram, model: str, ask: Ask, environment: dict[str, str], scratch: str) -> Call:
    # No flag keeps the user's AGENTS.md out, so it gets a home that holds only a link to its login.
    home = f"{scratch}/{_CODEX_HOME}"
    links = {f"{_CODEX_HOME}/auth.json": f"{environment['CODEX_HOME']}/auth.json"}
    environment = environment | {"HOME": home, "CODEX_HOME": home}
    files = {"system.md": ask.system, "models.json": _catalogue(model)}
    named = {
        "model_instructions_file": f"{scratch}/system.md",
        "model_catalog_json": f"{scratch}/models.json",
    }

    def command(provider: dict[str, str | bool]) -> list[str]:
        settings = {**_CODEX_SETTINGS, **named, **provider, **_no_retries(provider)}
        return [
            *(
                program.path,
                "exec",
                "--ephemeral",
                "--ignore-user-config",
                "--ignore-rules",
                "--strict-config",
            ),
            *("--skip-git-repo-check", "--sandbox=read-only", "--json", f"--model={model}"),
            *(f"--disable={feature}" for feature in _CODEX_FEATURES_OFF),
            *(f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()),
            "-",
        ]

    # Its events do not say which tools are offered, but its log does.
    logging = environment | {"RUST_LOG": "codex_http_client=trace"}
    runs = [
        Run(command(_NOWHERE), logging, "Hello", lambda _: None, program_replies.of_codex_rehearsal),
        Run(
            command(program.provider),
            environment,
            ask.prompt,
            program_replies.of_codex,
            program_replies.silent,
        ),
    ]
    return Call(runs, files, links)


def _no_retries(provider: dict[str, str | bool]) -> dict[str, int]:
    """A built-in provider's settings cannot be changed."""
    table = f"model_providers.{provider.get('model_provider')}"
    is_own = f"{table}.name" in provider
    return {f"{table}.request_max_retries": 0, f"{table}.stream_max_retries": 0} if is_own else {}


def _catalogue(model: str) -> str:
    """Codex's own entry for a model brings tools that no flag removes."""
    entry = {
        "slug": model,
        "display_name": model,
        "base_instructions": "",
        "shell_type": "disabled",
        "experimental_supported_tools": [],
        "supported_reasoning_levels": [{"effort": "low", "description": ""}],
        "support_verbosity": False,
        "supported_in_api": True,
        "truncation_policy": {"mode": "tokens", "limit": 10_000},
        "visibility": "list",
        "priority": 1,
    }
    return json.dumps({"models": [entry]})
