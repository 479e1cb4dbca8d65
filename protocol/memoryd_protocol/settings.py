"""Every setting, with its type, limits, default and meaning. A nested struct is a table of `config.toml`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field, structs

from memoryd_protocol.common import MAX_TEXT_CHARS, Change, Name, Result

Chars = Annotated[int, Meta(ge=0, le=100_000)]
Count = Annotated[int, Meta(ge=0, le=1_000)]
# A retention at its highest value sets no limit.
ALL_DAYS, ALL_MESSAGES = 36_500, 1_000_000
Days = Annotated[float, Meta(gt=0, le=ALL_DAYS)]
Minutes = Annotated[float, Meta(gt=0, le=10_080)]
Seconds = Annotated[float, Meta(gt=0, le=600)]
Tokens = Annotated[int, Meta(ge=16, le=32_000)]
Choice = Annotated[str, Meta(max_length=200)]
_WINDOW = r"^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$"
# With no credentials, and no query but Azure's, since settings are shown and backed up.
# From 1 to 65535.
_PORT = r"(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?"
_HOST = r"(\[[^\s/\]]+\]|[^\s/@?#:]+)"
_ENDPOINT_URL = rf"^(https?://{_HOST}{_PORT}(/[^\s?#]*)?(\?api-version=[\w.-]{{1,40}})?)?$"
_SAFE_URL = rf"^(https://([^\s/@]+@)?{_HOST}|http://(127\.0\.0\.1|localhost|\[::1\])){_PORT}(/\S*)?$"


def _doc(
    title: str,
    description: str,
    title_zh: str,
    description_zh: str,
    *,
    common: bool = False,
    choices: dict[str, tuple[str, str]] | None = None,
    format: Literal["text", "model", "timezone"] | None = None,
    examples: list[Any] | None = None,
) -> Meta:
    """All that a form needs in order to draw the setting. `format` asks for a special control."""
    wording = {
        "title": title,
        "description": description,
        "title_zh": title_zh,
        "description_zh": description_zh,
    }
    return Meta(
        examples=examples,
        extra_json_schema={"format": format} if format else None,
        extra=wording | {"common": common, "choices": choices or {}},
    )


class Section(Result, frozen=True):
    # A table's dotted name; empty for the settings outside any.
    key: str
    title: str
    description: str
    title_zh: str
    description_zh: str


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


# The English on one line, and the Chinese under it.
# fmt: off
class PromptSettings(_Table, frozen=True):
    refresh: Annotated[Literal["stable", "always"], _doc(
        "Refreshing",
        "`stable` keeps a session's sections byte for byte; `always` recomputes them at every step.",
        "刷新方式", "让一个会话的各段逐字节保持不变，还是每一步都重新计算。",
        choices={"stable": ("Stable", "保持稳定"), "always": ("At every step", "每步重算")},
    )] = "stable"
    core: Annotated[bool, _doc(
        "Core memories", "Show core memories and those about the user.",
        "常驻记忆", "注入常驻记忆和关于用户的记忆。",
    )] = True
    core_chars: Annotated[Chars, _doc(
        "Core section budget", "Characters for core memories and those about the user together.",
        "常驻段总预算", "常驻记忆与关于用户的记忆合计可用的字符数。",
    )] = 900
    memory_chars: Annotated[Chars, _doc(
        "Core memory budget", "Characters for core memories.",
        "常驻记忆预算", "常驻记忆可用的字符数。",
    )] = 500
    user_chars: Annotated[Chars, _doc(
        "User memory budget", "Characters for memories about the user.",
        "用户记忆预算", "关于用户的记忆可用的字符数。",
    )] = 400
    min_importance: Annotated[int, Meta(ge=1, le=5), _doc(
        "Least importance", "Least importance for the core section, unless pinned on purpose.",
        "最低重要度", "进入常驻段所需的最低重要度；特意设为常驻的不受此限。",
    )] = 3
    base_entries: Annotated[Count, _doc(
        "Base memories", "Most base memories.",
        "底层记忆条数", "最多注入多少条底层记忆。",
    )] = 4
    base_chars: Annotated[Chars, _doc(
        "Base memory budget", "Characters for base memories.",
        "底层记忆预算", "底层记忆可用的字符数。",
    )] = 1_200
    apply_by_default: Annotated[bool, _doc(
        "Apply knowledge by default", "A session that has made no choice applies `default_groups`.",
        "默认应用知识", "尚未做出选择的会话会应用默认记忆组。",
    )] = True
    default_groups: Annotated[tuple[Name, ...], Meta(max_length=100), _doc(
        "Default groups", "The groups that are applied by default. A renamed one counts until its old name is taken.",
        "默认记忆组", "默认应用的记忆组。改名后依然有效，直到旧名被别的组使用。",
    )] = ("Knowledge",)
    applied_entries: Annotated[Count, _doc(
        "Applied memories", "Most memories of applied knowledge.",
        "应用知识条数", "已应用的知识最多注入多少条。",
    )] = 12
    applied_chars: Annotated[Chars, _doc(
        "Applied knowledge budget", "Characters for applied knowledge.",
        "应用知识预算", "已应用的知识可用的字符数。",
    )] = 2_400
    index: Annotated[bool, _doc(
        "Index of groups", "Show the index of groups.",
        "记忆组索引", "注入记忆组的索引。",
    )] = True
    index_groups: Annotated[Count, _doc(
        "Groups in the index", "Most groups in the index.",
        "索引中的组数", "索引最多列出多少个记忆组。",
    )] = 24
    index_titles: Annotated[Count, _doc(
        "Titles for each group", "Most titles for each group in the index.",
        "每组标题数", "索引中每个记忆组最多列出多少个标题。",
    )] = 5
    index_chars: Annotated[Chars, _doc(
        "Index budget", "Characters for the index.",
        "索引预算", "索引可用的字符数。",
    )] = 800
    last_time: Annotated[bool, _doc(
        "Last conversation", "Show how the project's last conversation went.",
        "上次对话", "注入该项目上一次对话的概况。",
    )] = True
    last_time_chars: Annotated[Chars, _doc(
        "Last conversation budget", "Characters for the last conversation.",
        "上次对话预算", "上次对话的概况可用的字符数。",
    )] = 600
    identity: Annotated[bool, _doc(
        "Identity files", "Show `soul.md`, and a pointer to `user.md`.",
        "身份文件", "注入 `soul.md`，并提示可以读取 `user.md`。",
    )] = True
    soul_chars: Annotated[Chars, _doc(
        "soul.md budget", "Characters for `soul.md`.",
        "soul.md 预算", "`soul.md` 可用的字符数。",
    )] = 8_000
    date: Annotated[bool, _doc(
        "Today's date", "Show today's date. This makes memoryd ask the network for the time.",
        "注入当前日期", "注入今天的日期。开启后会通过网络校时。",
        common=True,
    )] = False
    custom_enabled: Annotated[bool, _doc(
        "Use the custom prompt", "Show the custom prompt.",
        "启用自定义提示词", "在每个会话中注入自定义提示词。",
    )] = False
    custom: Annotated[str, Meta(max_length=8_000), _doc(
        "Custom prompt", "Your own instructions, shown verbatim.",
        "自定义提示词", "你自己的指令，逐字注入。",
        format="text",
    )] = ""
    change_chars: Annotated[Chars, _doc(
        "Additions budget", "Characters for additions announced at one step.",
        "新增内容预算", "每一步通告新增内容可用的字符数。",
    )] = 2_400


class MemorySettings(_Table, frozen=True):
    max_chars: Annotated[int, Meta(ge=100, le=MAX_TEXT_CHARS), _doc(
        "Longest text", "Most characters in a text that a person or an agent writes. A longer one is refused.",
        "正文上限", "人或智能体写入的正文最多多少字符，超出即拒绝。",
    )] = MAX_TEXT_CHARS


class CaptureSettings(_Table, frozen=True):
    drafts: Annotated[bool, _doc(
        "Capture drafts", "Make drafts from finished turns.",
        "捕获草稿", "从已结束的回合中捕获草稿。",
        common=True,
    )] = True
    draft_days: Annotated[Days, _doc(
        "Draft lifetime", "Days until a draft expires; the default is no limit. The user's rules never do.",
        "草稿有效期", "草稿多少天后过期，默认值表示不限。用户定的规则永不过期。",
    )] = ALL_DAYS
    keep_messages: Annotated[int, Meta(ge=0, le=ALL_MESSAGES), _doc(
        "Messages kept", "Summarised messages kept for each session. With 0, none are; with the default, all.",
        "保留消息条数", "每个会话保留多少条已总结的消息。为 0 则不保留，默认值表示全部保留。",
    )] = ALL_MESSAGES
    message_days: Annotated[Days, _doc(
        "Message lifetime",
        "Days from arrival for which a message is kept; the default is no limit. One that awaits its summary stays.",
        "消息保留期", "消息自收到起保留多少天，默认值表示不限。尚待总结的消息会继续保留。",
    )] = ALL_DAYS


class RecallSettings(_Table, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=1_000), _doc(
        "Hits", "Hits returned when a recall states no limit.",
        "结果条数", "检索未指定上限时返回多少条结果。",
    )] = 20
    snippet_chars: Annotated[int, Meta(ge=100, le=100_000), _doc(
        "Snippet length", "A hit with more characters comes as a snippet around the match.",
        "片段长度", "超过此字符数的结果只返回命中处附近的片段。",
    )] = 700
    synonyms: Annotated[tuple[Annotated[tuple[Name, ...], Meta(min_length=2, max_length=20)], ...],
                    Meta(max_length=1_000), _doc(
        "Synonyms", "Your own groups of words that mean the same, such as billing and 计费.",
        "同义词", "你自己的同义词组，例如 billing 与 计费。",
        examples=[[["billing", "计费"]]],
    )] = ()
    epistemic_weighting: Annotated[bool, _doc(
        "Prefer what was observed", "Rank `observed` memories a little above `inferred` and `subjective` ones.",
        "优先亲见的事实", "`observed` 的记忆排得比 `inferred` 和 `subjective` 的略靠前。",
    )] = True
    auto: Annotated[bool, _doc(
        "Automatic recall", "Add memories that are relevant to the user's message, unasked.",
        "自动召回", "无需请求，自动附上与用户消息相关的记忆。",
        common=True,
    )] = True
    auto_hits: Annotated[int, Meta(ge=0, le=20), _doc(
        "Automatic hits", "Most memories added unasked for one message, and half the most quotations.",
        "自动召回条数", "每条消息最多自动附上多少条记忆，引文最多为其两倍。",
    )] = 3
    auto_chars: Annotated[Chars, _doc(
        "Automatic recall budget", "Characters for memories that are added unasked, and again for quotations.",
        "自动召回预算", "自动附上的记忆可用的字符数，引文另有同样多。",
    )] = 1_200


class TimeSettings(_Table, frozen=True):
    urls: Annotated[tuple[Annotated[str, Meta(pattern=_SAFE_URL, max_length=2_000)], ...],
                    Meta(max_length=20), _doc(
        "Time sources",
        "Tried in turn for their `Date` header while `prompt.date` is on. HTTPS, or HTTP on loopback.",
        "校时网址", "`prompt.date` 开启时依次读取它们的 `Date` 响应头。须为 HTTPS，或回环地址上的 HTTP。",
        examples=[["https://example.com/"]],
    )] = ("https://www.cloudflare.com/", "https://www.baidu.com/", "https://www.microsoft.com/")
    interval_minutes: Annotated[float, Meta(gt=0, le=10_080), _doc(
        "Time check interval", "Minutes between requests for the time.",
        "校时间隔", "每隔多少分钟校时一次。",
    )] = 15
    timeout_seconds: Annotated[float, Meta(gt=0, le=60), _doc(
        "Time check deadline", "Seconds to wait for each URL.",
        "校时超时", "每个网址最多等待多少秒。",
    )] = 5


class ForgetDays(_Table, frozen=True):
    env: Annotated[Days, _doc(
        "Environment and preferences", "Idle days until an `env` or `preference` memory is cold.",
        "环境与偏好", "环境或偏好类记忆闲置多少天后变冷。",
    )] = 365
    lesson: Annotated[Days, _doc(
        "Lessons and knowledge", "Idle days until a `lesson` or `knowledge` memory is cold.",
        "教训与知识", "教训或知识类记忆闲置多少天后变冷。",
    )] = 180
    decision: Annotated[Days, _doc(
        "Decisions", "Idle days until a `decision` is cold.",
        "决定", "决定类记忆闲置多少天后变冷。",
    )] = 90
    note: Annotated[Days, _doc(
        "Notes and tasks", "Idle days until a `note` or `task` is cold.",
        "笔记与任务", "笔记或任务类记忆闲置多少天后变冷。",
    )] = 60
    episode: Annotated[Days, _doc(
        "Episodes", "Idle days until an episode is cold. This only affects ranking.",
        "情景", "情景闲置多少天后变冷。只影响排序。",
    )] = 270


class ForgetSettings(_Table, frozen=True):
    enabled: Annotated[bool, _doc(
        "Active forgetting", "Off: nothing is unpinned, archived, deleted or expired by a pass.",
        "主动遗忘", "关闭后不再自动取消常驻、归档、删除或清理过期内容。",
        common=True,
    )] = True
    days: ForgetDays = field(default_factory=ForgetDays)
    window_days: Annotated[Days, _doc(
        "Heat window", "Days over which recalls are counted for heat.",
        "热度统计窗口", "计算热度时统计最近多少天的召回次数。",
    )] = 30
    observe_days: Annotated[Days, _doc(
        "Observation period", "Days in the archive before anything can be deleted.",
        "观察期", "归档多少天之后才可能被删除。",
    )] = 30
    episode_days: Annotated[Days, _doc(
        "Episode lifetime", "Age in days at which an episode that is no roll-up is archived.",
        "情景归档期限", "非汇总的情景满多少天后归档。",
    )] = 180
    snapshot_days: Annotated[Days, _doc(
        "Restore period", "Days for which a deleted memory can be restored; the default is no limit.",
        "可恢复期", "已删除的记忆在多少天内可以恢复，默认值表示不限。",
    )] = ALL_DAYS
    history_days: Annotated[Days, _doc(
        "History lifetime", "Days for which revisions, runs and settled drafts are kept; the default is no limit.",
        "历史保留期", "修订记录、运行记录和已处理的草稿保留多少天，默认值表示不限。",
    )] = ALL_DAYS
    session_days: Annotated[Days, _doc(
        "Session lifetime", "Idle days after which a session's stored prompt and choices go.",
        "会话保留期", "会话闲置多少天后清除其保存的提示词和选择。",
    )] = 90


class TimelineSettings(_Table, frozen=True):
    day: Annotated[bool, _doc(
        "Daily roll-ups", "Roll episodes up into days. A project's file can switch a level off too.",
        "按日汇总", "把情景汇总为日。项目的配置文件也可以关闭某一层级。",
    )] = True
    week: Annotated[bool, _doc(
        "Weekly roll-ups", "Roll up into ISO weeks.",
        "按周汇总", "汇总为 ISO 周。",
    )] = True
    month: Annotated[bool, _doc(
        "Monthly roll-ups", "Roll up into months.",
        "按月汇总", "汇总为月。",
    )] = True
    year: Annotated[bool, _doc(
        "Yearly roll-ups", "Roll up into years.",
        "按年汇总", "汇总为年。",
    )] = True
    archive: Annotated[Literal["keep", "delete"], _doc(
        "Archived episodes", "`delete` removes archived episodes after `forget.observe_days`.",
        "已归档的情景", "选择删除时，已归档的情景在观察期（`forget.observe_days`）过后被删除。",
        choices={"keep": ("Keep", "保留"), "delete": ("Delete", "删除")},
    )] = "keep"


class SummarySettings(_Table, frozen=True):
    mode: Annotated[Literal["llm", "rules", "off"], _doc(
        "Summaries", "How conversations are summarised. `llm` falls back on `rules`.",
        "总结方式", "如何总结对话。模型不可用时退回规则。",
        common=True,
        choices={
                "llm": ("By a model", "由模型"),
                "rules": ("By rules", "按规则"),
                "off": ("Off", "关闭"),
            },
    )] = "llm"
    auto: Annotated[bool, _doc(
        "Summarise as it grows", "Summarise a conversation as it grows, if its group has auto-summary on.",
        "边聊边总结", "对话变长时自动总结，前提是其记忆组开启了自动总结。",
    )] = True
    wait_for_end: Annotated[bool, _doc(
        "A model waits for the end", "A model summarises once a conversation ends, pauses or fills a call.",
        "模型等对话结束", "等对话结束、暂停或攒满一次调用后，再由模型总结。",
    )] = True
    after_messages: Annotated[int, Meta(ge=1, le=1_000), _doc(
        "Messages before a summary", "Unsummarised messages that trigger a summary.",
        "触发总结的消息数", "未总结的消息达到多少条时触发总结。",
    )] = 6
    after_chars: Annotated[int, Meta(ge=1, le=1_000_000), _doc(
        "Characters before a summary", "Unsummarised characters that trigger a summary.",
        "触发总结的字符数", "未总结的内容达到多少字符时触发总结。",
    )] = 4_000
    idle_minutes: Annotated[Minutes, _doc(
        "Idle time", "Idle minutes that end a stretch of conversation.",
        "空闲时长", "空闲多少分钟视为一段对话结束。",
    )] = 30
    check_minutes: Annotated[Minutes, _doc(
        "Check interval", "Minutes between looks for idle conversations and waiting work.",
        "检查间隔", "每隔多少分钟检查空闲的对话和等待中的工作。",
    )] = 5
    model: Annotated[Choice, _doc(
        "Summary model", "`provider/model` for summaries and roll-ups.",
        "总结模型", "用于总结和汇总的模型，写作 `provider/model`。",
        format="model",
    )] = ""
    max_tokens: Annotated[Tokens, _doc(
        "Summary length", "Most tokens in a summary.",
        "总结长度", "一篇总结最多多少 token。",
    )] = 1_600
    timeout_seconds: Annotated[Seconds, _doc(
        "Summary deadline", "Seconds that one summary may take in all.",
        "总结超时", "一次总结最多用时多少秒。",
    )] = 120
    wake: Annotated[bool, _doc(
        "Wake after compaction", "After a compaction, wake an idle agent to tell it of the checkpoint.",
        "压缩后唤醒", "上下文压缩后唤醒空闲的智能体，告知它检查点。",
    )] = True


class RefineSettings(_Table, frozen=True):
    auto: Annotated[bool, _doc(
        "Background refinement", "Refine in the background. Off: only on request.",
        "后台凝练", "在后台凝练。关闭后只在手动请求时进行。",
        common=True,
    )] = True
    interval_minutes: Annotated[Minutes, _doc(
        "Refinement interval", "Minutes between periodic runs.",
        "凝练间隔", "每隔多少分钟定期凝练一次。",
        common=True,
    )] = 60
    after_seconds: Annotated[Seconds, _doc(
        "Delay after an episode", "Seconds from a new episode to a run.",
        "新情景后的延迟", "出现新情景多少秒后开始凝练。",
    )] = 10
    extract: Annotated[bool, _doc(
        "Extraction", "Draw stable statements from episodes.",
        "抽取", "从情景中抽取稳定的陈述。",
    )] = True
    merge: Annotated[bool, _doc(
        "Merging", "Merge duplicates and settle contradictions.",
        "合并", "合并重复的记忆并裁决矛盾。",
    )] = True
    min_cluster: Annotated[int, Meta(ge=2, le=6), _doc(
        "Smallest cluster", "Fewest similar memories worth a merge call.",
        "最小合并条数", "至少有多少条相似记忆才调用模型合并。",
    )] = 2
    lessons: Annotated[bool, _doc(
        "Lessons", "Turn corrections into lessons. Off: their drafts wait.",
        "教训沉淀", "把纠正沉淀为教训。关闭后其草稿会一直等待。",
    )] = True
    lessons_at_once: Annotated[bool, _doc(
        "Judge corrections at once", "Judge a correction at once, not only at the next run.",
        "纠正即时判定", "纠正发生时立即判定，不等下一次凝练。",
    )] = True
    lessons_by_model: Annotated[bool, _doc(
        "Judge lessons by a model", "Off: every correction becomes a lesson, by a template.",
        "由模型判定教训", "关闭后每次纠正都按模板生成教训。",
    )] = True
    cues: Annotated[bool, _doc(
        "Cues", "Add cues to memories that have none.",
        "检索线索", "为没有线索的记忆补充线索。",
    )] = True
    retry_degraded: Annotated[bool, _doc(
        "Retry degraded work", "Scheduled runs retry degraded work, as those on request do.",
        "重试降级的工作", "定时运行也像手动运行一样重试已降级的工作。",
    )] = False
    model: Annotated[Choice, _doc(
        "Refinement model", "`provider/model` for refinement and curation.",
        "凝练模型", "用于凝练和 AI 整理的模型，写作 `provider/model`。",
        format="model",
    )] = ""
    merge_model: Annotated[Choice, _doc(
        "Merging model", "`provider/model` for merging, in place of the refinement model.",
        "合并模型", "合并时代替凝练模型使用的模型，写作 `provider/model`。",
        format="model",
    )] = ""
    max_tokens: Annotated[Tokens, _doc(
        "Reply length", "Most tokens in a reply.",
        "回复长度", "一次回复最多多少 token。",
    )] = 4_000
    timeout_seconds: Annotated[Seconds, _doc(
        "Reply deadline", "Seconds that one reply may take in all.",
        "回复超时", "一次回复最多用时多少秒。",
    )] = 120


class PeakSettings(_Table, frozen=True):
    enabled: Annotated[bool, _doc(
        "Avoid peak hours", "Hold scheduled model calls back while they cost more.",
        "避开高峰时段", "在计费较高的时段暂缓定时的模型调用。",
        common=True,
    )] = True
    windows: Annotated[tuple[Annotated[str, Meta(pattern=_WINDOW)], ...], Meta(max_length=24), _doc(
        "Peak hours",
        "Each is written `HH:MM-HH:MM`. Yours hold every model, the default only DeepSeek's API.",
        "高峰时段",
        "每段写作 `HH:MM-HH:MM`。自己设置的适用于所有模型，默认值只适用于 DeepSeek 的接口。",
        examples=[["09:00-12:00"]],
    )] = ("09:00-12:00", "14:00-18:00")
    lead_minutes: Annotated[int, Meta(ge=0, le=720), _doc(
        "Lead time", "Minutes before each window at which the hold begins.",
        "提前量", "每个时段开始前多少分钟起暂缓。",
    )] = 15
    weekdays_only: Annotated[bool, _doc(
        "Weekdays only", "Saturday and Sunday have no peak hours.",
        "仅限工作日", "周六和周日没有高峰时段。",
    )] = True
    timezone: Annotated[str, _doc(
        "Time zone of peak hours", "The IANA zone in which the peak hours are given.",
        "高峰时段的时区", "高峰时段所用的 IANA 时区。",
        format="timezone",
    )] = "Asia/Shanghai"


class ModelSettings(_Table, frozen=True):
    choice: Annotated[Choice, _doc(
        "Model",
        "`provider/model` for every job. Unless chosen: the session's, dsh's default, or the endpoint's.",
        "模型", "所有后台工作使用的模型。自动：依次选用会话所用的模型、dsh 的默认模型、自己的接口。",
        common=True, format="model",
    )] = ""
    base_url: Annotated[str, Meta(pattern=_ENDPOINT_URL, max_length=2_000), _doc(
        "Endpoint URL",
        "An OpenAI-compatible API, up to `/chat/completions`. No password, and no query but `?api-version=`.",
        "接口地址", "兼容 OpenAI 的接口，写到 `/chat/completions` 之前，不含密码；查询参数只能是 `?api-version=`。",
        common=True, examples=["http://127.0.0.1:8080/v1"],
    )] = ""
    name: Annotated[Choice, _doc(
        "Endpoint model", "The model to ask at the endpoint, whose provider name is `endpoint`.",
        "接口模型", "向该接口请求的模型名称。接口的 provider 名为 `endpoint`。",
        common=True,
    )] = ""
    key_env: Annotated[str, Meta(pattern=r"^([A-Z_][A-Z0-9_]{0,63})?$"), _doc(
        "Key variable", "The name of the environment variable that holds the endpoint's key.",
        "密钥环境变量", "存放接口密钥的环境变量的名称。",
        common=True, examples=["MEMORYD_API_KEY"],
    )] = "MEMORYD_API_KEY"
    key_file: Annotated[str, Meta(pattern=r"^([/~].*)?$", max_length=4_096), _doc(
        "Key file", "Or the full path of a file that holds it; or else the systemd credential `api-key`.",
        "密钥文件", "或存放密钥的文件的完整路径；都没有时使用 systemd 凭据 `api-key`。",
        common=True, examples=["~/.config/memoryd/key"],
    )] = ""
    borrow: Annotated[bool, _doc(
        "Borrow models", "Use the models that a harness lends.",
        "借用模型", "使用宿主（如 dsh）借出的模型。",
    )] = True
    share_lent: Annotated[bool, _doc(
        "Share lent models", "Let a lent model see text that did not come from its own harness.",
        "共享借来的模型", "允许借来的模型看到并非来自其宿主的文本。",
    )] = False
    daily_tokens: Annotated[int, Meta(ge=0, le=10**12), _doc(
        "Daily token cap", "Hard cap on a day's tokens, in and out.",
        "每日 token 上限", "每天输入与输出 token 的硬上限。",
        common=True,
    )] = 200_000
    retry_seconds: Annotated[Seconds, _doc(
        "Wait after a failure", "Seconds to wait after the first failure. It doubles each time.",
        "失败后的等待", "首次失败后等待多少秒，之后每次加倍。",
    )] = 30
    peak: PeakSettings = field(default_factory=PeakSettings)

    def __post_init__(self) -> None:
        # A pasted value may end in a newline, which a pattern's `$` lets through.
        for name in ("base_url", "name", "key_env", "key_file"):
            structs.force_setattr(self, name, getattr(self, name).strip())


class BackupSettings(_Table, frozen=True):
    daily: Annotated[bool, _doc(
        "Daily backup", "Make a backup every day.",
        "每日备份", "每天自动备份一次。",
    )] = True
    keep: Annotated[int, Meta(ge=1, le=1_000), _doc(
        "Backups kept", "Daily backups kept. Others are never removed.",
        "保留备份数", "保留多少份每日备份。其他备份永不自动删除。",
    )] = 7


class SyncSettings(_Table, frozen=True):
    messages: Annotated[bool, _doc(
        "Sync raw messages", "Also send whole conversations to your other machines, after `memoryd sync add`.",
        "同步原始消息", "执行 `memoryd sync add` 后，把完整对话也发送到你的其他机器。",
    )] = False


class ToolSettings(_Table, frozen=True):
    set: Annotated[Literal["memoryd", "agent-memory", "dsh-memory", "vault"], _doc(
        "Tool set",
        "Whose tool names and arguments the model is offered: ours, or one of the three plugins'.",
        "工具集", "向模型提供哪一套工具名称和参数：memoryd 自己的，或三个插件之一的。",
    )] = "memoryd"


class Settings(_Table, frozen=True):
    enabled: Annotated[bool, _doc(
        "Memory", "Off: nothing is injected, captured or run in the background. The tools remain.",
        "记忆总开关", "关闭后不注入、不捕获，后台工作全部停止。工具仍可使用。",
        common=True,
    )] = True
    language: Annotated[Literal["auto", "en", "zh"], _doc(
        "Language", "Of prompt text, tool descriptions and the panel. `auto` follows the locale.",
        "语言", "提示词、工具说明和面板的语言。自动即跟随系统。",
        common=True,
        choices={"auto": ("Automatic", "自动"), "en": ("English", "English"), "zh": ("中文", "中文")},
    )] = "auto"
    chat_line: Annotated[bool, _doc(
        "Line in the chat", "Show one line in the chat when something was recalled, learned or retired.",
        "对话中的提示行", "想起、记下或作废了内容时，在对话中显示一行提示。",
        common=True,
    )] = True
    timezone: Annotated[str, _doc(
        "Time zone", "An IANA name such as `Asia/Shanghai`. `auto` is the system's.",
        "时区", "IANA 时区名，如 `Asia/Shanghai`。`auto` 表示跟随系统。",
        format="timezone",
    )] = "auto"
    prompt: PromptSettings = field(default_factory=PromptSettings)
    memory: MemorySettings = field(default_factory=MemorySettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    time: TimeSettings = field(default_factory=TimeSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    summary: SummarySettings = field(default_factory=SummarySettings)
    refine: RefineSettings = field(default_factory=RefineSettings)
    timeline: TimelineSettings = field(default_factory=TimelineSettings)
    tools: ToolSettings = field(default_factory=ToolSettings)
    backup: BackupSettings = field(default_factory=BackupSettings)
    sync: SyncSettings = field(default_factory=SyncSettings)
    forget: ForgetSettings = field(default_factory=ForgetSettings)


# One for each table, in the order in which a form shows them.
SECTIONS = (
    Section("", "General", "Whether memory is on, and its language and time zone.",
            "通用", "记忆总开关、语言和时区。"),
    Section("prompt", "Prompt", "What a session is told, and how much room each part gets.",
            "提示词", "会话会得到哪些内容，以及各部分的预算。"),
    Section("recall", "Recall", "Searching, on request and unasked.",
            "检索", "按需检索与自动召回。"),
    Section("memory", "Memories", "What may be written.",
            "记忆", "可以写入什么。"),
    Section("capture", "Capture", "Drafts and messages from finished turns.",
            "捕获", "来自已结束回合的草稿和消息。"),
    Section("model", "Models", "Which model does the background work, and what it may cost.",
            "模型", "后台工作使用哪个模型，以及花费上限。"),
    Section("model.peak", "Peak hours", "When scheduled model calls wait.",
            "高峰时段", "定时的模型调用何时暂缓。"),
    Section("summary", "Summaries", "How conversations become episodes.",
            "总结", "对话如何变成情景。"),
    Section("timeline", "Timeline", "Rolling episodes up into days, weeks, months and years.",
            "时间线", "把情景汇总为日、周、月、年。"),
    Section("refine", "Refinement", "Extraction, merging, lessons and cues.",
            "凝练", "抽取、合并、教训和线索。"),
    Section("forget", "Forgetting", "Archiving, deleting and how long records are kept.",
            "遗忘", "归档、删除以及记录的保留期限。"),
    Section("forget.days", "Cooling", "How fast each kind of memory goes cold.",
            "冷却", "各类记忆变冷的快慢。"),
    Section("sync", "Sync", "What goes to your other machines.",
            "同步", "哪些内容会发送到你的其他机器。"),
    Section("backup", "Backups", "The automatic daily backup.",
            "备份", "每日自动备份。"),
    Section("time", "Network time", "Where the date comes from.",
            "网络校时", "日期从何而来。"),
    Section("tools", "Tools", "What the model is offered.",
            "工具", "向模型提供的工具。"),
)
# fmt: on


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
    title: str = ""
    title_zh: str = ""
    description_zh: str = ""
    # Whether a form shows it first.
    common: bool = False
    # The English and the Chinese name of each value, where the value itself would not do.
    choices: dict[str, tuple[str, str]] = field(default_factory=dict)


class SettingsInfo(Result, frozen=True, kw_only=True):
    settings: list[SettingInfo]
    sections: list[Section] = field(default_factory=list)


def types_by_key(table: type[Struct] = Settings, prefix: str = "") -> dict[str, Any]:
    types: dict[str, Any] = {}
    for each in structs.fields(table):
        if isinstance(each.type, type) and issubclass(each.type, Struct):
            types |= types_by_key(each.type, f"{prefix}{each.name}.")
        else:
            types[prefix + each.name] = each.type
    return types


def documentation(setting_type: Any) -> Any:
    """The `Meta` with the wording and examples of one of `types_by_key`."""
    return next(meta for meta in setting_type.__metadata__ if meta.extra)
