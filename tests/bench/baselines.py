"""`/gain` compared with Red's bank, one durable insert and a bot with no storage, in interleaved rounds."""

import itertools
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from tests.bench.databases import CLUB_GUILDS
from tests.bench.harness import print_table, send_gains
from tests.support.processes import WARCHEST_EXECUTABLE

RED_REQUIREMENT = "Red-DiscordBot==3.5.24"
BASELINE_BOT_PATH = str(Path(__file__).with_name("baseline_bot.py"))


def install_red(cache_directory):
    """Install Red in its own environment (it pins dependencies and needs Python 3.11), and return the interpreter."""
    uv, venv = os.environ.get("UV", "uv"), cache_directory / "red"
    subprocess.run([uv, "-q", "venv", "--allow-existing", "--python", "3.11", venv], check=True)
    subprocess.run([uv, "-q", "pip", "install", "--python", venv, RED_REQUIREMENT], check=True)
    return venv / "bin" / "python"


async def benchmark_baselines(harness):
    programs = {
        "Warchest": (WARCHEST_EXECUTABLE,),
        "Red": (install_red(harness.cache_directory), BASELINE_BOT_PATH, "red"),
        "One insert": (sys.executable, BASELINE_BOT_PATH, "insert"),
        "Floor": (sys.executable, BASELINE_BOT_PATH, "floor"),
    }
    throughput_rows, latency_rows = [], []
    for label, guild_count in ("10 retinues, 1 server", 1), ("1,000 retinues, 100 servers", 100):
        players = [(guild, user) for user in range(10) for guild in CLUB_GUILDS[:guild_count]]
        rates, latencies = defaultdict(list), defaultdict(list)
        async with AsyncExitStack() as stack:
            bots = {
                name: await stack.enter_async_context(harness.run_bot(program=program))
                for name, program in programs.items()
            }
            for bot in bots.values():
                await send_gains(bot.discord, players, 8, len(players), seconds=600)
            for _, (name, bot) in itertools.product(range(harness.rounds), bots.items()):
                rates[name].append((await send_gains(bot.discord, itertools.cycle(players), 64, 4000, seconds=2))[0])
                latencies[name] += (await send_gains(bot.discord, itertools.cycle(players), 1, 300, seconds=2))[1]
        warchest, red, _, floor = (median(rates[name]) for name in programs)
        rate_summaries = [
            f"{median(samples):,.0f} ({min(samples):,.0f}–{max(samples):,.0f})" for samples in rates.values()
        ]
        throughput_rows.append([label, *rate_summaries, f"{warchest / red:.1f}x", f"{warchest / floor:.0%}"])
        warchest, red, insert, _ = medians = [median(latencies[name]) for name in programs]
        latency_rows.append(
            [label, *(f"{latency:.2f}" for latency in medians), f"{red / warchest:.1f}x", f"{red / insert:.1f}x"]
        )
    print_table("`/gain` a second, 64 clients: median (range)", ["", *programs, "To Red", "To floor"], throughput_rows)
    print_table(
        "`/gain` one at a time: median ms", ["", *programs, "Faster than Red", "One insert, to Red"], latency_rows
    )
