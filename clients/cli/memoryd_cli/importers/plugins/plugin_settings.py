"""The plugins' settings: reading them from dsh's files, and translating them into memoryd's."""

from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec
import yaml

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.source import lines
from memoryd_cli.integrations.dsh_patch import FILE_NAME, PatchFile, Row, inserted_rows
from memoryd_cli.integrations.text_file import LayoutError
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.settings import Settings

# As dsh's files have it. Every scalar is a string, so that no `!!js` expression is ever interpreted.
Config = dict[str, Any]
# By memoryd's keys; and the plugin's names of those that have no counterpart.
Translation = tuple[dict[str, Any], list[str]]
_Rule = str | tuple[str, Callable[[Any], Any]]

_NULLS = ("", "~", "null", "Null", "NULL")


def _seconds(milliseconds: str) -> float:
    return float(milliseconds) / 1_000


def _minutes(milliseconds: str) -> float:
    return float(milliseconds) / 60_000


def _days(days: str) -> float:
    """The plugin took 0 as 1."""
    return max(1, float(days))


def _windows(windows: list[dict[str, str]]) -> list[str]:
    return [f"{window['start']:0>5}-{window['end']:0>5}" for window in windows]


_MEMORY: dict[str, _Rule] = {
    "enabled": "enabled",
    "enableInjection": "prompt.core",
    "budgetTier0": "prompt.core_chars",
    "budgetUser": "prompt.user_chars",
    "budgetMemory": "prompt.memory_chars",
    "importanceThreshold": "prompt.min_importance",
    "epistemicWeighting": "recall.epistemic_weighting",
    "enableIdentity": "prompt.identity",
    "timeInjection": "prompt.date",
    "timeRefreshIntervalMs": ("time.interval_minutes", _minutes),
    "customPromptEnabled": "prompt.custom_enabled",
    "customSystemPrompt": "prompt.custom",
    "forgetEnabled": "forget.enabled",
    "forgetDays.env": ("forget.days.env", _days),
    "forgetDays.lesson": ("forget.days.lesson", _days),
    "forgetDays.decision": ("forget.days.decision", _days),
    "forgetDays.general": ("forget.days.note", _days),
    "windowDays": "forget.window_days",
    "episodeRetentionDays": "forget.episode_days",
    "forgetObserveDays": "forget.observe_days",
    "draftCaptureEnabled": "capture.drafts",
    "l0Summarize": "summary.mode",
    "l0Model": "summary.model",
    "l0MaxTokens": "summary.max_tokens",
    "l0TimeoutMs": ("summary.timeout_seconds", _seconds),
    "l0IdleMinutes": "summary.idle_minutes",
    "checkMinutes": "summary.check_minutes",
    "l1Enabled": "refine.extract",
    "l1RetryDegraded": "refine.retry_degraded",
    "l2Enabled": "refine.merge",
    "l2MinCluster": "refine.min_cluster",
    "refineIntervalMs": ("refine.interval_minutes", _minutes),
    "l1Model": "refine.model",
    "l2Model": "refine.merge_model",
    "lessonDraftEnabled": "refine.lessons",
    "lessonInstantJudge": "refine.lessons_at_once",
    "lessonUseLlm": "refine.lessons_by_model",
    "peakHourSuppress": "model.peak.enabled",
    "suppressWindows": ("model.peak.windows", _windows),
    "suppressLeadMinutes": "model.peak.lead_minutes",
    "timeZone": "model.peak.timezone",
}
_VAULT: dict[str, _Rule] = {
    "autoSummary": "summary.auto",
    "autoSummaryTurns": "summary.after_messages",
    "autoSummaryChars": "summary.after_chars",
    "summarizer": "summary.mode",
    "summarizerModel": "summary.model",
    "summarizerMaxTokens": "summary.max_tokens",
    "summarizerTimeoutMs": ("summary.timeout_seconds", _seconds),
    "injectIndex": "prompt.index",
    "injectMaxGroups": "prompt.index_groups",
    "indexEntryTitles": "prompt.index_titles",
    "baseMaxEntries": "prompt.base_entries",
    "baseMaxChars": "prompt.base_chars",
    "transcriptRetention": "capture.keep_messages",
    "searchLimit": "recall.limit",
    "maxEntryChars": "memory.max_chars",
    "applyByDefault": "prompt.apply_by_default",
    "applyMaxEntries": "prompt.applied_entries",
    "applyMaxChars": "prompt.applied_chars",
}
# The names under which the vault's panel stores two of its limits.
_LIMITS = {"maxEntries": "applyMaxEntries", "maxChars": "applyMaxChars"}


