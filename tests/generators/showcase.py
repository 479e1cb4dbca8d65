"""A store that looks lived in, in English and Chinese, for screenshots. Everything in it is model-written."""
# ruff: noqa: E501

from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from support.daemon import eventually
from support.endpoint import completion
from support.refining import Refiner, only, shown
from support.talk import exchange

SHOP, LEDGER = "storefront", "ledger"

# Name, project, description, priority.
GROUPS = [
    ("Conventions", None, "How code, commits and reviews are written.", 60),
    ("Deployment", SHOP, "Releases, clusters and what to do when a rollout fails.", 40),
    ("Database", SHOP, "Schema, migrations and slow queries.", 0),
    ("Testing", SHOP, "Running the suites, and known flakes.", 0),
    ("对账", LEDGER, "每日对账的流程、口径和常见差异。", 30),
    ("运维", LEDGER, "环境、告警和值班手册。", 0),
]

RICH = r"""Webhook deliveries are retried with **exponential back-off and full jitter**, so that an outage does not end in a stampede. The wait before attempt $n$ is

$$
t_n = \operatorname{rand}\left(0,\ \min\left(t_{\max},\ t_0 \cdot 2^{n}\right)\right), \qquad \mathbb{E}[T] \le \frac{1}{2} \sum_{n=1}^{N} t_0 \, 2^{n}
$$

| Endpoint | First wait | Cap | Attempts |
|---|--:|--:|--:|
| `payments` | 200 ms | 30 s | 8 |
| `shipping` | 1 s | 5 min | 12 |
| `email` | 5 s | 1 h | 5 |

```python
def wait(attempt: int, first: float = 0.2, cap: float = 30.0) -> float:
    # Full jitter spreads the retries of many workers.
    return random.uniform(0, min(cap, first * 2**attempt))
```

### Still to do

- [x] Send an `Idempotency-Key` with every attempt
- [x] ~~Retry on 4xx~~ only on 408, 429 and 5xx
- [ ] Alert when the dead-letter queue passes 100

> The provider bills $5 and $10 per million calls in its two tiers, so retries are not free.

See [RFC 9110](https://www.rfc-editor.org/rfc/rfc9110#name-retry-after) for `Retry-After`."""

