"""`python -m benchmarks [name ...]`. A benchmark is a module with a `main` that prints its figures."""

import os
import sys
from importlib import import_module

from support.talk import RECALL_DATA

BENCHMARKS = (
    "quality",
    "speed",
    "listing",
    "importing",
    "hooks",
    "forgetting",
    "long_use",
    "scaling",
    "floods",
    "million",
)

names = sys.argv[1:] or BENCHMARKS[:-1]
if unknown := [name for name in names if name not in BENCHMARKS]:
    sys.exit(f"no benchmark is named {unknown[0]}; there are {', '.join(BENCHMARKS)}")
if not RECALL_DATA.is_dir():
    sys.exit(f"the benchmarks need the labelled retrieval data at {RECALL_DATA}")
for name in names:
    print(f"\n## {name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})\n", flush=True)
    import_module(f"benchmarks.{name}").main()