class DshFiles:
    """The rows of every profile's patch file, then those of the shared one, which dsh applies last."""

    def __init__(self, home: Path) -> None:
        self._home = home
        paths = [*sorted(home.glob(f"profiles/*/{FILE_NAME}")), home / FILE_NAME]
        self._rows = [row for path in paths if path.is_file() for row in _rows_in(path)]

    def layers(self, package: str, row_id: str) -> list[Config]:
        """A row is the package's by its name, which may be a path; one that overrides has only an id."""
        ids, found = {row_id}, []
        for row in self._rows:
            name, id = str(row.get("name", "")), str(row.get("id"))
            is_ours = package in name.split("/") if name else id in ids
            if name:
                ids = ids | {id} if is_ours else ids - {id}
            if is_ours and isinstance(config := row.get("config"), dict):
                found.append(config)
        return found

    def panel(self, namespace: str) -> Config:
        if not (path := self._home / "settings.yaml").is_file():
            return {}
        try:
            document = yaml.load("".join(lines(path)), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise CommandError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        section = document.get(namespace) if isinstance(document, dict) else None
        return section if isinstance(section, dict) else {}

    def paths(self, layers: list[Config], setting: str) -> list[Path]:
        """Each profile may keep a store of its own."""
        stated = [layer.get(setting) for layer in layers]
        return [
            self._home / Path(each).expanduser()
            for each in stated
            if isinstance(each, str) and each not in _NULLS
        ]


def _rows_in(path: Path) -> Iterator[Row]:
    try:
        entries = PatchFile(path.read_bytes()).entries
    except LayoutError as error:
        raise CommandError(f"{path} {error}") from None
    for entry in entries:
        yield from (*inserted_rows(entry), entry)


def merged(layers: list[Config]) -> Config:
    """With dotted names. A later layer wins, and a null returns to the default."""
    flat: Config = {}
    for layer in layers:
        for name, value in layer.items():
            flat |= {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
    return {name: value for name, value in flat.items() if value not in _NULLS}


def of_memory(config: Config) -> Translation:
    provider, model = config.get("refineModelProvider"), config.get("refineModel")
    # The panel's choice outranks every route, but stays in the file after a return to automatic.
    if provider and model and config.get("refineModelMode", "auto") != "auto":
        chosen = {"l0Provider": provider, "l0Model": model, "l1Provider": provider, "l1Model": model}
        config = _without(config, "l2Provider", "l2Model") | chosen
    config = _without(config, "memoryHome", "refineModelMode", "refineModelProvider", "refineModel")
    for layer in ("l0", "l1", "l2"):
        config = _routed(config, f"{layer}Provider", f"{layer}Model")
    return _translate(config, _MEMORY)


def of_vault(config: Config, limits: dict[str, Any], built_in: dict[str, str]) -> Translation:
    """`built_in` has memoryd's names for the vault's two seeded groups."""
    # The groups themselves carry their names over.
    config = _without(config, "databasePath", "conversationGroupName", "knowledgeGroupName")
    config |= {_LIMITS.get(name, name): value for name, value in limits.items() if value is not None}
    if config.get("summarizer") == "off":
        # It still summarised on request.
        config = _without(config, "summarizer") | {"autoSummary": False}
    groups: _Rule = (
        "prompt.default_groups",
        lambda names: ([built_in.get(name, name) for name in msgspec.convert(names, list[str])]),
    )
    return _translate(
        _routed(config, "summarizerProvider", "summarizerModel"), _VAULT | {"applyDefaultGroups": groups}
    )


def _without(config: Config, *names: str) -> Config:
    return {name: value for name, value in config.items() if name not in names}


def _routed(config: Config, provider: str, model: str) -> Config:
    """memoryd names both in one setting, so one without the other has no counterpart."""
    if provider in config and model in config:
        return _without(config, provider) | {model: f"{config[provider]}/{config[model]}"}
    return {
        f"{name} (without {provider})" if name == model else name: value for name, value in config.items()
    }


def _translate(config: Config, rules: dict[str, _Rule]) -> Translation:
    settings, untranslated = {}, []
    for name, value in config.items():
        if (rule := rules.get(name)) is None:
            untranslated.append(name)
            continue
        try:
            key, value = (rule, value) if isinstance(rule, str) else (rule[0], rule[1](value))
            settings[key] = _typed(key, value)
        except (msgspec.ValidationError, MemorydError, ValueError, TypeError, KeyError):
            untranslated.append(f"{name} (memoryd does not allow its value)")
    return settings, untranslated


def _typed(key: str, value: Any) -> Any:
    """The settings' own definition says what type the text stands for, and whether it is in range."""
    path = key.split(".")
    for name in reversed(path):
        value = {name: value}
    typed = msgspec.to_builtins(reduce(getattr, path, msgspec.convert(value, Settings, strict=False)))
    return int(typed) if isinstance(typed, float) and typed.is_integer() else typed
