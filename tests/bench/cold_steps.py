"""A post-game step in more guilds than the history cache holds."""

import asyncio
from statistics import median

import psutil

from tests.bench.databases import CLUB_GUILDS
from tests.bench.harness import get_latency_ms, print_table
from tests.bench.timer import InteractionTimer

_GUILD_COUNT = 100
_PLAYER = {"user": 20}  # has no retinue in the generated seasons, so no confirmation interrupts the roll
_IDLE_SECONDS = 1.5  # longer than the outbox's delay before a redraw


async def get_cpu_seconds_when_idle(bot):
    """Wait until the redraws of `bot` are finished, and return its CPU time."""
    process = psutil.Process(bot.running.process.pid)
    while True:
        start = sum(process.cpu_times()[:2])
        await asyncio.sleep(_IDLE_SECONDS)
        cpu_seconds = sum(process.cpu_times()[:2])
        if cpu_seconds - start < 0.02:
            return cpu_seconds


async def benchmark_cold_steps(harness):
    rows = []
    async with harness.run_bot("crowd") as bot:
        timers = [InteractionTimer(bot.discord, guild) for guild in CLUB_GUILDS[:_GUILD_COUNT]]
        rolls = [await timer.measure_write("survive", result="Lost", scavengers=0, **_PLAYER) for timer in timers]
        steps = {
            "`/gain`, with no post-game": lambda timer, _: timer.measure_write("gain", note="Loot", crowns=1, user=21),
            "`/gain`, which redraws the roll's card": lambda timer, _: timer.measure_write(
                "gain", note="Loot", crowns=1, **_PLAYER
            ),
            "**Upkeep** and its form": lambda timer, roll: timer.open_and_submit_modal(roll, "Upkeep", crowns="1"),
        }
        cpu_seconds = await get_cpu_seconds_when_idle(bot)
        for label, send_step in steps.items():
            replies = [await send_step(timer, roll) for timer, roll in zip(timers, rolls, strict=True)]
            previous_cpu_seconds, cpu_seconds = cpu_seconds, await get_cpu_seconds_when_idle(bot)
            cpu_ms = 1000 * (cpu_seconds - previous_cpu_seconds) / _GUILD_COUNT
            rows.append([label, f"{median(map(get_latency_ms, replies)):.2f}", f"{cpu_ms:.1f}"])
    print_table(f"One step in each of {_GUILD_COUNT} servers", ["", "Median ms", "CPU ms, with redraws"], rows)
