"""Coding memories in mixed Chinese and English. Memories, questions and labels are all model-written."""
# ruff: noqa: E501

# Each memory, then the questions that it answers. Many are near misses for one another.
MEMORIES = [
    ("生产环境的 nginx 配置在 /etc/nginx/sites-enabled/shop.conf，改完要 nginx -t 再 reload。", "shop.conf 在哪", "where is the production nginx config"),
    ("预发环境的 nginx 配置在 /opt/staging/nginx/preview.conf。", "preview.conf"),
    ("pip install 报 error: externally-managed-environment 时要先建 venv，不要加 --break-system-packages。", "externally-managed-environment", "break system packages flag"),
    ("CI 里用 pnpm install --frozen-lockfile，本地不加这个参数。", "--frozen-lockfile", "CI 安装依赖用什么命令"),
    ("npm ci is only used in the legacy admin app under apps/admin-old.", "admin-old 怎么装依赖"),
    ("Node is pinned to v20.11.1 in .nvmrc; v22 breaks sharp 0.32.", "node 版本", "why not node 22", "sharp 0.32"),
    ("Python is pinned to 3.11.7 because torch 2.1 has no 3.12 wheels.", "为什么不能升级到 python 3.12"),
    ("ECONNREFUSED 127.0.0.1:6379 in tests means the redis container is not up: docker compose up -d redis.", "Error: connect ECONNREFUSED 127.0.0.1:6379", "测试连不上 redis"),
    ("ECONNRESET from the payment sandbox is transient; retry once.", "payment ECONNRESET"),
    ("预发的 Redis 监听 6380 端口，生产是 6379。", "staging redis port", "6380"),
    ("getUserProfile() 有 5 分钟缓存，改资料后要调用 invalidateProfileCache。", "user profile cache", "invalidate_profile_cache", "改了资料为什么不生效"),
    ("getUserOrders() pages by cursor, never by offset.", "getUserOrders 分页"),
    ("数据库迁移用 alembic upgrade head；回滚用 alembic downgrade -1。", "how do I rollback a migration", "alembic downgrade"),
    ("The orders table is partitioned by month; a query without created_at scans every partition.", "orders 表查询为什么慢", "partition created_at"),
    ("PostgreSQL 15 is the only supported database; SQLite is for unit tests.", "postgres version", "用的什么数据库"),
    ("deadlock detected 出现在 inventory 批量更新时，原因是没有按 sku_id 排序加锁。", "ERROR: deadlock detected", "库存 sku 死锁"),
    ("kubectl 的 context 要切到 prod-sh-01 才能看线上 pod。", "prod-sh-01", "怎么看线上的 pod"),
    ("The Kubernetes cluster in Beijing is prod-bj-02 and is read-only for us.", "k8s beijing cluster"),
    ("Pods restart with OOMKilled (exit code 137) unless JAVA_OPTS has -XX:MaxRAMPercentage=70.", "exit code 137", "MaxRAMPercentage", "pod 内存不够被杀"),
    ("Exit code 143 during a rollout is a normal SIGTERM.", "exit code 143"),
    ("提交信息用 Conventional Commits，scope 写包名，例如 fix(cart): …", "commit message format", "提交信息怎么写"),
    ("Never git push --force to main; use --force-with-lease on your own branch.", "能不能 force push", "force-with-lease"),
    ("发版流程：先打 tag v2.4.x，再跑 scripts/release.sh --dry-run，确认后去掉参数。", "release.sh", "how do we release"),
    ("v2.4.1 有导出 CSV 乱码的问题，v2.4.2 加了 UTF-8 BOM 修复。", "v2.4.1", "csv 乱码", "匯出亂碼"),
    ("v2.3.9 is the last release that supports IE11.", "IE11 support"),
    ("TypeError: Cannot read properties of undefined (reading 'map') in CartList comes from an empty cart response.", "Cannot read properties of undefined reading map", "CartList 报错"),
    ("TS2307 Cannot find module '@shop/ui' goes away after pnpm -r build.", "error TS2307", "找不到模块 @shop/ui"),
    ("前端本地开发走 vite 代理，/api 转发到 localhost:8081，配置在 web/vite.config.ts。", "vite proxy", "8081"),
    ("CORS errors on staging mean that ALLOWED_ORIGINS lacks the preview domain.", "ALLOWED_ORIGINS", "预发 CORS 报错"),
    ("JWT 的有效期是 15 分钟，refresh token 是 30 天，配置项 AUTH_TOKEN_TTL。", "token ttl", "jwt 多久过期"),
    ("Authentication for internal services is by mTLS; certificates rotate every 90 days.", "internal auth", "证书多久轮换"),
    ("x509: certificate signed by unknown authority 是因为镜像里没装 ca-certificates。", "certificate signed by unknown authority"),
    ("跑单个测试：pytest tests/api/test_cart.py -k checkout -x。", "run a single test", "test_cart.py"),
    ("test_export_timezone is flaky around midnight UTC; set TZ=Asia/Shanghai.", "flaky test", "导出测试时区问题"),
    ("The C++ image resizer needs -std=c++20 and libvips-dev.", "c++ 编译参数", "libvips"),
    ("The C# reporting service lives in services/Reports and is built with dotnet 8.", "c# service"),
    ("日志在 Loki 里查，标签 app=shop-api，保留 14 天。", "where are the logs", "日志保留多久"),
    ("Kafka consumer lag on order-events clears after raising max.poll.records to 200.", "max.poll.records", "kafak consumer lag"),
    ("用户喜欢 4 个空格缩进，不用 tab。", "indentation preference", "缩进用什么"),
    ("Backups run at 03:00 to s3://shop-backups/pg/ and are restored with pg_restore -j 4.", "备份在哪里", "pg_restore"),
    ("Docker builds on Apple silicon need --platform linux/amd64, or the server says exec format error.", "exec format error", "mac 上构建镜像 platform"),
    ("微信支付回调地址必须是 https，且要在 5 秒内返回 SUCCESS，否则会重复通知。", "微信支付重复回调", "支付回調超時"),
]  # fmt: skip


def haystack():
    docs = [{"id": n, "text": text, "at": None, "session": None} for n, (text, *_) in enumerate(MEMORIES)]
    queries = [{"text": text, "relevant": [n]} for n, (_, *texts) in enumerate(MEMORIES) for text in texts]
    return {"id": "shop", "docs": docs, "queries": queries}
