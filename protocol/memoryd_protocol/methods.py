"""The method table: each public method's name, owning actor, parameters and result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec import Struct

from memoryd_protocol import (
    backups,
    clock,
    conflicts,
    curation,
    drafts,
    events,
    forgetting,
    groups,
    identity,
    knowledge,
    memories,
    models,
    project_file,
    projects,
    prompts,
    recall,
    receipts,
    runs,
    sessions,
    settings,
    status,
    timeline,
    transfer,
)
from memoryd_protocol.common import Change, Done, Params

P = TypeVar("P", bound=Struct)
R = TypeVar("R")


@dataclass(frozen=True)
class Method(Generic[P, R]):
    name: str
    actor: str
    params: type[P]
    result: type[R]
    summary: str = ""


METHODS: dict[str, Method[Any, Any]] = {}


def _public(name: str, actor: str, params: type[P], result: type[R], summary: str) -> Method[P, R]:
    METHODS[name] = method = Method(name, actor, params, result, summary)
    return method


# fmt: off
STATUS = _public(
    "status", "gateway", Params, status.Status,
    "The daemon's version, actors, counts and problems.")

MEMORY_WRITE = _public(
    "memory.write", "store", memories.WriteMemory, memories.WriteResult,
    "Create a memory, overwrite one by `key`, merge into equal text, or supersede one by `replaces`.")
MEMORY_WRITE_MANY = _public(
    "memory.write_many", "store", memories.WriteMany, memories.WriteManyResult,
    "Write up to 1,000 memories, all or nothing.")
MEMORY_GET = _public(
    "memory.get", "store", memories.GetMemory, memories.Memory,
    "One memory, from any project.")
MEMORY_UPDATE = _public(
    "memory.update", "store", memories.UpdateMemory, memories.Memory,
    "Change the given fields and keep the rest.")
MEMORY_UPDATE_MANY = _public(
    "memory.update_many", "store", memories.UpdateMany, memories.Memories,
    "Make the same changes to up to 1,000 memories, all or nothing.")
MEMORY_FORGET = _public(
    "memory.forget", "store", memories.ChangeMemory, memories.Memory,
    "Archive a memory.")
MEMORY_RESTORE = _public(
    "memory.restore", "store", memories.RestoreMemory, memories.Memory,
    "Bring back an archived or deleted memory, or an earlier version.")
MEMORY_DELETE = _public(
    "memory.delete", "store", memories.ChangeMemory, forgetting.Deletion,
    "Remove a memory, keeping a snapshot that can be restored.")
MEMORY_LIST_DELETED = _public(
    "memory.list_deleted", "store", forgetting.ListDeleted, forgetting.Snapshots,
    "The snapshots of deleted memories, newest first.")
MEMORY_HISTORY = _public(
    "memory.history", "store", memories.GetMemory, memories.History,
    "Every change to a memory, oldest first.")
MEMORY_HEAT = _public(
    "memory.heat", "store", forgetting.GetHeat, forgetting.HeatCurve,
    "A memory's heat from its last use until `days` ahead, and the levels at which it is unpinned or archived.")
MEMORY_RENDER = _public(
    "memory.render", "gateway", memories.Render, memories.Rendered,
    "Markdown as safe HTML, with highlighted code and MathML.")
RECALL = _public(
    "recall", "store", recall.Recall, recall.Hits,
    "Search or list memories, episodes and messages.")
INDEX_REBUILD = _public(
    "index.rebuild", "store", Change, recall.IndexStatus,
    "Start to rebuild the search index from the rows, newest first.")
INDEX_STATUS = _public(
    "index.status", "store", Params, recall.IndexStatus,
    "How much is indexed, and how much waits.")

TURN_RECORD = _public(
    "turn.record", "store", events.RecordTurns, events.Recorded,
    "Store finished turns, and return after the commit.")
EVENT_RECORD = _public(
    "event.record", "store", events.RecordEvent, events.Recorded,
    "Store one event of any topic, and return after the commit.")

DRAFT_LIST = _public(
    "draft.list", "store", drafts.ListDrafts, drafts.Drafts,
    "Drafts, newest first.")
DRAFT_PROMOTE = _public(
    "draft.promote", "store", drafts.PromoteDraft, memories.WriteResult,
    "Turn a draft into a memory.")
DRAFT_DISCARD = _public(
    "draft.discard", "store", drafts.DiscardDraft, drafts.Draft,
    "Drop a draft.")

CONFLICT_LIST = _public(
    "conflict.list", "store", conflicts.ListConflicts, conflicts.Conflicts,
    "Pairs of similar but unequal memories, one of which is among the 100 newest.")
CONFLICT_DISMISS = _public(
    "conflict.dismiss", "store", conflicts.DismissConflict, Done,
    "Keep both of a pair, which is then neither listed nor merged.")
CONFLICT_SETTLE = _public(
    "conflict.settle", "store", conflicts.SettleConflict, memories.Memory,
    "Archive `drop` as superseded by `keep`, and return the former.")

GROUP_LIST = _public(
    "group.list", "store", groups.ListGroups, groups.Groups,
    "The groups that the caller can see something of, by priority.")
GROUP_CREATE = _public(
    "group.create", "store", groups.CreateGroup, groups.GroupChanged,
    "Make a group.")
GROUP_UPDATE = _public(
    "group.update", "store", groups.UpdateGroup, groups.GroupChanged,
    "Rename, describe, tag or prioritise a group, switch its auto-summary, or move it to another scope.")
GROUP_DELETE = _public(
    "group.delete", "store", groups.ChangeGroup, groups.GroupChanged,
    "Remove a group. Its memories move to the default group.")
GROUP_BIND = _public(
    "group.bind", "store", groups.ChangeGroup, groups.GroupChanged,
    "Write the session's summaries into a group.")
GROUP_UNBIND = _public(
    "group.unbind", "store", Change, groups.GroupChanged,
    "Write the session's summaries into the default group again.")
TAG_LIST = _public(
    "tag.list", "store", groups.ListTags, groups.TagCounts,
    "The tags in use, with their counts.")

SESSION_LIST = _public(
    "session.list", "store", sessions.ListSessions, sessions.Sessions,
    "Sessions, the most recently active first.")
KNOWLEDGE_GET = _public(
    "knowledge.get", "store", Params, knowledge.Applied,
    "What the session applies.")
KNOWLEDGE_APPLY = _public(
    "knowledge.apply", "store", knowledge.ApplyKnowledge, knowledge.Applied,
    "Choose the groups and memories that the session applies, or none at all.")
KNOWLEDGE_RESET = _public(
    "knowledge.reset", "store", Change, knowledge.Applied,
    "Put the session back on the default.")

PROJECT_LIST = _public(
    "project.list", "store", projects.ListProjects, projects.Projects,
    "Every project, and which one the caller is in.")
PROJECT_UPDATE = _public(
    "project.update", "store", projects.UpdateProject, projects.Project,
    "Rename a project, switch it off or on, or isolate it from global memory.")
PROJECT_LINK = _public(
    "project.link", "store", projects.LinkProject, projects.Project,
    "Merge one project into another.")
PROJECT_SPLIT = _public(
    "project.split", "store", projects.SplitProject, projects.Project,
    "Make a worktree, clone or subfolder a project of its own.")
PROJECT_SETTINGS = _public(
    "project.settings", "store", Params, project_file.ProjectFile,
    "The `.dsh/memory.yml` in force at `cwd`.")

FORGET_RUN = _public(
    "forget.run", "heat-forget", runs.StartRun, runs.Run,
    "Run a forgetting pass now, even if the clock is in doubt or much would be archived.")
FORGET_FORECAST = _public(
    "forget.forecast", "heat-forget", forgetting.GetForecast, forgetting.Forecast,
    "What will be unpinned, archived or deleted, when and why.")
SUMMARY_RUN = _public(
    "summary.run", "summarizer", runs.StartRun, runs.Run,
    "Summarise every conversation, improve rule-made summaries of any age, and roll up every project.")
SUMMARY_SESSION = _public(
    "summary.session", "summarizer", timeline.SummariseSession, timeline.Summarised,
    "Summarise the caller's session, or store the caller's own summary of it.")
REFINE_RUN = _public(
    "refine.run", "refine", runs.StartRun, runs.Run,
    "Run every stage of refinement that is on, over work of any age, degraded work included.")
CURATE_REVIEW = _public(
    "curate.review", "refine", curation.ReviewMemories, curation.Review,
    "Have a model call each of up to 50 memories reusable or one-off. It changes none.")
CURATE_APPLY = _public(
    "curate.apply", "store", curation.ApplyReview, runs.RunDetail,
    "Carry out a review's verdicts, in one transaction.")
TIMELINE_BROWSE = _public(
    "timeline.browse", "store", timeline.Browse, timeline.Page,
    "Page through the pyramid, or drill down to an episode's sources.")
STATS_GET = _public(
    "stats.get", "store", timeline.GetStats, timeline.Stats,
    "Counts by kind, level, period and state.")

MODEL_LIST = _public(
    "model.list", "models", Params, models.Models,
    "The models that are lent or configured.")
MODEL_POLL = _public(
    "model.poll", "models", models.PollJobs, models.Polled,
    "Lend a harness's models, and wait for a job.")
MODEL_FINISH = _public(
    "model.finish", "models", models.FinishJob, Done,
    "Hand in a job's result.")
USAGE_GET = _public(
    "usage.get", "store", models.GetUsage, models.Usage,
    "Tokens by day, job and provider, and what memory added to prompts.")

RUN_LIST = _public(
    "run.list", "store", runs.ListRuns, runs.Runs,
    "Runs, newest first.")
RUN_GET = _public(
    "run.get", "store", runs.GetRun, runs.RunDetail,
    "A run with its decisions.")
RUN_UNDO = _public(
    "run.undo", "store", runs.UndoRun, runs.Undone,
    "Reverse a run's changes to memories, sparing those that were edited since.")

BACKUP_CREATE = _public(
    "backup.create", "store", backups.CreateBackup, backups.Backup,
    "Write a consistent snapshot of the store, with the settings and identity files.")
BACKUP_LIST = _public(
    "backup.list", "store", Params, backups.Backups,
    "The backups in the home, newest first.")
BACKUP_RESTORE = _public(
    "backup.restore", "store", backups.RestoreBackup, backups.Replaced,
    "Check a backup, back up the store, and put the former in its place. Refused unless a person asks.")
STORE_RESET = _public(
    "store.reset", "store", Change, backups.Replaced,
    "Back up the store and empty it, keeping the settings and identity files. Refused unless a person asks.")
EXPORT_READ = _public(
    "export.read", "store", transfer.ReadExport, transfer.ExportPage,
    "A page of records, of everything or of one project.")
IMPORT_BEGIN = _public(
    "import.begin", "store", Change, runs.Run,
    "Open the run that an import belongs to.")
IMPORT_ADD = _public(
    "import.add", "store", transfer.ImportRecords, transfer.Imported,
    "Merge up to 1,000 records into the store by id, or with no `run` only count what that would do.")
IMPORT_END = _public(
    "import.end", "store", transfer.EndImport, runs.Run,
    "Close an import's run.")

MEMORY_ERASE = _public(
    "memory.erase", "store", memories.ChangeMemory, forgetting.Erased,
    "Destroy a memory and its history, and name what may still hold it. Refused unless a person asks.")
SESSION_ERASE = _public(
    "session.erase", "store", forgetting.EraseSession, forgetting.Erased,
    "The same for a session: its messages, drafts, and the memories that it wrote.")
PROJECT_ERASE = _public(
    "project.erase", "store", forgetting.EraseProject, forgetting.Erased,
    "The same for everything in a project.")
TRACE_ERASE = _public(
    "trace.erase", "store", forgetting.EraseTraces, forgetting.Erased,
    "Destroy the `traces` that an erase named.")

PROMPT_SECTIONS = _public(
    "prompt.sections", "injector", prompts.GetSections, prompts.Sections,
    "Text for the system prompt, the same bytes throughout a session. With no `session`, a preview.")
PROMPT_CONTEXT = _public(
    "prompt.context", "injector", prompts.GetContext, prompts.Context,
    "What the session has not been told yet, to append at each step. With no `session`, a preview.")
PROMPT_EXPLAIN = _public(
    "prompt.explain", "injector", receipts.Explain, receipts.Receipt,
    "What is in a session's prompt, what was left out, and why. It changes nothing.")
TOOLS_LIST = _public(
    "tools.list", "gateway", Params, prompts.Tools,
    "The model's tools.")
TOOLS_CALL = _public(
    "tools.call", "gateway", prompts.CallTool, prompts.ToolResult,
    "Run a tool for the model. A failure comes back as text with `is_error`.")

SETTINGS_GET = _public(
    "settings.get", "settings", Params, dict[str, Any],
    "Every setting in force, by dotted key.")
SETTINGS_SET = _public(
    "settings.set", "settings", settings.SetSettings, dict[str, Any],
    "Change settings in `config.toml`. They are in force when this returns.")
SETTINGS_DESCRIBE = _public(
    "settings.describe", "settings", Params, settings.SettingsInfo,
    "Every setting with its value, default, meaning and schema.")
IDENTITY_GET = _public(
    "identity.get", "settings", Params, identity.Identity,
    "The text of `soul.md` and `user.md`.")
IDENTITY_SET = _public(
    "identity.set", "settings", identity.SetIdentity, identity.Identity,
    "Replace either file. Refused unless a person asks.")
CLOCK_GET = _public(
    "clock.get", "time-sync", Params, clock.Clock,
    "The time, its source, and whether the machine's clock can be trusted.")
# fmt: on
