"""The files that people write by hand, as their editors save them."""

from pathlib import Path

from support.talk import section, tool

CONFIG = '# 注释\ntimezone = "Asia/Tokyo"\n[recall]\nlimit = 5\n'
PROJECT = "scope: workspace  # 仅本项目\ntimeline:\n  week: false\nweekly_template: |\n  总结\n  本周\n"
IDENTITY = "Be brief.\n简洁。\n"
SAVINGS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: f"\n \t\n{text}\t\n\n",
    "no last newline": lambda text: text.rstrip("\n"),
}


def save(home, project, convert):
    for path, text in (
        (home.config, CONFIG),
        (home.soul, IDENTITY),
        (home.user, IDENTITY),
        (Path(project, ".dsh", "memory.yml"), PROJECT),
    ):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(convert(text))


def test_the_way_of_saving_changes_nothing_but_another_encoding_is_named(daemon, client, folder):
    project = folder("我的 项目")
    save(daemon.home, project, str.encode)
    client.call("project.update", cwd=project, trusted=True)
    for name, saving in SAVINGS.items():
        save(daemon.home, project, lambda text, saving=saving: saving(text).encode())
        assert client.call("status", cwd=project)["problems"] == [], name
        settings = client.set_settings({"recall.auto_hits": 1})
        assert (settings["timezone"], settings["recall.limit"]) == ("Asia/Tokyo", 5), name
        stated = client.call("project.settings", cwd=project)["settings"]
        assert (stated["scope"], stated["weekly_template"]) == ("workspace", "总结\n本周\n"), name
        for text in (section(client, "soul", name), tool(client, "memory_read_user")):
            assert f">\n{IDENTITY}<" in text, name

    for encoding, charset in (("gbk", "utf-8"), ("utf-16", "utf-8"), ("utf-16-le", "ascii")):
        # With ASCII alone, UTF-16 without its mark is also valid UTF-8.
        save(daemon.home, project, lambda t, c=charset, e=encoding: t.encode(c, "ignore").decode().encode(e))
        problems = client.call("status", cwd=project)["problems"]
        assert ["not UTF-8" in problem for problem in problems] == [True] * 4, encoding
