"""No JSON, sent to any method or tool, is an internal error or restarts an actor."""

import os
import random
import subprocess
import typing
from collections import Counter, defaultdict
from functools import cache

import msgspec
import pytest

from memoryd.rules.settings import keys
from memoryd_protocol.events import EVENT_TYPES
from memoryd_protocol.memories import Memory
from memoryd_protocol.methods import METHODS
from memoryd_protocol.runs import Undoable
from memoryd_protocol.settings import Settings
from memoryd_protocol.transfer import DraftRecord, MemoryRecord, Record
from support.arbitrary import TIMES, Arbitrary
from support.consistency import PATIENCE, check_file, check_index, opened
from support.daemon import eventually
from support.refining import Refiner, shown
from support.soak import LONG, sized
from support.talk import exchange, record, refusal
from support.time_server import TimeServer
from support.wire import Wire

ROUNDS = sized(3, 30)
MOST_ATTEMPTS = 300
SEED = int(os.environ.get("SOAK_SEED", 0))
SETTINGS = {each.key: each for each in keys.describe(Settings())}
DEFAULTS = {key: each.default for key, each in SETTINGS.items()}
LEARNT = {"id", "run", "project", "group", "cursor", "bucket", "key", "path", "job"}
SESSIONS = ("s1", "会话\0")
TOOL_SETS = ("memoryd", "agent-memory", "dsh-memory", "vault")
# Slow, or they leave the other methods nothing to work on.
SWEEPING = {"store.reset", "backup.restore", "backup.create", "project.erase", "session.erase", "trace.erase"}
FREE_TEXT = {"text", "query", "content", "title", "description", "soul", "user"}
READS = (
    "recall",
    "prompt.explain",
    "timeline.browse",
    "stats.get",
    "forget.forecast",
    "conflict.list",
    "export.read",
)
BY_ID = [f"memory.{verb}" for verb in ("history", "heat", "forget", "restore", "delete", "erase")]
schema_of = cache(msgspec.json.schema)


def confined(value, root, name=""):
    """No string but free text can name a place outside `root`, which is also the daemon's working directory."""
    if isinstance(value, dict):
        return {key: confined(item, root, key) for key, item in value.items()}
    if isinstance(value, list):
        return [confined(item, root, name) for item in value]
    if not isinstance(value, str) or name in FREE_TEXT:
        return value
    value = value.replace("..", "_").replace(":/", "_").replace("~", "_")
    leaves = value.lstrip().startswith("/") and not value.startswith(f"{root}/")
    return f"{root}/{value}" if leaves else value


def pinned(values, pins):
    """A table or a null could also reach a pinned setting, so only other leaves and unknown keys are kept."""
    tables = {key.partition(".")[0] for key in DEFAULTS if "." in key}
    return {
        key: value for key, value in values.items() if key in DEFAULTS or key.partition(".")[0] not in tables
    } | pins


