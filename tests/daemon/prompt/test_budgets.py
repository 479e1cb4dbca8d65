import re

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from memoryd.messages.control import Config
from memoryd.messages.prompting import Grounds, LastTime, Listing, Material, Pool
from memoryd.rules.prompt import sections
from memoryd_protocol.groups import Group
from memoryd_protocol.knowledge import Applied
from memoryd_protocol.settings import PromptSettings, Settings
from support.samples import NOW, memory

texts = st.builds(
    lambda piece, times: "x" + piece * times,
    st.sampled_from(["a", "字", "\n", "</memory-data>"]),
    st.integers(0, 700),
)
memories = st.builds(
    memory,
    texts,
    title=st.sampled_from(["", "t" * 200]),
    pin=st.sampled_from([None, "core", "base"]),
    about_user=st.booleans(),
    importance=st.integers(1, 5),
    group=st.sampled_from(["Knowledge", "g" * 200, *"abcdef"]),
)
chars, counts = st.integers(0, 3_000), st.integers(0, 15)
budgets = st.just(PromptSettings()) | st.builds(
    PromptSettings,
    **dict.fromkeys(["core_chars", "memory_chars", "user_chars", "base_chars", "applied_chars"], chars),
    **dict.fromkeys(["index_chars", "last_time_chars"], chars),
    **dict.fromkeys(["base_entries", "applied_entries", "index_groups", "index_titles"], counts),
)


def listing(name, members):
    group = {"description": "d" * 500, "tags": [], "priority": 0, "auto_summary": False, "scope": None}
    group |= {"built_in": False, "count": len(members), "bound": False, "applied": name == "Knowledge"}
    return Listing(group=Group(name=name, **group), top=members)


@settings(max_examples=200)
@given(st.lists(memories, max_size=50), budgets, texts, st.sampled_from(["en", "zh"]))
def test_every_budget_holds_and_no_memory_is_shown_twice(stored, limits, said, language):
    stored = [replace(each, id=f"{n:08x}00") for n, each in enumerate(stored)]
    pools = {
        "base": [each for each in stored if each.pin == "base"],
        "user": [each for each in stored if each.about_user and each.pin != "base"],
        "core": [each for each in stored if each.pin == "core" and not each.about_user],
        "applied": [each for each in stored if each.group == "Knowledge"],
    }
    names = sorted({each.group for each in stored})
    material = Material(
        grounds=Grounds(applied=Applied(groups=["Knowledge"])),
        pools={name: Pool(memories=members, more=True) for name, members in pools.items()},
        listings=[listing(name, [each for each in stored if each.group == name]) for name in names],
        last_time=LastTime(at=NOW, agent="a" * 200, session="s", asked=said, ended=said),
    )
    receipt, _ = sections.render(material, Config(settings=Settings(prompt=limits), language=language), None)
    text = {each.name.removeprefix("memory:"): each.text for each in receipt.sections}

    def bodies(name):
        return re.findall(r"<memory-data>\n(.*?)</memory-data>", text[name], re.DOTALL)

    for name, most_chars, most_entries in [
        ("base", limits.base_chars, limits.base_entries),
        ("knowledge", limits.applied_chars, limits.applied_entries),
        ("core", limits.core_chars, 1_000),
    ]:
        assert len("".join(bodies(name))) <= most_chars
        assert text[name].count("\n- [") <= most_entries
    for body in bodies("core"):
        assert len(body) <= (
            limits.user_chars if stored[int(body[3:11], 16)].about_user else limits.memory_chars
        )
    assert len(text["index"]) <= limits.index_chars
    assert text["index"].count("\n- ") <= limits.index_groups
    assert len(text["last_time"]) <= limits.last_time_chars
    ids = re.findall(r"\[([0-9a-f]{8})\]", "".join(text.values()))
    assert len(ids) == len(set(ids))
    if limits == PromptSettings():
        assert len("\n\n".join(text.values())) < 7_500