# By project and group: days old, kind, title, text, tags, and other fields.
# fmt: off
MEMORIES = {
    (None, "Conventions"): [
        (120, "preference", "Commit messages", "Use Conventional Commits with the package as the scope, such as `fix(cart): …`. The body says why.", "git style", {"priority": 70}),
        (95, "preference", "Small pull requests", "Keep a pull request under about 400 changed lines, and put refactoring in one of its own.", "git review", {}),
        (60, "preference", "注释写原因", "注释只解释为什么这样做，不复述代码在做什么；能用命名说清楚的就不写注释。", "style", {}),
        (40, "lesson", "Never force-push to main", "Use `git push --force-with-lease`, and only on your own branch. A plain `--force` once dropped two merged commits.", "git", {"pin": "base", "importance": 5}),
        (22, "decision", "Ruff in place of Black and isort", "Python is formatted and linted by Ruff alone, at 110 columns. One tool is quicker, and there is one config to keep.", "python style", {}),
    ],
    (None, "Knowledge"): [
        (150, "preference", "", "Answer first, then give the reasons. Skip the recap at the end.", "style", {"about_user": True}),
        (140, "preference", "", "用中文提问时用中文回答，代码、命令和报错保持原文。", "style", {"about_user": True}),
        (110, "env", "Workstation", "Debian 13 with zsh and Neovim. Python comes from uv, and Node from fnm.", "tooling", {"importance": 4}),
        (35, "knowledge", "Finding the commit that broke a test", "`git bisect run pytest -x tests/test_cart.py` does it unattended. Exit code 125 skips a commit that does not build.", "git testing", {}),
        (18, "lesson", "externally-managed-environment", "pip 报这个错时先建 venv，不要加 `--break-system-packages`。", "python tooling", {}),
        (9, "knowledge", "Who holds a port", "`ss -ltnp 'sport = :3000'` names the process that listens on a port.", "tooling", {}),
    ],
    (SHOP, "Deployment"): [
        (80, "decision", "Releases go out on Thursday morning", "Tag `v2.x.y`, run `scripts/release.sh --dry-run`, then run it without the flag. Nothing ships on a Friday.", "release", {"priority": 80, "importance": 4}),
        (55, "lesson", "Pods killed with exit code 137", "The image resizer ran out of memory on large uploads. It needs a limit of 1 GiB and `sharp.concurrency(1)`.", "kubernetes incident", {"importance": 4, "priority": 40}),
        (48, "env", "Clusters", "Production is the context `prod-eu-1`, and staging is `stage-eu-1`. Production is read-only from a laptop.", "kubernetes", {"importance": 4}),
        (30, "knowledge", "Rolling back", "`kubectl rollout undo deploy/web` takes about 40 seconds. It does not undo migrations, so each must work with the release before it.", "kubernetes release", {"pin": "base"}),
        (26, "lesson", "Purge the CDN after a price change", "Product pages are cached for ten minutes. Purge by the tag `product:<id>`, never the whole zone.", "cache incident", {}),
        (14, "decision", "Canary at 5% for 15 minutes", "A rollout stops by itself if the canary's 5xx rate passes 0.5%.", "release kubernetes", {}),
        (6, "task", "Move the cron jobs to Kubernetes", "The sitemap and the abandoned-cart mail still run from the old VM's crontab.", "kubernetes", {}),
    ],
    (SHOP, "Database"): [
        (100, "fact", "PostgreSQL 16", "PostgreSQL 16 is the only supported database. Tests use the real one, in a container.", "postgres", {}),
        (70, "knowledge", "Orders are partitioned by month", "A query on `orders` without `created_at` scans every partition.", "postgres performance", {"priority": 50}),
        (44, "lesson", "Lock stock rows in order", "`deadlock detected` in bulk stock updates came from locking in request order. Sort by `sku_id` before `SELECT … FOR UPDATE`.", "postgres incident", {"importance": 4}),
        (28, "decision", "Cursors, not offsets", "Order history pages by `(created_at, id)`. Offsets took four seconds for large accounts.", "api performance", {}),
        (12, "lesson", "Build indexes concurrently", "A plain `CREATE INDEX` blocks writes to the table. Use `CONCURRENTLY`, outside the migration's transaction.", "postgres migration", {}),
        (33, "env", "", "The staging Redis listens on port 6379.", "redis", {}),
    ],
    (SHOP, "Testing"): [
        (65, "env", "Running the tests", "`pnpm test` for units, and `pnpm e2e` for Playwright. Both need `docker compose up -d db redis`.", "testing", {"importance": 4}),
        (38, "lesson", "ECONNREFUSED 127.0.0.1:6379", "In tests this means that the Redis container is not up.", "testing redis", {}),
        (20, "lesson", "The checkout test failed at midnight", "It compared a local date with a UTC one. Freeze the clock with `page.clock.install()`.", "testing flaky", {}),
        (4, "decision", "No snapshot tests for pages", "They were updated without being read. Assert on roles and text.", "testing frontend", {}),
    ],
    (SHOP, "Knowledge"): [
        (52, "decision", "Money is whole cents", "Amounts are integers with a currency code, and are rounded once, per line, half to even.", "payments api", {"importance": 5, "pin": "core", "priority": 90}),
        (24, "knowledge", "Profile cache", "`getUserProfile()` is cached for five minutes. Call `invalidateProfileCache` after an edit.", "cache api", {}),
        (16, "note", "", "The bundle grew by 48 kB when the date picker arrived; a native input might do.", "frontend performance", {"epistemic": "inferred", "importance": 2}),
        (11, "note", "", "The search box feels slow on phones, perhaps from the 300 ms debounce.", "", {"epistemic": "subjective", "importance": 2}),
    ],
    (LEDGER, "对账"): [
        (90, "decision", "以渠道账单为准", "日终对账以支付渠道的账单为准；差异先记入挂账科目，核实后再冲正，不直接改流水。", "对账 payments", {"importance": 5, "pin": "core", "priority": 85}),
        (75, "knowledge", "对账任务的时间", "渠道账单在次日 09:00 之后才完整，所以任务定在 09:30，失败后每 20 分钟重试一次。", "对账 定时任务", {"priority": 40}),
        (58, "lesson", "跨日交易造成的差异", "23:59 发起、次日成功的交易会落在两天的账单里。按渠道的完成时间归日，不要按下单时间。", "对账 incident", {"importance": 4}),
        (42, "lesson", "导出的 CSV 在 Excel 里乱码", "文件开头要加 UTF-8 BOM，也就是用 `utf-8-sig` 编码。", "导出 python", {}),
        (19, "decision", "金额一律用 Decimal", "禁止用 `float` 表示金额；数据库里是 `NUMERIC(18, 2)`，接口里是字符串。", "python api", {"importance": 4}),
        (8, "knowledge", "手续费的算法", "手续费按笔计算后再求和：$f = \\sum_i \\operatorname{round}(a_i \\cdot r,\\ 2)$。先求和再乘费率会差几分钱。", "对账 payments", {}),
        (3, "task", "补上退款的对账", "部分退款目前只核对总额，还要按退款单号逐笔核对。", "对账", {}),
    ],
    (LEDGER, "运维"): [
        (85, "env", "Python 版本", "固定在 3.12，依赖用 `uv sync --frozen` 安装。", "python tooling", {"importance": 4}),
        (62, "knowledge", "数据库迁移", "升级用 `alembic upgrade head`，回滚用 `alembic downgrade -1`。每个迁移都要写 downgrade。", "migration postgres", {}),
        (36, "lesson", "连接池被占满", "报表查询没有超时，占满了连接池。现在走只读副本，并设置 `statement_timeout = 30s`。", "postgres incident", {"importance": 4}),
        (21, "env", "nginx 配置", "生产环境的配置在 `/etc/nginx/sites-enabled/ledger.conf`，改完先 `nginx -t` 再 reload。", "nginx", {}),
        (13, "decision", "告警分两级", "账不平立即电话告警；任务延迟不到一小时只发群消息。", "告警", {}),
        (5, "note", "", "预发环境的磁盘用到了 81%，主要是旧的账单文件。", "告警", {"importance": 2}),
    ],
    (LEDGER, "Knowledge"): [
        (46, "decision", "流水只追加", "流水表不做 UPDATE 和 DELETE；改错用一笔红冲加一笔新分录。", "postgres 对账", {"importance": 5, "pin": "base"}),
        (7, "note", "", "月报接口在数据多的月份要 6 秒左右，可能需要按天预聚合。", "performance", {"epistemic": "inferred"}),
    ],
}

