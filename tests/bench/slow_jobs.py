"""Latency of jobs that scale with season length, and their effect on another guild's commands."""

import asyncio
import itertools
import time
from collections import defaultdict
from statistics import median

from tests.bench.commands import HOUSE_TABLES
from tests.bench.databases import CLUB_GUILDS, LARGE_CLUB_GUILD, LONGEST_SEASON_GUILD, PROBE_GUILD
from tests.bench.harness import compute_p99, get_latency_ms, print_table
from tests.bench.timer import MODERATOR
from tests.support.processes import wait_until

GUILDS_BY_SIZE = {"1,000": CLUB_GUILDS[0], "10,000": LARGE_CLUB_GUILD, "49,000": LONGEST_SEASON_GUILD}


class SlowJobTimer:
    """A timer of slow interactions, which sends a `/gain` probe to another guild every 5 ms."""

    def __init__(self, discord):
        self.discord = discord
        self.latencies, self.probe_latencies, self.first_response = (
            defaultdict(list),
            defaultdict(list),
            defaultdict(float),
        )
        self._probe_users = itertools.cycle(range(10))

    async def send_probe(self):
        return await self.discord.send_command(
            "gain", note="x", crowns=1, guild=PROBE_GUILD, user=next(self._probe_users)
        )

    async def probe_during(self, name, task):
        task = asyncio.ensure_future(task)
        while not task.done():
            self.probe_latencies[name].append(get_latency_ms(await self.send_probe()))
            await asyncio.sleep(0.005)
        return task.result()

    async def measure_exchange(self, name, size, exchange):
        reply = await self.probe_during(name, exchange)
        assert "Reference for the host" not in reply.text, reply.text
        self.latencies[name, size].append(get_latency_ms(reply))
        self.first_response[name] = max(self.first_response[name], reply.acknowledged - reply.sent)
        return reply

    async def measure_command(self, name, size, command, /, **options):
        return await self.measure_exchange(
            name, size, self.discord.send_command(command, guild=GUILDS_BY_SIZE[size], **MODERATOR, **options)
        )

    async def press_button(self, name, size, card, label):
        return await self.measure_exchange(f"**{name}**", size, self.discord.press(card, label))

    def build_rows(self):
        for name, probe_latencies in self.probe_latencies.items():
            medians = [
                f"{median(self.latencies[name, size]):,.0f}" if self.latencies[name, size] else ""
                for size in GUILDS_BY_SIZE
            ]
            yield [name, *medians, f"{self.first_response[name]:.1f} s", f"{compute_p99(probe_latencies):.0f}"]


def find_button_label(prefix, card):
    return next(label for label in card.buttons if label.startswith(prefix))


async def measure_audit(timer, size):
    discord = timer.discord
    for user in range(12):  # each is large enough to produce a finding, so that there is a second page
        await discord.send_command("gain", note="x", crowns=900, guild=GUILDS_BY_SIZE[size], user=user % 10)
    page = await timer.measure_command("`/audit`", size, "audit")
    luck = await timer.press_button("Luck", size, page, "Luck")
    await timer.press_button("More, of Luck", size, luck, find_button_label("More", luck))
    finding_card = await timer.press_button("An entry that needs a look", size, page, find_button_label("#", page))
    await timer.press_button("Looks fine", size, finding_card, "Looks fine")
    await timer.press_button("More, of `/audit`", size, page, find_button_label("More", page))
    while any(label.startswith("More") for label in page.buttons):
        await discord.press(page, find_button_label("More", page))
    newest = [label for label in page.buttons if label.startswith("#")][-1]
    finding_card = await discord.press(page, newest)
    assert not (await timer.press_button("Void, of `/audit`", size, finding_card, f"Void {newest}")).is_private


async def find_first_roll(discord, guild):
    """Return the entry number of the current season's first Survival Roll in `guild`."""
    number = 1
    while "Survival" not in (await discord.send_command("history", entry=number, guild=guild)).text:
        number += 1
    return number


