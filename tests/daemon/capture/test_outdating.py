import pytest

from memoryd.rules.capture.outdating import Statement, ground


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("CI runs on Jenkins", "we moved off Jenkins last week", "left_behind"),
        ("thumbnails are made with ImageMagick", "use sharp instead of ImageMagick", "left_behind"),
        ("we host on heroku", "heroku is gone, everything is on a vps", "left_behind"),
        ("search is backed by Sphinx", "we don't use Sphinx any more", "left_behind"),
        ("Mira reviews all billing changes", "Mira left, ask the platform team", "left_behind"),
        ("our wiki is outline", "we ditched outline last week", "left_behind"),
        ("the team plan is 20 a month", "team is 25 now update the page", "new_value"),
        ("we send 400 rows per batch", "take the batch down to 150 rows", "new_value"),
        ("staging is on web-stg-02", "staging's web-uat-07 now", "new_value"),
        ("打印机用的是 Epson", "Epson 全撤了", "left_behind"),
        ("短信走的是 Twilio", "不再用 Twilio 了", "left_behind"),
        ("图片存在七牛", "图片从七牛迁到自建的存储了", "left_behind"),
        ("the broker is on 5673", "the broker moved to 5680", "new_value"),
        ("the staging cache listens on port 6380", "the staging cache listens on port 6390", "new_value"),
        ("uploads are capped at 10 MB", "the upload cap is 25 MB now", "new_value"),
        ("sessions expire after 30 minutes", "bump the session expiry to 2 hours", "new_value"),
        ("we're on Node 18", "we upgraded to Node 22", "new_value"),
        ("releases go out on Tuesdays", "releases moved to Thursdays", "new_value"),
        ("the docs are at docs.old.example", "the docs now live at handbook.new.example", "new_value"),
        ("Oren owns the billing service", "Talia took over the billing service", "new_value"),
        ("the default branch is master", "the default branch is now trunk", "new_value"),
        ("secrets live in Vault", "secrets are in Doppler now", "new_value"),
        ("订单超时是 15 分钟", "订单超时改成 30 分钟了", "new_value"),
        ("测试库在 10.0.0.5", "测试库迁到 10.0.3.7 了", "new_value"),
        ("对账的事找老周", "对账以后找小林", "new_value"),
        ("满 99 元包邮", "包邮门槛调到 129 元", "new_value"),
        ("always use pnpm", "from now on use bun", "rival"),
        ("indent with tabs", "we use spaces now", "rival"),
        ("our CI is GitHub Actions", "CI is on Buildkite these days", "new_value"),
        ("以后都用 yarn", "包管理统一用 pnpm", "rival"),
        ("never mock the database", "mocking the database is fine now", "lifted"),
    ],
)
def test_a_later_statement_outdates(old, new, why):
    assert (
        ground(Statement(new, True, "decision"), Statement(old, True, "rule" if why == "lifted" else "fact"))
        == why
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("leave the schema alone until the audit", "audit's done, you can touch the schema again"),
        ("no deploys this week", "deploys are back on"),
        ("审计结束之前别动表结构", "审计过了，表结构可以改了"),
    ],
)
def test_a_hold_is_lifted(old, new):
    assert ground(Statement(new, True), Statement(old, True, "for_now")) == "lifted"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("staging listens on port 6380", "production now listens on port 6390"),
        ("the api timeout is 30 seconds", "the build timeout is now 10 minutes"),
        ("the broker is on 5673", "the broker dashboard is on 15673"),
        ("never use npm", "use pnpm instead of npm"),
        ("the frontend uses pnpm", "the backend uses yarn"),
        ("we use Postgres", "we also use MySQL for the blog"),
        ("flags must be off by default", "flags moved to Flagsmith"),
        ("the cache holds rendered pages", "I got the tokens out of the cache"),
        ("we're on Node 22", "we upgraded to Node 22"),
        ("预发的超时是 5 秒", "线上的超时改成 10 秒"),
        ("图片最大 5 MB", "视频上限改成 200 MB"),
    ],
)
def test_both_hold(old, new):
    assert ground(Statement(new, True), Statement(old, True)) is None


def test_an_agents_remark_never_outdates_the_user():
    new, old = "We switched to bun instead of pnpm", "Always use pnpm"
    assert ground(Statement(new, False, "decision"), Statement(old, True, "remember")) is None
    assert ground(Statement(new, False, "decision"), Statement(old, False, "decision")) == "left_behind"