class Prober:
    def __init__(self, daemon, root, pins, environment):
        self.daemon, self.root, self.pins = daemon.start(**environment), root, pins
        self.environment = environment
        self.values = Arbitrary(SEED)
        self.outcomes, self.accepted, self.faults = Counter(), set(), []
        self.refusals = defaultdict(Counter)
        self.wire = Wire(daemon.home.rpc_socket)
        places = [f"{root}/work/{name}" for name in ("app", "app/sub", "项目 b", "x" * 300)]
        os.makedirs(places[1])
        subprocess.run(["git", "init", "--quiet", f"{root}/work/repository"], check=True)
        self.values.known["cwd"] += places
        self.values.known["session"] += SESSIONS
        self.values.known["path"] += [f"{root}/work", f"{root}/copy.db", places[3], f"{root}/no/such"]

    def send(self, method, params, label=None):
        params = confined(params, self.root)
        if isinstance(params, dict):
            if method == "settings.set" and isinstance(params.get("values"), dict):
                params["values"] = pinned(params["values"], self.pins)
            if method == "sync.add":
                # Any other string might be the address of a host.
                params["target"] = f"{self.root}/drive"
                params.pop("key", None)
                self.wire.call("sync.remove", {})
                params["plain"] = True
            if method in METHODS and "wait" in METHODS[method].params.__struct_fields__:
                params["wait"] = self.values.random.choice([0, 0, 5e-324, 0.02])
        reply = self.wire.call(method, params)
        result = reply.get("result")
        outcome = reply["error"]["data"]["type"] if "error" in reply else "ok"
        if method == "tools.call" and result and result["is_error"]:
            outcome = result["text"].partition("(")[2].partition(")")[0]
        self.outcomes[outcome] += 1
        # A backup's path may well be one that cannot be written.
        if outcome == "internal" or (outcome == "storage" and method != "backup.create"):
            self.faults.append(f"{label or method} {ascii(params)[:1500]}: {ascii(reply)[:300]}")
        if outcome == "internal":
            assert len(self.faults) < 6
            # So that one run finds several faults.
            self.wire.socket.close()
            self.daemon.stop()
            self.daemon.start(**self.environment)
            self.wire = Wire(self.daemon.home.rpc_socket)
        if outcome == "ok":
            self.accepted.add(label or method)
            self._learn(result)
        else:
            self.refusals[label or method][
                (result["text"] if result else reply["error"]["message"])[:60]
            ] += 1
        return result

    def call_tool(self, tool_set, tool, arguments):
        caller = {name: self.values.random.choice(self.values.known[name]) for name in ("cwd", "session")}
        params = caller | {"name": tool["name"], "arguments": arguments}
        self.send("tools.call", params, f"{tool_set}/{tool['name']}")

    def insist(self, label, attempt):
        """Until one request gets past validation, or nothing else of this method or tool would be tested."""
        for number in range(MOST_ATTEMPTS):
            if label in self.accepted:
                return
            if number % 10 == 0:
                self.stock(self.values.random.randrange(10**6))
            attempt()

    def stock(self, number):
        """Real things for the next round to name."""
        # A new conversation, since an old one keeps the strictest rule that it has been under.
        here = {"cwd": f"{self.root}/work/app", "session": f"s{self.outcomes.total()}"}
        self.values.known["session"] = [*SESSIONS, here["session"], here["session"]]
        self.send("settings.set", {"values": DEFAULTS})
        self.send("project.update", here | {"off": False, "isolated": False})
        said = exchange(f"Remember that queue {number} is drained on Fridays.")
        self.send("turn.record", {"turns": [here | {"seq": number, "messages": said}]})
        self.send("project.list", {})
        self.send("run.list", {"limit": 4})
        self.send("import.begin", {})
        self.send("group.create", here | {"group": f"g{number % 3}"})
        for kind in ("fact", "lesson", "episode"):
            self.send("memory.write", here | {"text": f"Staging port {number} {kind}", "kind": kind})

    def check_store(self):
        client = self.daemon.client
        self.stock(ROUNDS)
        client.set_settings({"summary.mode": "off", "refine.auto": False, "forget.enabled": False})
        with opened(self.daemon.home) as db:
            running = "SELECT count(*) FROM runs WHERE state = 'running' AND kind != 'import'"
            eventually(
                lambda: not (db.execute(running).get or client.call("index.status")["waiting"]), PATIENCE
            )
            check_file(db)
        check_index(self.daemon)

    def params_for(self, method):
        values, choice = self.values, self.values.random.choice
        params = values.shaped(schema_of(METHODS[method].params))
        if not isinstance(params, dict) or values.chance(0.1):
            return params
        if method.endswith(".erase"):
            # Only a person may erase, and only what exists.
            params = {name: value for name, value in params.items() if name not in ("agent", "by")}
            self.stock(values.random.randrange(10**6))
            if method == "session.erase":
                params["id"] = choice(values.known["session"])
            if method == "project.erase":
                params["project"] = f"{self.root}/work/app"
        if method in ("draft.promote", "draft.discard"):
            listed = self.send("draft.list", {"scope": "all", "limit": 6})
            if listed and listed["drafts"] and values.chance(0.5):
                # Few of the ids that it has learnt of are those of drafts.
                params["id"] = choice(listed["drafts"])["id"]
        if method == "group.delete" and values.chance(0.5):
            # Most of the groups that it has learnt of are built in, or another project's.
            here = {"cwd": f"{self.root}/work/app", "group": f"Spare {values.random.randrange(10**6)}"}
            self.send("group.create", here)
            params |= here
        if method == "memory.share" and values.chance(0.5):
            here = {"cwd": f"{self.root}/work/repository"}
            written = self.send("memory.write", here | {"text": f"Queue {self.outcomes.total()} is durable"})
            params = here | {"ids": [written["id"]] if written else []}
        if method == "run.apply":
            inner = choice(typing.get_args(Undoable))
            params = {
                "changes": [{"method": inner, "params": values.shaped(schema_of(METHODS[inner].params))}]
            }
        if method == "sync.run":
            self.send("sync.add", {})
        if method == "curate.apply":
            review = self.wire.call("curate.review", {"cwd": f"{self.root}/work/app"})
            params["run"] = review.get("result", {}).get("run", "")
        if method == "event.record":
            params["topic"] = choice(list(EVENT_TYPES))
            params["event"] = values.shaped(schema_of(EVENT_TYPES[params["topic"]]))
        if method == "import.add":
            params["records"] = [self._record(choice(typing.get_args(Record))) for _ in range(12)]
            params["run"] = (self.send("import.begin", {}) or {}).get("run")
        if method == "settings.set":
            params["values"] = self._setting(choice(list(DEFAULTS)))
        return params

    def import_some(self, kind):
        """Returns the ids of those that got in. One at a time, since a bad string refuses a whole request."""
        run, ids = self.send("import.begin", {})["run"], []
        for _ in range(20):
            record = self._record(kind)
            if kind is MemoryRecord and isinstance(record, dict) and self.values.chance(0.5):
                record["history"] = [{"at": TIMES[1], "before": self._earlier_fields()}]
                record["version"] = 2
            result = self.send("import.add", {"run": run, "records": [record]})
            if result and not result["reasons"]:
                ids.append(record.get("id"))
        return ids

    def _earlier_fields(self):
        schema = schema_of(MemoryRecord)
        fields = schema["$defs"]["MemoryRecord"]["properties"]
        names = self.values.random.sample(sorted(fields.keys() & Memory.__struct_fields__), 3)
        return {name: self.values.shaped(fields[name], name, schema["$defs"]) for name in names} | {
            "version": 1
        }

    def _record(self, kind):
        record = self.values.shaped(schema_of(kind))
        return record | {"type": kind.__struct_config__.tag} if isinstance(record, dict) else record

    def _setting(self, key):
        return {key: self.values.shaped(SETTINGS[key].schema, key)}

    def _learn(self, result, within=""):
        if isinstance(result, list):
            for item in result[:6]:
                self._learn(item, within)
        for name, value in result.items() if isinstance(result, dict) else ():
            if name == "id" and within in ("projects", "runs"):
                name = within[:-1]
            if name in LEARNT and isinstance(value, str) and value not in self.values.known[name]:
                self.values.known[name].append(value)
            self._learn(value, name)


