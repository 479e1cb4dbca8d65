"""`python -m benchmarks [name ...]`. A benchmark is a module with a `main` that prints its figures."""

import os
import sys
from importlib import import_module

from support import recall_data

BENCHMARKS = (
    "quality",
    "learning",
    "past",
    "moments",
    "speed",
    "listing",
    "panel",
    "importing",
    "sync",
    "hooks",
    "mcp_start",
    "forgetting",
    "long_use",
    "scaling",
    "floods",
    "million",
)

names = sys.argv[1:] or BENCHMARKS[:-1]
if unknown := [name for name in names if name not in BENCHMARKS]:
    sys.exit(f"no benchmark is named {unknown[0]}; there are {', '.join(BENCHMARKS)}")
if set(names) - {"learning", "past"} and not (recall_data.FOLDER and recall_data.FOLDER.is_dir()):
    sys.exit(f"to run the benchmarks, {recall_data.UNSET}")
for name in names:
    print(f"\n## {name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})\n", flush=True)
    import_module(f"benchmarks.{name}").main()
