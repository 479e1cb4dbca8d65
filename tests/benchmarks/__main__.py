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
    "peers",
)
# One is slow, and the other installs programs.
ON_REQUEST = ("million", "peers")

names = sys.argv[1:] or [name for name in BENCHMARKS if name not in ON_REQUEST]
if unknown := [name for name in names if name not in BENCHMARKS]:
    sys.exit(f"no benchmark is named {unknown[0]}; there are {', '.join(BENCHMARKS)}")
if set(names) - {"learning", "past"} and not (recall_data.FOLDER and recall_data.FOLDER.is_dir()):
    sys.exit(f"to run the benchmarks, {recall_data.UNSET}")
for name in names:
    print(f"\n## {name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})\n", flush=True)
    import_module(f"benchmarks.{name}").main()
