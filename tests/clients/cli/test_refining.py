import re

from support.refining import only, shown


def test_refine_leaves_a_review_that_a_person_accepts(client, memoryd, write, refiner):
    client.set_settings(only("merge"))
    old, new = write("CI runs on Jenkins")[:8], write("CI moved to Buildkite")[:8]
    refiner.replies["merge"] = [{"verdict": "correct", "keep": new, "retire": [old], "reason": "newer"}]
    assert "is done: drafted 1." in memoryd("refine")
    id = re.search(
        rf"(\w{{8}}) .* review .*Keep {new} and retire {old} \(correct: newer\)", memoryd("drafts")
    )[1]
    memoryd("drafts", "promote", id)
    assert "Jenkins" not in memoryd("list")


def test_curate_previews_and_then_applies(client, memoryd, write, refiner):
    assert "nothing to review" in memoryd.run("curate").stderr
    id = write("Tests run before a release")
    refiner.replies["curate"] = lambda prompt: [
        {"id": id, "verdict": "reusable", "group": "发布"} for id in shown(prompt)
    ]
    preview = memoryd.run("curate")
    assert re.search(rf"{id[:8]} +reusable +发布 +Tests run", preview.stdout)
    assert "curated 1" in memoryd("curate", "--apply", re.search(r"--apply (\w+)", preview.stderr)[1])
    assert client.get(id).group == "发布"
    client.set_settings({"model.base_url": ""})
    assert "no model" in memoryd.fails("curate")
