"""One write and one search, beside mem0 and the MCP reference memory server holding the same memories.

`PEERS_MEMORIES` sets how many. The first run needs the network, to install both and fetch mem0's model.
memoryd is timed through its socket and the MCP server through its pipes; mem0, a library, in its process.
mem0 is spared work: its model is the 8-bit one, and it has neither its keyword search nor spaCy.
The MCP server looks for the whole query as a substring, so a question seldom has a hit.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import apsw

from benchmarks import corpus
from benchmarks.measure import header, percentile, resident, row, timed
from benchmarks.stores import daemon_with

MEM0 = (
    "mem0ai==2.2.1",
    "qdrant-client==1.21.0",
    "onnxruntime==1.32.0",
    "tokenizers==0.22.2",
    "huggingface-hub==1.33.0",
)
MODEL = ("Xenova/all-MiniLM-L6-v2", "tokenizer.json", "onnx/model_quantized.onnx")
SERVER, SERVER_VERSION = "@modelcontextprotocol/server-memory", "2026.8.31"
DRIVER = Path(__file__).with_name("peers_mem0.py")
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "peers", "version": "1"}}
# Short turns, so that a change in the machine's load falls on all three. The first round only warms up.
ROUNDS, CALLS = 10, 10


def main():
    size = os.environ.get("PEERS_MEMORIES", "10000")
    if not size.isdecimal() or not int(size):
        sys.exit(f"PEERS_MEMORIES must be a whole number above 0, not {size!r}")
    # Before the scratch home hides the user's settings for pip and npm.
    python = cached("mem0", MEM0, install_mem0) / "bin/python"
    model = cached("model", MODEL, lambda folder: fetch_model(python, folder))
    server = cached("server", [SERVER, SERVER_VERSION], install_server)
    with daemon_with(int(size)) as daemon:
        texts, scratch = stored_texts(daemon), daemon.home.root.parent

        def fill(folder):
            with mem0(python, model, folder) as peer:
                peer.fill(texts)

        filled = cached("mem0-store", [MEM0, MODEL, DRIVER.read_text(), sorted(texts)], fill)
        shutil.copytree(filled, scratch / "mem0")
        graph = scratch / "graph.jsonl"
        graph.write_text(
            "\n".join(json.dumps(entity(*each), ensure_ascii=False) for each in enumerate(texts))
        )
        # Or a first commit would pay for flushing the copies.
        os.sync()
        with mem0(python, model, scratch / "mem0") as library, reference(server, graph) as mcp:
            compare([memoryd(daemon), library, mcp], int(size))


def compare(systems, size):
    asked = (ROUNDS + 1) * CALLS
    work = {"search": corpus.questions(asked), "write": list(islice(corpus.texts(seed=1), asked))}
    samples = defaultdict(list)
    for method, arguments in work.items():
        for start in range(0, asked, CALLS):
            for system in systems:
                results = [getattr(system, method)(each) for each in arguments[start : start + CALLS]]
                samples[system.name, method] += results if start else []
    # Before counting, for which the MCP server has to send its whole graph.
    megabytes = {system.name: resident(system.pid) for system in systems}
    for system in systems:
        assert (held := system.count()) == size + asked, f"{system.name} holds {held}, not {size + asked}"
    medians = {key: percentile([seconds for seconds, _ in each], 50) for key, each in samples.items()}
    header(f"At {size:,}", "Write", "To memoryd", "Search", "To memoryd", "Searches with a hit", "Resident")
    for name in megabytes:
        cells = []
        for method in ("write", "search"):
            median = medians[name, method]
            cells += [f"{median * 1000:.1f} ms", f"{median / medians['memoryd', method]:.1f}×"]
        with_hits = sum(hits > 0 for _, hits in samples[name, "search"])
        row(name, *cells, f"{with_hits} of {ROUNDS * CALLS}", f"{megabytes[name]:.0f} MB")
    print(f"\nLoad at the end: {os.getloadavg()[0]:.1f}")


def cached(name, recipe, build):
    key = hashlib.sha256(json.dumps([sys.version, recipe]).encode()).hexdigest()[:16]
    root = Path(tempfile.gettempdir(), f"memoryd-benchmarks-{os.getuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    folder = root / f"{name}-{key}"
    # Built in place, since a virtual environment cannot be moved.
    if not (folder / "complete").exists():
        print(f"Preparing {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        build(folder)
        (folder / "complete").touch()
    return folder


def run(*command):
    subprocess.run(command, check=True, stdout=sys.stderr)


def install_mem0(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(
        sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", "--no-compile", *MEM0
    )


def fetch_model(python, folder):
    script = (
        "import sys, huggingface_hub\n"
        "folder, model, *files = sys.argv[1:]\n"
        "for file in files: huggingface_hub.hf_hub_download(model, file, local_dir=folder)"
    )
    run(python, "-I", "-c", script, folder, *MODEL)


def install_server(folder):
    quietly = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    run("npm", "install", "--prefix", folder, *quietly, f"{SERVER}@{SERVER_VERSION}")


def stored_texts(daemon):
    with closing(apsw.Connection(str(daemon.home.database), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        return [text for (text,) in connection.execute("SELECT text FROM memories ORDER BY rowid")]


def memoryd(daemon):
    call = daemon.client.call
    return SimpleNamespace(
        name="memoryd",
        pid=daemon.process.pid,
        count=lambda: call("status")["counts"]["memories"],
        write=lambda text: timed(call, "memory.write", text=text),
        search=lambda query: timed(lambda: len(call("recall", query=query, limit=10)["hits"])),
    )


@contextmanager
def child(command, **environment):
    """Its id, and a function that sends it a line of JSON and reads one back."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, encoding="utf-8", **pipes) as process:

        def send(message, answered=True):
            print(json.dumps(message), file=process.stdin, flush=True)
            if not answered:
                return None
            if not (line := process.stdout.readline()):
                sys.exit(f"{command[0]} ended with status {process.wait()}")
            return json.loads(line)

        yield process.pid, send


@contextmanager
def mem0(python, model, store):
    with child([python, "-I", DRIVER, model, store], MEM0_TELEMETRY="False", MEM0_DIR=str(store)) as (
        pid,
        send,
    ):
        yield SimpleNamespace(
            name=MEM0[0].replace("ai==", " "),
            pid=pid,
            fill=lambda texts: send(["fill", texts]),
            count=lambda: send(["count", None])[1],
            write=lambda text: send(["write", text]),
            search=lambda query: send(["search", query]),
        )


def entity(number, text):
    return {"type": "entity", "name": f"memory-{number}", "entityType": "memory", "observations": [text]}


@contextmanager
def reference(server, graph):
    command = ["node", server / "node_modules" / SERVER / "dist/index.js"]
    with child(command, MEMORY_FILE_PATH=str(graph)) as (pid, send):
        ids = count()

        def request(method, params):
            answer = send({"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params})
            assert "result" in answer, answer
            assert not answer["result"].get("isError"), answer
            return answer["result"]

        def entities(tool, **arguments):
            result = request("tools/call", {"name": tool, "arguments": arguments})
            return len(result["structuredContent"]["entities"])

        request("initialize", HELLO)
        send({"jsonrpc": "2.0", "method": "notifications/initialized"}, answered=False)
        yield SimpleNamespace(
            name=f"MCP memory server {SERVER_VERSION}",
            pid=pid,
            count=lambda: entities("read_graph"),
            write=lambda text: timed(
                entities, "create_entities", entities=[entity(f"new-{next(ids)}", text)]
            ),
            search=lambda query: timed(entities, "search_nodes", query=query),
        )
