from operator import attrgetter

import pytest

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.plugins import finding, plugin_settings
from memoryd_protocol.settings import Settings
from support.plugin_stores import (
    agent_json,
    agent_sqlite,
    entry,
    files,
    memory_db,
    memory_row,
    vault_db,
    vault_row,
)

PATCH = """\
- id: memory-vault
  name: 'dsh-memory-vault'
  config:
    databasePath: '{vault}'
    knowledgeGroupName: '知识库'
    summarizer: 'off'
    summarizerProvider: null
    summarizerTimeoutMs: 90000
    applyDefaultGroups: ['知识库', 'Ops']
    applyMaxEntries: 3
    maxEntryChars: 9000
    searchLimit: !!js process.env.LIMIT
- id: memory
  config:
    memoryHome: ~/旧 记忆
    budgetTier0: 1200
    epistemicWeighting: false
    forgetEnabled: true
    forgetDays: {{general: 0, env: 400}}
    l0TimeoutMs: 8000
    suppressWindows:
      - start: '9:30'
        end: 11:00
- id: something-else
  config: {{budgetUser: 1}}
"""
PANEL = """\
memory:
  forgetEnabled: false
  refineIntervalMs: 1800000
  refineModelMode: manual
  refineModelProvider: deepseek
  refineModel: deepseek-flash
  customPromptEnabled: true
  customSystemPrompt: |
    先给结论。
"""


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


def test_one_command_moves_all_three_with_their_settings(memoryd, client, scratch):
    dsh, vault = scratch / "dsh", scratch / "else where#" / "notes.db"
    agent_json(dsh / "storages/agent_memory.json", [entry("a", "Rebase before pushing.")])
    memory_db(scratch / "user/旧 记忆/memory/memory.db", memories=[memory_row("a", "CI runs nightly.")])
    vault_db(vault, entries=[vault_row("a", "Backups run at two.")], meta={"limits": '{"maxEntries": 7}'})
    save(dsh / "profiles/web/cordis.patch.yml", PATCH.format(vault=vault))
    save(dsh / "settings.yaml", PANEL)
    before, defaults = files(dsh), client.call("settings.get")

    offer = " ".join(memoryd.run("import", "--dry-run").stderr.split())
    assert "no counterpart: searchLimit (memoryd does not allow its value)" in offer
    assert client.call("settings.get") == defaults

    memoryd("import", "--yes")
    assert client.call("status")["counts"]["memories"] == 3
    settings = client.call("settings.describe")["settings"]
    assert {each["key"]: each["value"] for each in settings if each["value"] != each["default"]} == {
        "summary.auto": False,
        "summary.timeout_seconds": 90,
        "prompt.default_groups": ["Knowledge", "Ops"],
        "prompt.applied_entries": 7,
        "prompt.core_chars": 1200,
        "prompt.custom_enabled": True,
        "prompt.custom": "先给结论。\n",
        "recall.epistemic_weighting": False,
        "memory.max_chars": 9000,
        "forget.enabled": False,
        "forget.days.note": 1,
        "forget.days.env": 400,
        "model.peak.windows": ["09:30-11:00"],
        "refine.interval_minutes": 30,
        "refine.model": "deepseek/deepseek-flash",
        "summary.model": "deepseek/deepseek-flash",
    }
    assert files(dsh) == before


def test_the_default_places_are_found_and_backups_are_not(scratch):
    dsh = scratch / "dsh"
    assert finding.find() == []
    stores = [
        vault_db(dsh / "memory-vault/vault.sqlite"),
        memory_db(dsh / "memory/memory.db"),
        agent_json(dsh / "storages/agent_memory.json", []),
        agent_sqlite(dsh / "storages/storage.sqlite", []),
    ]
    memory_db(dsh / "memory/memory.db.pre-reset.bak")
    assert [source.path for source in finding.find()] == stores
    assert [source.path for source in finding.recognise(dsh)] == stores[:3]


def test_an_inserted_row_is_known_by_its_package(scratch):
    path = memory_db(scratch / "moved/memory/memory.db")
    rows = "- insert: [{id: mine, name: /code/dsh-memory/index.js}]\n"
    save(scratch / "dsh/cordis.patch.yml", rows + f"- {{id: mine, config: {{memoryHome: {scratch}/moved}}}}")
    assert [source.path for source in finding.find()] == [path]


@pytest.mark.parametrize("name", ["settings.yaml", "cordis.patch.yml"])
def test_broken_settings_are_named_since_they_may_move_a_store(scratch, name):
    save(scratch / "dsh" / name, "memory: [")
    with pytest.raises(CommandError, match=f"{name} is not valid YAML"):
        finding.find()


def test_every_documented_setting_at_its_default_is_translated():
    memory = """enabled=true enableInjection=true budgetTier0=900 budgetUser=400 budgetMemory=500
        importanceThreshold=3 forgetEnabled=true forgetDays.env=365 forgetDays.lesson=180 forgetDays.decision=90
        forgetDays.general=60 windowDays=30 episodeRetentionDays=180 forgetObserveDays=30 l0Summarize=llm
        l1Enabled=true l2Enabled=true refineIntervalMs=3600000 l2MinCluster=2 l1RetryDegraded=false
        l0IdleMinutes=30 checkMinutes=5 suppressLeadMinutes=15 timeZone=Asia/Shanghai peakHourSuppress=true
        enableIdentity=true timeInjection=false timeRefreshIntervalMs=900000 customPromptEnabled=false
        lessonDraftEnabled=true lessonInstantJudge=true lessonUseLlm=true draftCaptureEnabled=true"""
    vault = """autoSummary=true autoSummaryTurns=6 autoSummaryChars=4000 summarizer=llm summarizerMaxTokens=1600
        summarizerTimeoutMs=120000 injectIndex=true injectMaxGroups=24 indexEntryTitles=5 baseMaxEntries=4
        baseMaxChars=1200 transcriptRetention=400 searchLimit=20 applyByDefault=true applyMaxEntries=12
        applyMaxChars=2400"""
    for text, translate in [
        (memory, plugin_settings.of_memory),
        (vault, lambda config: plugin_settings.of_vault(config, {}, {})),
    ]:
        config = dict(pair.split("=") for pair in text.split())
        settings, untranslated = translate(config)
        assert (len(settings), untranslated) == (len(config), [])
        # The vault's limit on messages is not memoryd's default, and holds where its user wrote it down.
        stated = {"capture.keep_messages": 400} if text is vault else {}
        assert settings == {key: attrgetter(key)(Settings()) for key in settings} | stated
