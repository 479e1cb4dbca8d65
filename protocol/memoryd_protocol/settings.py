"""Every setting, with its type, limits, default and meaning. A nested struct is a table of `config.toml`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from memoryd_protocol.common import Change, Name, Result

Chars = Annotated[int, Meta(ge=0, le=100_000)]
Count = Annotated[int, Meta(ge=0, le=1_000)]
Days = Annotated[float, Meta(gt=0, le=36_500)]
Minutes = Annotated[float, Meta(gt=0, le=10_080)]
Seconds = Annotated[float, Meta(gt=0, le=600)]
Tokens = Annotated[int, Meta(ge=16, le=32_000)]
Choice = Annotated[str, Meta(max_length=200)]
_WINDOW = r"^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$"
# With no credentials or query, since settings are shown and backed up.
_ENDPOINT_URL = r"^(https?://[^\s/@?#]+(/[^\s?#]*)?)?$"
_SAFE_URL = r"^(https://[^\s/]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)(/\S*)?$"


def _doc(description: str) -> Meta:
    return Meta(description=description)


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class PromptSettings(_Table, frozen=True):
    refresh: Annotated[
        Literal["stable", "always"],
        _doc("`stable` keeps a session's sections byte for byte; `always` recomputes them at every step."),
    ] = "stable"
    core: Annotated[bool, _doc("Show core memories and those about the user.")] = True
    core_chars: Annotated[Chars, _doc("Budget for core memories and those about the user together.")] = 900
    memory_chars: Annotated[Chars, _doc("Budget for core memories.")] = 500
    user_chars: Annotated[Chars, _doc("Budget for memories about the user.")] = 400
    min_importance: Annotated[
        int, Meta(ge=1, le=5), _doc("Least importance for the core section, unless pinned on purpose.")
    ] = 3
    base_entries: Annotated[Count, _doc("Most base memories.")] = 4
    base_chars: Annotated[Chars, _doc("Budget for base memories.")] = 1_200
    apply_by_default: Annotated[bool, _doc("A session that has made no choice applies `default_groups`.")] = (
        True
    )
    default_groups: Annotated[
        tuple[Name, ...], Meta(max_length=100), _doc("The groups that are applied by default.")
    ] = ("Knowledge",)
    applied_entries: Annotated[Count, _doc("Most memories of applied knowledge.")] = 12
    applied_chars: Annotated[Chars, _doc("Budget for applied knowledge.")] = 2_400
    index: Annotated[bool, _doc("Show the index of groups.")] = True
    index_groups: Annotated[Count, _doc("Most groups in the index.")] = 24
    index_titles: Annotated[Count, _doc("Most titles for each group in the index.")] = 5
    index_chars: Annotated[Chars, _doc("Budget for the index.")] = 800
    last_time: Annotated[bool, _doc("Show how the project's last conversation went.")] = True
    last_time_chars: Annotated[Chars, _doc("Budget for that.")] = 600
    identity: Annotated[bool, _doc("Show `soul.md`, and a pointer to `user.md`.")] = True
    soul_chars: Annotated[Chars, _doc("Budget for `soul.md`.")] = 8_000
    date: Annotated[bool, _doc("Show today's date. This makes time-sync ask the network for the time.")] = (
        False
    )
    custom_enabled: Annotated[bool, _doc("Show the custom prompt.")] = False
    custom: Annotated[str, Meta(max_length=8_000), _doc("Your own instructions, shown verbatim.")] = ""
    change_chars: Annotated[Chars, _doc("Budget for additions announced at one step.")] = 2_400


class CaptureSettings(_Table, frozen=True):
    drafts: Annotated[bool, _doc("Make drafts from finished turns.")] = True
    draft_days: Annotated[Days, _doc("Days until a draft expires. The user's own instructions never do.")] = (
        14
    )
    keep_messages: Annotated[
        int, Meta(ge=0, le=1_000_000), _doc("Summarised messages kept for each session. With 0, none are.")
    ] = 400
    message_days: Annotated[
        Days, _doc("Days from arrival for which a message is kept. One that awaits its summary stays.")
    ] = 180


class RecallSettings(_Table, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=1_000), _doc("Hits returned when a recall states no limit.")] = 20
    snippet_chars: Annotated[
        int, Meta(ge=100, le=100_000), _doc("A longer hit comes as a snippet around the match.")
    ] = 700
    synonyms: Annotated[
        tuple[Annotated[tuple[Name, ...], Meta(min_length=2, max_length=20)], ...],
        Meta(max_length=1_000),
        _doc('Your own groups of words that mean the same, such as `[["billing", "计费"]]`.'),
    ] = ()
    auto: Annotated[bool, _doc("Add memories that are relevant to the user's message, unasked.")] = True
    auto_hits: Annotated[int, Meta(ge=0, le=20), _doc("Most of those for one message.")] = 3
    auto_chars: Annotated[Chars, _doc("Budget for those.")] = 1_200


class TimeSettings(_Table, frozen=True):
    urls: Annotated[
        tuple[Annotated[str, Meta(pattern=_SAFE_URL, max_length=2_000)], ...],
        Meta(max_length=20),
        _doc("Tried in turn for their `Date` header while `prompt.date` is on. HTTPS, or HTTP on loopback."),
    ] = ("https://www.cloudflare.com/", "https://www.baidu.com/", "https://www.microsoft.com/")
    interval_minutes: Annotated[float, Meta(gt=0, le=10_080), _doc("Minutes between those requests.")] = 15
    timeout_seconds: Annotated[float, Meta(gt=0, le=60), _doc("Deadline for each URL.")] = 5


class ForgetDays(_Table, frozen=True):
    env: Annotated[Days, _doc("Idle days until an `env` or `preference` memory is cold.")] = 365
    lesson: Annotated[Days, _doc("Idle days until a `lesson` or `knowledge` memory is cold.")] = 180
    decision: Annotated[Days, _doc("Idle days until a `decision` is cold.")] = 90
    note: Annotated[Days, _doc("Idle days until a `note` or `task` is cold.")] = 60
    episode: Annotated[Days, _doc("Idle days until an episode is cold. This only affects ranking.")] = 270


class ForgetSettings(_Table, frozen=True):
    enabled: Annotated[bool, _doc("Off: nothing is unpinned, archived, deleted or expired by a pass.")] = True
    days: ForgetDays = field(default_factory=ForgetDays)
    window_days: Annotated[Days, _doc("Days over which recalls are counted for heat.")] = 30
    observe_days: Annotated[Days, _doc("Days in the archive before anything can be deleted.")] = 30
    episode_days: Annotated[Days, _doc("Age at which an episode that is no roll-up is archived.")] = 180
    snapshot_days: Annotated[Days, _doc("Days for which a deleted memory can be restored.")] = 365
    history_days: Annotated[Days, _doc("Days for which revisions, runs and settled drafts are kept.")] = 180
    session_days: Annotated[Days, _doc("Idle days after which a session's stored prompt and choices go.")] = (
        90
    )


class TimelineSettings(_Table, frozen=True):
    day: Annotated[bool, _doc("Roll episodes up into days. A project's file can switch a level off too.")] = (
        True
    )
    week: Annotated[bool, _doc("Into ISO weeks.")] = True
    month: Annotated[bool, _doc("Into months.")] = True
    year: Annotated[bool, _doc("Into years.")] = True
    archive: Annotated[
        Literal["keep", "delete"], _doc("`delete` removes archived episodes after `forget.observe_days`.")
    ] = "keep"


class SummarySettings(_Table, frozen=True):
    mode: Annotated[
        Literal["llm", "rules", "off"], _doc("How conversations are summarised. `llm` falls back on `rules`.")
    ] = "llm"
    auto: Annotated[bool, _doc("Summarise a conversation as it grows, if its group has auto-summary on.")] = (
        True
    )
    after_messages: Annotated[int, Meta(ge=1, le=1_000), _doc("Unsummarised messages that trigger that.")] = 6
    after_chars: Annotated[
        int, Meta(ge=1, le=1_000_000), _doc("Unsummarised characters that trigger it.")
    ] = 4_000
    idle_minutes: Annotated[Minutes, _doc("Idle minutes that end a stretch of conversation.")] = 30
    check_minutes: Annotated[
        Minutes, _doc("Minutes between looks for idle conversations and waiting work.")
    ] = 5
    model: Annotated[Choice, _doc("`provider/model` for summaries and roll-ups.")] = ""
    max_tokens: Annotated[Tokens, _doc("Most tokens in a summary.")] = 1_600
    timeout_seconds: Annotated[Seconds, _doc("Total deadline for one.")] = 120
    wake: Annotated[bool, _doc("After a compaction, wake an idle agent to tell it of the checkpoint.")] = True


class RefineSettings(_Table, frozen=True):
    auto: Annotated[bool, _doc("Refine in the background. Off: only on request.")] = True
    interval_minutes: Annotated[Minutes, _doc("Minutes between periodic runs.")] = 60
    after_seconds: Annotated[Seconds, _doc("Seconds from a new episode to a run.")] = 10
    extract: Annotated[bool, _doc("Draw stable statements from episodes.")] = True
    merge: Annotated[bool, _doc("Merge duplicates and settle contradictions.")] = True
    min_cluster: Annotated[int, Meta(ge=2, le=6), _doc("Fewest similar memories worth a merge call.")] = 2
    lessons: Annotated[bool, _doc("Turn corrections into lessons. Off: their drafts wait.")] = True
    lessons_at_once: Annotated[bool, _doc("Judge a correction at once, not only at the next run.")] = True
    lessons_by_model: Annotated[bool, _doc("Off: every correction becomes a lesson, by a template.")] = True
    cues: Annotated[bool, _doc("Add cues to memories that have none.")] = True
    retry_degraded: Annotated[bool, _doc("Scheduled runs retry degraded work, as those on request do.")] = (
        False
    )
    model: Annotated[Choice, _doc("`provider/model` for refinement and curation.")] = ""
    max_tokens: Annotated[Tokens, _doc("Most tokens in a reply.")] = 4_000
    timeout_seconds: Annotated[Seconds, _doc("Total deadline for one.")] = 120


class PeakSettings(_Table, frozen=True):
    enabled: Annotated[bool, _doc("Hold scheduled model calls back while they cost more.")] = True
    windows: Annotated[
        tuple[Annotated[str, Meta(pattern=_WINDOW)], ...], Meta(max_length=24), _doc("The peak hours.")
    ] = ("09:00-12:00", "14:00-18:00")
    lead_minutes: Annotated[int, Meta(ge=0, le=720), _doc("How long before each the hold begins.")] = 15
    weekdays_only: Annotated[bool, _doc("Saturday and Sunday have no peak hours.")] = True
    timezone: Annotated[str, _doc("The zone of `windows`.")] = "Asia/Shanghai"


class ModelSettings(_Table, frozen=True):
    base_url: Annotated[
        str,
        Meta(pattern=_ENDPOINT_URL, max_length=2_000),
        _doc("An OpenAI-compatible API, up to `/chat/completions`."),
    ] = ""
    name: Annotated[Choice, _doc("The model to ask there.")] = ""
    key_env: Annotated[
        str, Meta(pattern=r"^([A-Z_][A-Z0-9_]{0,63})?$"), _doc("The environment variable that holds its key.")
    ] = "MEMORYD_API_KEY"
    key_file: Annotated[
        str,
        Meta(pattern=r"^([/~].*)?$", max_length=4_096),
        _doc("Or a file; or else the systemd credential `api-key`."),
    ] = ""
    choice: Annotated[
        Choice, _doc("`provider/model` for every job. The endpoint's provider is `endpoint`.")
    ] = ""
    borrow: Annotated[bool, _doc("Use the models that a harness lends.")] = True
    share_lent: Annotated[bool, _doc("Let a lent model see text that did not come from its own harness.")] = (
        False
    )
    daily_tokens: Annotated[int, Meta(ge=0, le=10**12), _doc("Hard cap on a day's tokens, in and out.")] = (
        200_000
    )
    retry_seconds: Annotated[Seconds, _doc("The first wait after a failure. It doubles each time.")] = 30
    peak: PeakSettings = field(default_factory=PeakSettings)


class BackupSettings(_Table, frozen=True):
    daily: Annotated[bool, _doc("Make a backup every day.")] = True
    keep: Annotated[int, Meta(ge=1, le=1_000), _doc("Daily backups kept. Others are never removed.")] = 7


class ToolSettings(_Table, frozen=True):
    set: Annotated[
        Literal["memoryd", "agent-memory", "dsh-memory", "vault"],
        _doc("Whose tool names and arguments the model is offered: ours, or one of the three plugins'."),
    ] = "memoryd"


class Settings(_Table, frozen=True):
    enabled: Annotated[
        bool, _doc("Off: nothing is injected, captured or run in the background. The tools remain.")
    ] = True
    language: Annotated[
        Literal["auto", "en", "zh"], _doc("Of prompt text and tool descriptions. `auto` follows the locale.")
    ] = "auto"
    timezone: Annotated[str, _doc("An IANA name such as `Asia/Shanghai`. `auto` is the system's.")] = "auto"
    prompt: PromptSettings = field(default_factory=PromptSettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    time: TimeSettings = field(default_factory=TimeSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    summary: SummarySettings = field(default_factory=SummarySettings)
    refine: RefineSettings = field(default_factory=RefineSettings)
    timeline: TimelineSettings = field(default_factory=TimelineSettings)
    tools: ToolSettings = field(default_factory=ToolSettings)
    backup: BackupSettings = field(default_factory=BackupSettings)
    forget: ForgetSettings = field(default_factory=ForgetSettings)


class SetSettings(Change, frozen=True):
    # Dotted key to value. `null` puts the default back.
    values: dict[str, Any]


class SettingInfo(Result, frozen=True, kw_only=True):
    key: str
    value: Any
    default: Any
    description: str
    # JSON Schema of the value.
    schema: dict[str, Any]


class SettingsInfo(Result, frozen=True, kw_only=True):
    settings: list[SettingInfo]
