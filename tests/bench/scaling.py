"""Latencies that must not scale with season length, season count or another guild's load."""

import asyncio
from itertools import product
from statistics import median

from tests.bench.databases import CLUB_GUILDS, LONGEST_SEASON_GUILD, TEN_SEASON_GUILD
from tests.bench.harness import get_latency_ms, print_table, send_gains
from tests.bench.slow_jobs import GUILDS_BY_SIZE
from tests.bench.timer import MODERATOR, InteractionTimer, get_entry_number

_DELAYED_UNDO_LABEL = "`/undo`, 100 entries after the last"


async def measure_recent_amendments(harness, discord):
    timers = [InteractionTimer(discord, guild) for guild in GUILDS_BY_SIZE.values()]
    for timer in timers:
        await timer.send_untimed("history")
        for iteration in range(4 * harness.rounds):
            user = iteration % 10
            gain = await timer.measure_write("gain", note="Looting", crowns=1, user=user)
            await timer.measure_write("undo", user=user)
            for command in "ledger restore", "ledger void":
                await timer.measure_write(command, entry=get_entry_number(gain), reason="x", **MODERATOR)
        for iteration in range(4 * harness.rounds):
            roll = await timer.send_untimed("survive", result="Lost", scavengers=0, user=200 + iteration)
            await timer.measure_write(
                "ledger fix", entry=get_entry_number(roll), scenario_relics=1, reason="x", **MODERATOR
            )
        for _ in range(min(harness.rounds, 5)):
            await send_gains(discord, product([timer.guild], list(range(10)) * 10), 1, 100)
            await timer.measure_write("undo", _DELAYED_UNDO_LABEL, user=9)
    rows = [
        [
            name,
            *(
                f"{timer.get_median_ms(name):.1f} ({timer.get_median_ms(name) / timer.get_median_ms('`/gain`'):.1f}x)"
                for timer in timers
            ),
        ]
        for name in timers[0].exchanges
    ]
    print_table(
        "Repairs of a recent entry, by entries in the season: median ms, and to `/gain`", ["", *GUILDS_BY_SIZE], rows
    )


async def measure_later_seasons(harness, discord):
    first, *later = timers = [InteractionTimer(discord, guild) for guild in (CLUB_GUILDS[1], TEN_SEASON_GUILD)]
    for timer in timers:
        await timer.send_untimed("standings")
    for _, command, timer in product(range(2 * harness.rounds), ("audit", "standings"), timers):
        await timer.measure_command(command)
    rows = []
    for name in first.exchanges:
        times = (
            f"{timer.get_median_ms(name):.0f} ({timer.get_median_ms(name) / first.get_median_ms(name):.1f}x)"
            for timer in later
        )
        rows.append([name, f"{first.get_median_ms(name):.0f}", *times])
    print_table("Seasons of 1,000 entries: median ms, and to the first", ["", "First", "Tenth"], rows)


async def measure_during_load(bot, load_task):
    """Measure `/standings` in one guild and a modal in another until `load_task` completes."""
    load_task = asyncio.ensure_future(load_task)
    standings_latencies, modal_latencies, peak_megabytes = [], [], 0
    while not load_task.done():
        standings_latencies.append(get_latency_ms(await bot.discord.send_command("standings", guild=CLUB_GUILDS[1])))
        modal = await bot.discord.send_command("survive", guild=CLUB_GUILDS[2], user=50)
        assert "custom_id" in modal.message, modal.text
        modal_latencies.append(get_latency_ms(modal))
        peak_megabytes = max(peak_megabytes, bot.resident_megabytes)
    return load_task.result(), standings_latencies, modal_latencies, peak_megabytes


async def measure_guild_isolation(bot):
    def send_concurrently(count, command, guild):
        return asyncio.gather(*(bot.discord.send_command(command, guild=guild) for _ in range(count)))

    loads = {
        "Nothing": lambda: asyncio.sleep(3, []),
        "12 CSV exports of 49,000 entries": lambda: send_concurrently(12, "export", LONGEST_SEASON_GUILD),
        "30 audits of a server with 10 seasons": lambda: send_concurrently(30, "audit", TEN_SEASON_GUILD),
    }
    rows, idle_median_ms = [], None
    for name, load in loads.items():
        replies, standings_latencies, modal_latencies, peak_megabytes = await measure_during_load(bot, load())
        idle_median_ms = idle_median_ms or median(standings_latencies)
        rejected_count = sum("slow jobs waiting" in reply.text for reply in replies)
        times = (
            f"{median(standings_latencies):.0f} ({median(standings_latencies) / idle_median_ms:.1f}x)",
            f"{max(standings_latencies):.0f}",
        )
        rows.append([name, rejected_count, *times, f"{max(modal_latencies):.0f}", f"{peak_megabytes:.0f}"])
    header = ["Beside", "Refused", "`/standings`, median", "Slowest", "Slowest form", "Peak MB"]
    print_table("Other servers beside one server's flood: ms", header, rows)


async def benchmark_scaling(harness):
    async with harness.run_bot("large") as bot:
        await measure_recent_amendments(harness, bot.discord)
        await measure_later_seasons(harness, bot.discord)
        await measure_guild_isolation(bot)
