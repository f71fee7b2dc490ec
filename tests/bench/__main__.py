"""The benchmark: `uv run python -m tests.bench`. It prints its results as Markdown tables."""

import argparse
import os
import platform
import random
import sqlite3
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from tests.bench.baselines import benchmark_baselines
from tests.bench.cold_steps import benchmark_cold_steps
from tests.bench.commands import benchmark_commands
from tests.bench.harness import Harness
from tests.bench.lookups import benchmark_lookups
from tests.bench.memory import benchmark_memory
from tests.bench.scaling import benchmark_scaling
from tests.bench.slow_jobs import benchmark_host_commands, benchmark_slow_jobs

BENCHMARKS = {
    "peers": benchmark_baselines,
    "commands": benchmark_commands,
    "cold": benchmark_cold_steps,
    "lookups": benchmark_lookups,
    "growth": benchmark_scaling,
    "slow": benchmark_slow_jobs,
    "host": benchmark_host_commands,
    "memory": benchmark_memory,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for the campaigns; new by default")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--keep", type=Path, help="a directory that keeps Red and the generated databases between runs")
options = parser.parse_args()

print(f"Seed {options.seed}, {options.rounds} rounds, {os.cpu_count()} cores")
print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {platform.system()} {platform.machine()}")
# Not the system's temporary directory, which may be in memory, where fsync has no cost.
with TemporaryDirectory(prefix=".bench-", dir=".") as temporary_directory:
    cache_directory = (options.keep or Path(temporary_directory)).resolve()
    cache_directory.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        start = time.perf_counter()
        uvloop.run(BENCHMARKS[name](Harness(options.seed, options.rounds, cache_directory)))
        print(f"\nThe part `{name}` took {time.perf_counter() - start:.0f} s.", flush=True)