# Session, project, days ago, its summary's title and text, and its turns.
CONVERSATIONS = [
    ("shop-search", SHOP, 131, "Product search moved to PostgreSQL", "Search now uses a `tsvector` column with a GIN index. A separate search server was rejected: 40,000 products do not need one.", [
        ("Product search takes two seconds. Do we need a search server?", "Not for 40,000 products. The query uses ILIKE, which scans the table. A tsvector column with a GIN index would do."),
        ("Try that, with titles weighted higher.", "Added the column with weight A for titles. The slowest query now takes 35 ms."),
    ]),
    ("ledger-midnight", LEDGER, 96, "查明跨日交易的对账差异", "三笔差异都是 23:59 发起、次日成功的交易。改为按渠道的完成时间归日，重跑后账已对平。", [
        ("昨天的对账差了三笔，帮我看看。", "这三笔都在 23:59 发起，渠道记在了第二天。"),
        ("那就按渠道的完成时间归日。", "已修改 reconcile/daily.py 并重跑，账已对平。"),
    ]),
    ("shop-oom", SHOP, 55, "Image resizer ran out of memory", "Pods died with exit code 137 on large uploads. The limit is now 1 GiB and `sharp` handles one image at a time.", [
        ("The resizer pods keep restarting with exit code 137.", "They are killed for memory: sharp decodes four large uploads at once."),
        ("Raise the limit and do one at a time.", "The limit is 1 GiB and concurrency is 1. There were no restarts in the load test."),
    ]),
    ("shop-deadlock", SHOP, 44, "Deadlock in bulk stock updates", "Two imports locked the same rows in opposite orders. Rows are now locked by `sku_id`, and a test runs two imports at once.", [
        ("The stock import failed with deadlock detected.", "Two imports locked the same rows in opposite orders."),
        ("Can you fix it and add a test?", "Rows are sorted by sku_id before locking. The new test runs two imports at once."),
    ]),
    ("ledger-pool", LEDGER, 36, "报表查询占满连接池", "月报查询没有超时，占满了 20 个连接。报表改走只读副本，超时设为 30 秒。预聚合还没有做。", [
        ("接口全部超时了，日志里是 QueuePool limit reached。", "20 个连接都被月报查询占着，它没有设置超时。"),
        ("先恢复，再想长期的办法。", "报表已改走只读副本，超时 30 秒。长期可以按天预聚合。"),
    ]),
    ("shop-flaky", SHOP, 10, "Flaky checkout test fixed", "The test compared a local date with a UTC one, and failed around midnight. It now freezes the clock.", [
        ("The checkout test failed overnight again.", "It only fails between 23:00 and midnight: the delivery date is local and the expected one is UTC."),
        ("Freeze the clock there.", "Done with page.clock.install(). It passed 200 runs in a row."),
    ]),
    ("ledger-refunds", LEDGER, 2, "设计退款的逐笔对账", "部分退款按退款单号逐笔核对。渠道的退款账单晚一天到，所以核对窗口是两天。", [
        ("部分退款怎么对账比较好？", "按退款单号逐笔核对。渠道的退款账单晚一天到，窗口需要两天。"),
        ("记住：退款单号在不同渠道之间可能重复，要和渠道编号一起用。", "好的，唯一键用渠道编号加退款单号。"),
    ]),
    ("shop-webhooks", SHOP, 0.05, "Back-off for webhook retries", "Retries now use full jitter and an idempotency key. An alert on the dead-letter queue is still to do.", [
        ("After the outage all webhooks were retried at once and took the API down again.", "The root cause is that every worker waits a fixed 30 seconds, so they all retry together. I fixed it with full jitter."),
        ("From now on, every outgoing webhook must carry an idempotency key.", "Each attempt now sends an Idempotency-Key header."),
    ]),
]
# fmt: on