@pytest.fixture
def prober(stopped_daemon, scratch, endpoint, monkeypatch):
    monkeypatch.chdir(scratch)
    refiner, coin = Refiner(), random.Random(SEED)
    refiner.replies["curate"] = lambda prompt: [
        {"id": id, "verdict": coin.choice(["reusable", "one_off", "unsure"]), "reason": "why"}
        for id in shown(prompt)
    ]
    endpoint.default = lambda request: refiner(request) if coin.random() < 0.7 else "{}"
    with TimeServer() as clock:
        pins = {
            "model.base_url": endpoint.url,
            "model.name": "scripted",
            "model.key_env": "MEMORYD_API_KEY",
            "model.key_file": "",
            "time.urls": [clock.url],
        }
        # Should a pin ever slip, the request still ends at this test's own server.
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), clock.url) | {
            "no_proxy": "127.0.0.1"
        }
        proxies |= {name.upper(): url for name, url in proxies.items()}
        yield (prober := Prober(stopped_daemon, scratch, pins, proxies))
        prober.wire.socket.close()
        stopped_daemon.close()
        crashes = [(line["error"], line["frames"][-3:]) for line in stopped_daemon.log() if "frames" in line]
        assert not prober.faults + crashes, "\n".join(map(str, prober.faults + crashes))
        assert set(clock.requests) <= {"/"}


def test_the_probe_cannot_aim_the_daemon_elsewhere():
    stray = {"path": "/srv/x", "turns": [{"cwd": "/scratch/../x"}], "project": "~/x", "to": "/scratch2"}
    assert confined(stray, "/scratch") == {
        "path": "/scratch//srv/x",
        "turns": [{"cwd": "/scratch/_/x"}],
        "project": "_/x",
        "to": "/scratch//scratch2",
    }
    values = {"time": None, "model": {"base_url": "x"}, "time.urls": None, "time.urls.0": "x", "enabled": 1}
    assert pinned(values, {"time.urls": ["ours"]}) == {"time.urls": ["ours"], "enabled": 1}


