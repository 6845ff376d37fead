"""Run every `bench_<name>.py`, or those named, and print a Markdown table of their rows."""

import sys
from importlib import import_module
from pathlib import Path

available = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
print("| Workload | Result | Target |\n|---|---|---|")
for name in sys.argv[1:] or available:
    for row in import_module(f"benchmarks.bench_{name}").rows():
        print(row, flush=True)
