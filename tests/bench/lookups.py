"""Latency of each look-up in a generated season, in a small and a large club."""

from itertools import product

from tests.bench.databases import CLUB_GUILDS, LARGE_CLUB_GUILD
from tests.bench.timer import MODERATOR, InteractionTimer, print_ratios

_PRICE_LIST_CSV = b"Item,Price\n" + b"".join(b"Item %d,%d\n" % (number, 1 + number % 40) for number in range(150))


async def measure_next_page(timer, page, name):
    label = next(label for label in page.buttons if label.startswith(("More", "Older")))
    await timer.press_button(page, label, f"Next page of {name}")


async def measure_lookups(timer, iteration):
    sender = {"user": iteration % 10}
    # These change the ledger between look-ups. Their user has no card to redraw in the background.
    for _ in range(10):
        await timer.measure_write("gain", note="Looting", crowns=1, user=200)
    await timer.measure_command("treasury", **sender)
    assert (await timer.measure_command("roster", **sender)).files
    await measure_next_page(timer, await timer.measure_command("history", **sender), "`/history`")
    await timer.measure_command("history", "`/history`, flagged", flagged=True, **sender)
    await timer.measure_command("history", "`/history`, one entry", entry=40, **sender)
    await measure_next_page(timer, await timer.measure_command("battles", **sender), "`/battles`")
    assert (await timer.measure_command("odds", table="Ruins", scavengers=iteration % 30, **sender)).files
    assert (await timer.measure_command("standings", **sender)).files
    await timer.press_button(await timer.measure_command("audit", **MODERATOR), "Luck")
    for format in "CSV", "Excel", "Ledger":
        if iteration == 0 or timer.guild != LARGE_CLUB_GUILD:  # its exports take seconds
            assert (await timer.measure_command("export", f"`/export`, {format}", format=format, **sender)).files
    assert (await timer.measure_command("campaign prices", "`/campaign prices`, getting them", **sender)).files
    price_list = _PRICE_LIST_CSV + b"Rope,%d\n" % (iteration + 1)
    await timer.measure_write("campaign prices", "`/campaign prices`, 150 items", file=price_list, **MODERATOR)


async def benchmark_lookups(harness):
    async with harness.run_bot("large") as bot:
        timers = InteractionTimer(bot.discord, CLUB_GUILDS[0]), InteractionTimer(bot.discord, LARGE_CLUB_GUILD)
        for iteration, timer in product(range(2 * harness.rounds), timers):
            await measure_lookups(timer, iteration)
    print_ratios("Look-ups: median ms", *timers)