@pytest.mark.timeout(sized(180, 1_800))
@pytest.mark.slow
def test_no_json_is_an_internal_error(prober):
    values, tools = prober.values, {}
    for number in range(ROUNDS):
        prober.stock(number)
        for _ in range(6):
            prober.send("settings.set", prober.params_for("settings.set"))
        prober.send("settings.set", {"values": {"enabled": True}})
        for method in sorted(values.random.sample(list(METHODS), len(METHODS)), key=SWEEPING.__contains__):
            prober.send(method, values.anything())
            for _ in range(3 if method not in SWEEPING else number % 3 == 2):
                prober.send(method, prober.params_for(method))
            if method not in SWEEPING and values.chance(0.05):
                prober.stock(number)
        prober.stock(number)
        for tool_set in TOOL_SETS:
            prober.send("settings.set", {"values": {"tools.set": tool_set}})
            for tool in prober.send("tools.list", {})["tools"]:
                tools[f"{tool_set}/{tool['name']}"] = tool_set, tool
                for arguments in (values.anything(), *(values.shaped(tool["parameters"]) for _ in range(4))):
                    prober.call_tool(tool_set, tool, arguments)
        assert prober.send("settings.get", {}).items() >= prober.pins.items()
    for label, (tool_set, tool) in tools.items():

        def attempt(tool_set=tool_set, tool=tool):
            prober.send("settings.set", {"values": {"tools.set": tool_set}})
            arguments = values.shaped(tool["parameters"])
            if tool["name"] == "memory_assign" and isinstance(arguments, dict):
                # It takes ids or a group, and most of the ids that were learnt of are not a memory's.
                spare = {"text": f"Spare {prober.outcomes.total()}", "cwd": f"{prober.root}/work/app"}
                written = prober.send("memory.write", spare | {"scope": "global"})
                arguments.pop("group", None)
                arguments["ids"] = [written["id"]] if written else []
            prober.call_tool(tool_set, tool, arguments)

        prober.insist(label, attempt)
    for method in sorted(METHODS.keys() - {"tools.call"}, key=lambda name: (name in SWEEPING, name)):
        prober.insist(method, lambda method=method: prober.send(method, prober.params_for(method)))
    never = sorted({*METHODS, *tools} - prober.accepted - {"tools.call"})
    if LONG:
        print(f"\n{prober.outcomes.total():,} requests to {len(METHODS)} methods and {len(tools)} tools")
        print(f"outcomes: {dict(prober.outcomes.most_common())}")
    assert {actor["restarts"] for actor in prober.send("status", {})["actors"].values()} == {0}
    assert not never, "\n".join(f"{each}: {prober.refusals[each].most_common(8)}" for each in never)
    prober.check_store()


@pytest.mark.timeout(sized(180, 1_800))
@pytest.mark.slow
def test_no_import_breaks_the_work_that_follows(prober):
    """Only an import can store fields in combinations that memoryd itself never makes."""
    values, imported = prober.values, Counter()
    values.fullness = [3, 6, 12]
    values.known["signal"] += ["lesson", "review", "remember"]
    values.known["bucket"] += ["2026-03-14", "2026-W11", "2026-03", "2026", "9999-W52", "0000", "none"]
    for number in range(sized(2, 30)):
        prober.stock(number)
        ids = {kind: prober.import_some(kind) for kind in typing.get_args(Record)}
        imported.update({kind.__name__: len(each) for kind, each in ids.items()})
        values.known["id"] += ids[MemoryRecord]
        for job in ("summary.run", "refine.run", "forget.run"):
            prober.wire.call(job, {"wait": 10})
        for method in READS:
            prober.send(method, {"cwd": values.random.choice(values.known["cwd"])})
        for id in ids[DraftRecord]:
            prober.send("draft.promote", {"id": id})
        for id in ids[MemoryRecord]:
            prober.send("memory.update", {"id": id, "text": f"Corrected {id}"})
            prober.send("memory.restore", {"id": id, "version": 1})
            for method in values.random.sample(BY_ID, 4):
                prober.send(method, {"id": id})
        for run in prober.send("run.list", {"limit": 12})["runs"]:
            prober.send(values.random.choice(["run.get", "run.undo"]), {"run": run["run"]})
    if LONG:
        print(f"\n{imported.total():,} records imported: {dict(imported)}")
    assert all(imported[kind.__name__] for kind in (MemoryRecord, DraftRecord))
    prober.check_store()


def test_what_the_long_form_found_stays_mended(client, folder):
    draft = {
        "type": "draft",
        "text": "x",
        "signal": "lesson",
        "at": "2026-03-14T09:30:00Z",
        "everywhere": True,
    }
    records = [
        draft | {"id": "a" * 16},
        draft | {"id": "b" * 16, "at": "0001-01-01T00:00:00+14:00"},
        draft | {"id": "c" * 16, "signal": "review", "proposal": 1},
    ]
    imported = client.call("import.add", records=records, run=client.call("import.begin")["run"])
    assert [draft.id for draft in client.list_drafts().drafts] == ["a" * 16], imported
    assert refusal(client, "draft.promote", id="a" * 16, scope="project") == ("invalid_params", "scope")
    client.set_settings({"summary.idle_minutes": 1e-9, "summary.mode": "rules"})
    record(client, "s", 1, "Please move the invoices job to the queue.", cwd=folder("app"))
    assert client.call("summary.run")["state"] == "done"
