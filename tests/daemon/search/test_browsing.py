"""What a page that shows the whole store asks for."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from generators import showcase
from support.talk import found, record, refusal, sections, tool


def test_a_named_project_stands_in_for_a_directory(client, folder):
    call, api = client.call, folder("api")
    client.write("Deploys go out on Thursday", cwd=api, tags=["release"])
    client.write("The site is static", cwd=folder("site"), tags=["site"], group="Site")
    [project] = [each["id"] for each in call("project.list")["projects"] if each["name"] == "api"]
    assert client.write("Use tabs", project="api", pin="core").scope == "project"
    call(
        "memory.write_many",
        project=project,
        memories=[{"text": "Inherited"}, {"text": "Own", "cwd": folder("site")}],
    )
    tool(client, "memory_write", {"project": api}, text="By a tool")
    record_in = {"session": "s", "seq": 1, "messages": [{"role": "user", "text": "Hello"}]}
    call("turn.record", project="api", turns=[record_in])
    assert set(found(client, cwd=api)) == {
        "Deploys go out on Thursday",
        "Use tabs",
        "Inherited",
        "By a tool",
        "Hello",
    }
    assert "Use tabs" in sections(client, None, project="api")
    for method in ("group.list", "tag.list", "stats.get", "session.list", "project.settings"):
        assert call(method, project="api", cwd=folder("site")) == call(method, cwd=api)
    assert refusal(client, "memory.write", text="x", project="nosuch") == ("not_found", "project")
    assert refusal(client, "project.erase", cwd=api) == ("invalid_params", "project")
    assert not [each for each in call("tools.list")["tools"] if "project" in each["parameters"]["properties"]]


def test_naming_or_moving_crosses_no_isolation_and_enters_nothing_that_is_off(client, folder):
    call, secret, quiet = client.call, folder("secret"), folder("quiet")
    private = client.write("The merger is in May", cwd=secret).id
    public = client.write("The site is static", cwd=folder("site")).id
    client.write("Prefers tabs")
    record(client, "inside", 1, "About the merger", cwd=secret)
    call("project.update", cwd=secret, isolated=True)
    call("project.update", cwd=quiet, off=True)
    assert found(client, project="secret", scope="all", sources=["memories"]) == ["The merger is in May"]
    assert call("session.list", scope="all")["sessions"] == []
    for project, cwd in (("secret", folder("site")), ("site", secret)):
        assert refusal(client, "recall", project=project, cwd=cwd, agent="dsh") == ("refused", "project")
    assert refusal(client, "memory.write", text="x", project="secret", scope="global")[0] == "refused"
    assert refusal(client, "memory.write", text="x", project="site", cwd=secret) == ("refused", "project")
    assert refusal(client, "memory.write", text="x", project="site", session="inside")[0] == "refused"
    assert refusal(client, "memory.write", text="x", project="quiet")[0] == "project_off"
    assert refusal(client, "memory.write", text="x", project="site", cwd=quiet)[0] == "project_off"
    assert refusal(client, "memory.update", id=private, to_project="site") == ("refused", "to_project")
    assert refusal(client, "memory.update", id=private, scope="global") == ("refused", "scope")
    assert refusal(client, "memory.update", id=public, to_project="quiet")[0] == "project_off"


def test_a_memory_moves_between_projects_and_sessions_and_is_confirmed(client, folder):
    api, site = folder("api"), folder("site")
    id = client.write("Deploys go out on Thursday", cwd=api, agent="dsh").id
    record(client, "s", 1, "Hello", cwd=site)

    def seen(**params):
        return bool(found(client, "deploys", **params))

    client.update(id=id, scope="global")
    client.update(id=id, scope="project")
    assert (seen(cwd=api), seen(cwd=site)) == (True, False)
    client.call("memory.update_many", ids=[id], to_project="site")
    assert (seen(cwd=api), seen(cwd=site)) == (False, True)
    client.update(id=id, to_session="s")
    assert (seen(cwd=site), seen(session="s"), seen(project="site", own_scope="session")) == (
        False,
        True,
        True,
    )
    assert refusal(client, "memory.update", id=id, to_session="nosuch") == ("not_found", "to_session")
    assert refusal(client, "memory.update", id=id, to_session="s", to_project="api")[0] == "invalid_params"
    assert refusal(client, "memory.update", id=id, confirmed=True, agent="dsh") == ("refused", "confirmed")
    assert client.update(id=id, confirmed=True).confirmed


def test_filters_hold_in_listings_and_searches_and_pages_join_up(client, scratch, endpoint):
    showcase.fill(client, scratch / "work", endpoint)

    def hits(**params):
        return client.call("recall", **{"scope": "all", "limit": 1000, "touch": False} | params)["hits"]

    everything = hits(include_archived=True, include_hidden=True)
    kept = [hit for hit in everything if hit["source"] != "messages"]
    live = [hit for hit in kept if hit["state"] == "active" and not hit["hidden"]]
    spoken = [hit for hit in hits() if hit["origin"]["session"] == "shop-webhooks"]
    for params, expected in [
        ({"pin": "base"}, [hit for hit in live if hit["pin"] == "base"]),
        ({"confirmed": False}, [hit for hit in live if not hit["confirmed"]]),
        ({"untagged": True}, [hit for hit in live if not hit["tags"]]),
        (
            {"tags": ["POSTGRES", "incident"]},
            [hit for hit in live if {"postgres", "incident"} <= {*hit["tags"]}],
        ),
        ({"tags": ["origin:agent"]}, [hit for hit in live if hit["origin"]["by"] == "agent"]),
        ({"own_scope": "global"}, [hit for hit in live if hit["scope"] == "global"]),
        ({"hidden": True}, [hit for hit in kept if hit["hidden"]]),
        ({"state": "archived"}, [hit for hit in kept if hit["state"] == "archived"]),
        ({"from_session": "shop-webhooks", "scope": None}, spoken),
        ({"from_session": "shop-webhooks", "turn": 2}, [hit for hit in spoken if hit["origin"]["turn"] == 2]),
    ]:
        ids = [hit["id"] for hit in expected]
        assert [hit["id"] for hit in hits(**params)] == ids, params
        searched = {hit["id"] for hit in hits(query=expected[0]["text"], **params)}
        assert ids[0] in searched <= set(ids), params
    pages = [hit["id"] for offset in range(0, 120, 40) for hit in hits(limit=40, offset=offset)]
    assert pages == [hit["id"] for hit in hits()]
    assert [hit["title"] for hit in hits(excerpts=True) if hit["cut"]] == ["Retrying webhooks"]


def test_tag_counts_follow_every_change_and_keep_nothing_erased(daemon, client, folder):
    api = folder("api")
    one, two = (client.write(text, cwd=api, tags=["zebrafish", text]).id for text in ("one", "two"))

    def counts(**params):
        return {each["tag"]: each["count"] for each in client.call("tag.list", **params)["tags"]}

    assert counts(cwd=api) == {"zebrafish": 2, "one": 1, "two": 1, "origin:person": 2}
    client.update(id=one, scope="global", remove_tags=["one"])
    assert counts() == {"zebrafish": 1, "origin:person": 1}
    client.forget(id=one)
    client.delete(id=two)
    assert counts(scope="all") == {}
    client.restore(id=two)
    assert counts(scope="all") == {"zebrafish": 1, "two": 1, "origin:person": 1}
    for id in (one, two):
        client.call("memory.erase", id=id)
    assert not daemon.files_holding("zebrafish")


def test_stats_count_by_local_month_even_when_the_clock_goes_back_over_its_end(client):
    client.set_settings({"timezone": "America/St_Johns"})
    for at in ("2009-10-01T02:00Z", "2009-11-01T03:00Z", "2009-11-01T04:00Z"):
        client.write(f"At {at}", at=at)
    assert client.call("stats.get")["period"] == {"2009-09": 1, "2009-10": 1, "2009-11": 1}


def test_sessions_are_titled_by_their_summary_or_first_message(client, folder):
    record(client, "first", 1, "Why is the build slow?", cwd=folder("api"), agent="dsh")
    record(client, "second", 1, "Add a\nsitemap", cwd=folder("site"))

    def titles(**params):
        return [each["title"] for each in client.call("session.list", **params)["sessions"]]

    assert titles(scope="all") == ["Add a sitemap", "Why is the build slow?"]
    assert titles(scope="all", offset=1) == titles(project="api") == ["Why is the build slow?"]
    summary = client.call("summary.session", session="first", title="Slow build", text="The cache was off.")
    assert titles(project="api") == ["Slow build"]
    client.update(id=summary["episodes"][0]["id"], hidden=True)
    assert titles(project="api") == ["Why is the build slow?"]


def test_conflicts_are_listed_until_dismissed_or_settled(client, folder):
    call, api = client.call, folder("api")
    old, new = (client.write(f"Staging Redis listens on port {port}", cwd=api).id for port in (6379, 6380))
    client.write("Staging Redis listens on port 7000", cwd=folder("site"))
    ours, theirs = (client.write(f"Format Python code with {name}").id for name in ("Black", "Ruff"))

    def pairs(**params):
        return [
            [each["id"] for each in pair["memories"]] for pair in call("conflict.list", **params)["conflicts"]
        ]

    assert pairs(scope="all") == pairs(project="api") == [[theirs, ours], [new, old]]
    assert pairs(project="site") == pairs(scope="all", limit=1) == [[theirs, ours]]
    call("conflict.dismiss", ids=[ours, theirs[:8]])
    assert refusal(client, "conflict.settle", keep=new, drop=new) == ("invalid_params", "drop")
    dropped = call("conflict.settle", keep=new, drop=old)
    assert (dropped["archive_reason"], dropped["superseded_by"]) == ("superseded", new)
    assert refusal(client, "conflict.settle", keep=old, drop=new) == ("conflict", "keep")
    assert pairs(scope="all") == []
    call("memory.erase", id=ours)


def test_a_dismissed_pair_is_not_sent_to_be_merged(client, refiner):
    ids = [client.write(f"Staging Redis listens on port {port}").id for port in (6379, 6380)]
    client.call("conflict.dismiss", ids=ids)
    assert client.call("refine.run")["state"] == "done"
    assert refiner.prompts["cues"]
    assert not refiner.prompts["merge"]


def test_the_heat_curve_crosses_its_thresholds_when_the_forecast_says(client):
    at = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    id = client.write("The sandbox is slow today", kind="note", pin="core", at=at, by="agent").id
    curve = client.call("memory.heat", id=id, days=200)
    assert curve["points"][0]["heat"] == pytest.approx(1)
    unpin, archive = client.call("forget.forecast", id=id, days=200)["steps"]
    for point in curve["points"]:
        assert (point["heat"] < curve["unpin_below"]) == (point["at"] > unpin["at"])
        assert (point["heat"] < curve["archive_below"]) == (point["at"] > archive["at"])
    lasting = client.call("memory.heat", id=client.write("The office is in Berlin", kind="fact").id)
    assert {point["heat"] for point in lasting["points"]} == {1}
    assert lasting["unpin_below"] is lasting["archive_below"] is None


def test_the_renderer_is_loaded_at_its_first_use(daemon, client):
    if not (maps := Path(f"/proc/{daemon.process.pid}/maps")).exists():
        pytest.skip("it takes /proc to see what a process has loaded")
    assert "nh3" not in maps.read_text()
    assert client.call("memory.render", text="*a* <b>")["html"] == "<p><em>a</em> &lt;b&gt;</p>\n"
    assert "nh3" in maps.read_text()
