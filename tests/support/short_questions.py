"""A store of twenty, and short messages that should and should not draw on it. All model-written."""

ANSWERS = {
    "车位是几号？": "我的车位在 B2 层 17 号",
    "restart nginx": "nginx is managed by systemd on the edge box; reload it rather than killing it",
    "wifi password?": "The office wifi password is on the whiteboard in the kitchen",
    "when is standup?": "Standup is at 9:45 on weekdays",
    "who is my dentist?": "My dentist is Dr. Okafor on Elm Street",
    "what port is redis on?": "Redis listens on 6380 here",
    "open grafana": "Grafana lives at dashboards.internal, behind the VPN",
    "any allergies?": "I have an allergy to peanuts",
    "我的猫叫什么？": "我的猫叫团子，今年三岁",
    "房租多少？": "房租每月 4500 元，五号之前交",
    "周报发给谁？": "周报每周五下午发给王经理",
    "护照什么时候过期": "护照 2031 年 4 月过期",
    "重启 jenkins": "Jenkins 跑在 build-02 上，用 docker compose 管理",
    "工号是多少来着": "我的工号是 88213",
}
# These hold the very words of the small talk.
OTHERS = [
    "It is OK to force-push to a personal branch",
    "迁移失败以后不要继续，先通知值班的人",
    "Say thanks to contributors in the changelog",
    "好的提交信息要说明原因",
    "Releases go on the calendar, and we continue only after a yes from QA",
    "Restart the laptop after a kernel update",
]
TWENTY = [*ANSWERS.values(), *OTHERS]
SMALL_TALK = [
    *(
        "ok",
        "OK.",
        "继续",
        "thanks",
        "好的",
        "go on",
        "yes",
        "continue",
        "好的，继续吧",
        "ok thanks!",
        "谢谢",
    ),
    *(
        "sounds good, go ahead",
        "try again",
        "嗯",
        "好",
        "对",
        "行",
        "可以",
        "1",
        "y",
        "?",
        "👍",
        "do it",
        "fix it",
    ),
]
UNRELATED = [
    "how do I reverse a linked list?",
    "what is the boiling point of ethanol?",
    "restart postgres",
    "what is the capital of Mongolia?",
    "明天会下雨吗？",
    "快速排序怎么写",
    "红烧肉怎么做？",
]