EXTRACTED = {
    "ILIKE": "Product search uses a `tsvector` column with a GIN index, and titles have weight A.",
    "晚一天": "渠道的退款账单比支付账单晚一天到，退款对账的窗口是两天。",
}


def fill(client, root, endpoint):
    """Makes the projects' folders under `root`. Returns `folders` by name, a `session`, and ids of note."""
    folders = {None: None}
    for name in (SHOP, LEDGER):
        (folder := Path(root, name)).mkdir(parents=True, exist_ok=True)
        folders[name] = str(folder)
    endpoint.default = _Model()
    quiet = {"summary.auto": False, "refine.lessons_at_once": False}
    client.call("settings.set", values=endpoint.settings() | quiet | only("extract"))
    _write_memories(client, folders)
    _converse(client, folders)
    ids = _steer(client, folders)
    for job in ("summary", "refine", "forget"):
        assert (run := client.call(f"{job}.run", wait=50))["state"] == "done", run
    eventually(lambda: client.call("draft.list", scope="all")["total"] >= 2)
    del folders[None]
    return SimpleNamespace(folders=folders, session="shop-webhooks", **ids)


def _ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def _write_memories(client, folders):
    for name, project, description, priority in GROUPS:
        client.call(
            "group.create", group=name, cwd=folders[project], description=description, priority=priority
        )
    memories = [
        {
            "cwd": folders[project],
            "group": group,
            "at": _ago(days),
            "kind": kind,
            "title": title,
            "text": text,
        }
        | {"tags": tags.split(), **fields}
        | ({"agent": "dsh"} if kind in ("lesson", "knowledge", "note") else {})
        for (project, group), rows in MEMORIES.items()
        for days, kind, title, text, tags, fields in rows
    ]
    client.call("memory.write_many", memories=sorted(memories, key=lambda memory: memory["at"]))
    for query in ("rollback release", "deadlock", "deadlock stock", "对账 差异"):
        client.call("recall", query=query, scope="all", limit=2)


