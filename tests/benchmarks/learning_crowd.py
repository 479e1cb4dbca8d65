"""Ordinary conversations about other parts of a project, made from a seed, with facts and fixes of their own."""

import random
import re

_AREAS = {
    "avatar": "头像", "bookmark": "书签", "coupon": "优惠券", "changelog": "更新记录", "comment": "评论",
    "feedback": "反馈", "glossary": "术语", "holiday": "节假日", "inbox": "收件箱", "locale": "多语言",
    "mention": "提及", "onboarding": "新手引导", "poll": "投票", "referral": "邀请", "sitemap": "站点地图",
    "survey": "问卷", "theme": "主题", "tooltip": "气泡", "webhook": "钩子", "wishlist": "心愿单",
}  # fmt: skip
_PARTS = {
    "parser": "解析器", "cache": "缓存", "list": "列表", "worker": "任务", "form": "表单", "endpoint": "接口",
    "filter": "筛选", "preview": "预览", "archive": "归档", "validator": "校验", "digest": "摘要", "page": "页面",
}  # fmt: skip
_FAULTS = {
    "the cursor was advanced before the row was read": "游标在读取之前就前移了",
    "an empty string was treated as a missing value": "空字符串被当成了缺失值",
    "two requests shared one mutable default": "两个请求共用了同一个默认对象",
    "the key left out the language": "key 里漏了语言",
    "the listener was registered on every render": "每次渲染都重新注册了监听",
    "the comparison was case-sensitive": "比较时区分了大小写",
}
_REPORT = (
    "## Summary\n\nI updated the {thing} in `{file}`.\n\n- Moved the shared logic into one function\n"
    "- Handled the empty case, which was never covered\n- Added {n} tests\n\n## Next\n\n"
    "Let me know if you want the same change in the {other}.",
    "## 改动\n\n已更新{thing}，代码在 `{file}`。\n\n- 公共逻辑抽成了一个函数\n- 补上了为空的情况\n"
    "- 新增 {n} 个测试\n\n需要的话，{other}也可以照这样改。",
)
_DONE = ("Done. The change is in `{file}`, and the tests pass.", "改好了，在 `{file}`，测试通过。")
# How often, the steps, the request in each language, and the answer in each.
_TURNS = (
    (4, "edit", ("add sorting to the {thing}", "给{thing}加个排序"), _REPORT),
    (4, "edit", ("Could you split up the {thing}? It has grown too long.", "{thing}太长了，拆一下"), _REPORT),
    (4, "edit", ("write tests for the {thing}", "给{thing}补几个测试"), _REPORT),
    (3, "edit", ("the {thing} should show an error when the {other} is empty", "{other}为空时{thing}要报错"), _DONE),
    (3, "edit", ("rename the helper in {file} and fix the imports", "{file} 里的函数名改一下"), _DONE),
    (2, "edit", ("make the {thing} always open on the newest item", "{thing}每次都从最新一条开始"), _DONE),
    (2, "edit", ("add a log line and a config option to the {thing}", "{thing}加点日志和一个配置项"), _REPORT),
    (3, "read", ("how does the {thing} work?", "{thing}是怎么实现的"),
     ("The {thing} reads from the {other}, drops duplicates and returns {n} items at a time. See `{file}`.",
      "{thing}从{other}读数据，去重后每次返回 {n} 条，见 `{file}`。")),
    (2, "edit", ("the {thing} gives wrong results sometimes, why", "{thing}偶尔结果不对，查下原因"),
     ("The {thing} went wrong because {fault}. I fixed it in `{file}` and added a test.",
      "{thing}出错是因为{fault}，已在 `{file}` 修复。")),
    (2, "fix", ("run the checks for the {thing}", "跑下{thing}的检查"), ("They pass now.", "现在通过了。")),
    (2, "edit", ("the {thing} times out after {n} seconds btw. add a retry",
                 "{thing}的超时是 {n} 秒，加个重试"), _DONE),
    (1, "edit", ("we went with batches of {n} for the {thing} since bigger ones stall",
                 "{thing}定了每批 {n} 条，再多会卡"), _DONE),
    (2, "read", ("thanks, looks good. anything left?", "可以，还有别的吗"), ("Nothing else.", "没有了。")),
)  # fmt: skip


def conversations(talks, times, avoid, seed=1):
    """`times` as many as `talks`, in their projects, days and languages. No turn matches the pattern `avoid`."""
    chance, avoid = random.Random(seed), re.compile(avoid, re.I)
    first = min(talk["day"] for talk in talks)
    for like in talks * times:
        chinese = bool(re.search("[一-鿿]", like["turn"][0]["user"]))
        area = chance.choice([*_AREAS])
        turns = [_turn(chance, area, chinese) for _ in range(chance.randint(2, 6))]
        yield {
            "repo": like["repo"],
            "host": like["host"],
            "day": chance.randint(first, -1),
            "hour": chance.uniform(7, 22),
            "turn": [turn for turn in turns if not avoid.search(str(turn))],
        }


def _turn(chance, area, chinese):
    part, other = chance.sample([*_PARTS], 2)
    fault, file = chance.choice([*_FAULTS]), f"src/{area}/{part}.{chance.choice(['js', 'py'])}"
    words = {"thing": f"{area} {part}", "other": f"{area} {other}", "fault": fault}
    if chinese:
        words = {
            "thing": _AREAS[area] + _PARTS[part],
            "other": _AREAS[area] + _PARTS[other],
            "fault": _FAULTS[fault],
        }
    words |= {"file": file, "n": chance.randint(3, 99)}
    [(_, kind, *texts)] = chance.choices(_TURNS, [each[0] for each in _TURNS])
    check = f"./scripts/check-{area} {part}"
    error, mended = chance.choice(
        [
            (
                f"Error: {area.upper()}_FIXTURES is not set",
                f"{area.upper()}_FIXTURES=fixtures/{area} {check}",
            ),
            (f"Error: the snapshot of {area}/{part} is stale", f"{check} --refresh"),
            (f"Error: {area}.lock is held by another run", f"{check} --serial"),
        ]
    )
    read, edit = ({"tool": tool, "file": file} for tool in ("Read", "Edit"))
    ran = {"tool": "Bash", "command": check}
    steps = {
        "read": [read],
        "edit": [read, edit, ran],
        "fix": [ran | {"failed": True, "error": error}, ran | {"command": mended}],
    }
    user, agent = (text[chinese].format(**words) for text in texts)
    return {"user": user, "agent": agent, "steps": steps[kind]}
