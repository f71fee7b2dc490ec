"""Resident memory with one guild, and with 1,000 active guilds under sustained load."""

import itertools

from tests.bench.databases import CLUB_GUILDS
from tests.bench.harness import print_table, send_gains


async def benchmark_memory(harness):
    rows = []
    async with harness.run_bot("club", guilds=CLUB_GUILDS[:1]) as bot:
        await send_gains(bot.discord, itertools.cycle((CLUB_GUILDS[0], user) for user in range(10)), 4, 200)
        for command in "treasury", "history", "battles", "audit":
            await bot.discord.send_command(command)
        rows.append(["One club, before any chart or export", f"{bot.resident_megabytes:.0f}"])
        for _ in range(3):
            assert (await bot.discord.send_command("standings")).files
            assert (await bot.discord.send_command("odds", table="Ruins")).files
            assert (await bot.discord.send_command("roster")).files
            for format in "CSV", "Excel", "Ledger":
                assert (await bot.discord.send_command("export", format=format)).files
        rows.append(["One club, after charts and exports", f"{bot.resident_megabytes:.0f}"])

    async with harness.run_bot("crowd", guilds=CLUB_GUILDS) as bot:
        await bot.discord.send_command("standings")
        for guild in CLUB_GUILDS:
            await bot.discord.send_command("history", guild=guild)
        rows.append(["1,000 servers of 1,000 entries, each read once", f"{bot.resident_megabytes:.0f}"])
        players = itertools.cycle((guild, user) for user in range(10) for guild in CLUB_GUILDS)
        rate, _ = await send_gains(bot.discord, players, 64, 20_000, seconds=30)
        rows.append([f"The same, after up to 30 s of `/gain` at {rate:,.0f} a second", f"{bot.resident_megabytes:.0f}"])
    print_table("Resident memory", ["", "MB"], rows)