async def measure_round(timer, size, iteration):
    await timer.measure_command("Cold load", size, "treasury")
    # A fix of the season's first roll replays all the rest.
    fix = {
        "entry": await find_first_roll(timer.discord, GUILDS_BY_SIZE[size]),
        "reason": "x",
        "keep_rewards": True,
        "result": ["Lost", "Drew"][iteration % 2],
    }
    assert not (await timer.measure_command("`/ledger fix` of the first roll", size, "ledger fix", **fix)).is_private
    await measure_audit(timer, size)
    await timer.measure_command("`/standings`", size, "standings")
    for format in "CSV", "Excel", "Ledger":
        if iteration == 0 or size != "49,000":  # an export of that size takes many seconds
            assert (await timer.measure_command(f"`/export`, {format}", size, "export", format=format)).files
    await timer.measure_command("`/odds`", size, "odds", table="Ruins", scavengers=1 + list(GUILDS_BY_SIZE).index(size))
    await timer.measure_command("`/campaign tables`, getting them", size, "campaign tables")
    await timer.measure_command(
        "`/campaign tables`", size, "campaign tables", file=HOUSE_TABLES.replace(b"15", b"%d" % (iteration + 1))
    )


async def measure_pagination(timer, size):
    """Add enough retinues and fighter notes to require a second page, and measure its button."""
    discord, guild = timer.discord, GUILDS_BY_SIZE[size]
    for user in range(120, 140):
        await discord.send_command("fighter add", names=",".join(["Warrior"] * 25), guild=guild, user=user)
    for fighter in range(1, 26):
        await discord.send_command("fighter edit", fighter=f"Warrior {fighter}", note="x" * 200, guild=guild, user=120)
    for command in "standings", "treasury":
        page = await discord.send_command(command, guild=guild, user=120)
        await timer.press_button(f"More, of `/{command}`", size, page, find_button_label("More", page))


async def measure_season_end_and_erasure(timer, size):
    discord = timer.discord
    prompt = await timer.measure_command(
        "`/campaign tables`, asking first", size, "campaign tables", file=b"relic_prices=[9]"
    )
    await timer.press_button("Load it", size, prompt, "Load it")
    prompt = await timer.measure_command("`/campaign season`", size, "campaign season", name="Next", carry=True)
    await timer.press_button("Start season", size, prompt, "Start season")
    prompt = await timer.measure_command("`/campaign erase`", size, "campaign erase")
    await wait_until(lambda: prompt.buttons)  # a large export takes several messages, and the last has the button
    modal = await discord.press(prompt, "Erase everything")
    assert not (await timer.measure_exchange("Erasing", size, discord.submit(modal, confirm="ERASE"))).is_private


async def benchmark_slow_jobs(harness):
    async with harness.run_bot("large", start=False) as bot:
        timer = SlowJobTimer(bot.discord)
        for iteration in range(min(harness.rounds, 2)):
            await bot.restart()
            await timer.send_probe()
            await timer.measure_exchange(
                "The first chart after a start",
                "1,000",
                bot.discord.send_command("odds", table="Chapel", guild=PROBE_GUILD),
            )
            for size in GUILDS_BY_SIZE:
                await measure_round(timer, size, iteration)
                await bot.wait_until_idle()

        for backup in (bot.host.directory / "backups").iterdir():
            backup.unlink()
        await bot.restart()
        start = time.perf_counter()
        await timer.probe_during(
            "Daily backup", wait_until(lambda: "Backed up" in bot.running.output, 900, interval_seconds=0.5)
        )
        backup = time.perf_counter() - start
        for size in GUILDS_BY_SIZE:
            await measure_pagination(timer, size)
            await measure_season_end_and_erasure(timer, size)

    header = ["", *GUILDS_BY_SIZE, "Slowest first response", "Others' p99"]
    print_table("Slow work by entries in the season: median ms", header, timer.build_rows())
    print(f"\nThe daily backup took {backup:.0f} s.")


async def benchmark_host_commands(harness):
    rows = defaultdict(list)
    for database in "club", "large":
        async with harness.run_bot(database, start=False) as bot:
            start = time.perf_counter()
            await bot.restart()
            rows["`warchest`, until connected"].append(f"{time.perf_counter() - start:.1f}")
            await bot.running.kill()
            for command in "verify", "export FILE", "verify FILE", "import FILE", "backup COPY", "restore COPY":
                env = {"DATABASE_URL": "sqlite:///imported.sqlite3"} if command == "import FILE" else {}
                start = time.perf_counter()
                code, output = await bot.host.run(*command.split(), **env)
                assert code == 0, output
                rows[f"`warchest {command}`"].append(f"{time.perf_counter() - start:.1f}")
    print_table("Host commands: seconds", ["", "1,000 entries", "162,000 entries"], [[k, *v] for k, v in rows.items()])