def _converse(client, folders):
    turns = [
        {"session": session, "seq": seq, "agent": "dsh", "cwd": folders[project]}
        | {"at": _ago(days - seq / 500), "messages": exchange(*said)}
        for session, project, days, _, _, exchanges in CONVERSATIONS
        for seq, said in enumerate(exchanges, 1)
    ]
    client.call("turn.record", turns=turns)


def _steer(client, folders):
    def write(text, project=SHOP, **fields):
        return client.call("memory.write", text=text, cwd=folders[project], **fields)["id"]

    talking = {"agent": "dsh", "session": "shop-webhooks"}
    hidden = write(
        "The old admin app in `apps/admin-old` installs with `npm ci`.",
        tags=["tooling"],
        hidden=True,
        at=_ago(50),
    )
    write(
        "旧版对账脚本在 `scripts/legacy/`，只用来查两年前的账。",
        LEDGER,
        group="对账",
        hidden=True,
        at=_ago(66),
    )
    archived = write("CI runs on Jenkins.", kind="env", group="Deployment", tags=["ci"], at=_ago(160))
    write(
        "CI runs on GitHub Actions, in `.github/workflows/ci.yml`.",
        title="CI",
        replaces=archived,
        at=_ago(27),
    )
    client.call("memory.forget", id=write("本周五之前冻结发布。", LEDGER, at=_ago(25)), reason="已经解冻")
    deleted = write("Try the beta of the new bundler.", kind="task", at=_ago(15))
    client.call("memory.delete", id=deleted)
    write(
        "The sandbox's rate limit was hit twice today.", kind="note", importance=2, at=_ago(75), agent="dsh"
    )
    write(
        "Leave the `email` endpoint alone until its queue is empty.", kind="note", scope="session", **talking
    )

    edited = write(
        "Node is pinned to 20 in `.nvmrc`.", title="Node version", kind="env", tags=["tooling"], at=_ago(32)
    )
    client.call(
        "memory.update",
        id=edited,
        text="Node is pinned to 22 in `.nvmrc`.",
        reason="Upgraded with sharp 0.33",
        **talking,
    )
    client.call(
        "memory.update",
        id=edited,
        text="Node is pinned to 22 in `.nvmrc`.\n\nCI reads the same file.",
        add_tags=["ci"],
        priority=20,
    )

    conflict = write(
        "The staging Redis listens on port 6380.",
        kind="env",
        group="Database",
        tags=["redis"],
        at=_ago(1),
        agent="dsh",
    )
    rich = write(
        RICH,
        title="Retrying webhooks",
        kind="knowledge",
        tags=["api", "payments", "reliability"],
        importance=4,
        priority=60,
        **talking,
    )
    return {
        "rich": rich,
        "edited": edited,
        "hidden": hidden,
        "archived": archived,
        "deleted": deleted,
        "conflict": conflict,
    }


class _Model(Refiner):
    def __init__(self):
        super().__init__()
        self.replies["extract"] = lambda prompt: [
            {"text": text, "kind": "knowledge", "importance": 3, "said_by": "assistant", "about": "project"}
            for sign, text in EXTRACTED.items()
            if sign in prompt
        ]
        self.replies["curate"] = lambda prompt: [
            {"id": id, "verdict": "one_off", "reason": "It describes a passing state."}
            if any(sign in text for sign in ("today", "81%", "48 kB"))
            else {"id": id, "verdict": "reusable", "reason": "It will hold in later work."}
            for id, text in shown(prompt).items()
        ]

    def __call__(self, request):
        system, prompt = (message["content"] for message in request["messages"])
        reply = self.answer(system, prompt)
        if not reply.startswith("{"):
            asked = [f"{title}\n{text}" for *_, title, text, turns in CONVERSATIONS if turns[0][0] in prompt]
            covered = [text for *_, text, _ in CONVERSATIONS if text[:20] in prompt]
            reply = asked[0] if asked else "\n\n".join(covered)
        return completion(reply, usage=(len(system + prompt) // 3, len(reply) // 3))
