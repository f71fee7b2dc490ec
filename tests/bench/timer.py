"""Sequential interactions with one guild, with their latencies grouped by label."""

import asyncio
from collections import defaultdict
from statistics import median

from tests.bench.harness import get_latency_ms, print_table
from tests.support.processes import wait_until

MODERATOR = {"user": 999, "moderator": True}  # has no retinue, so their amendments produce no finding


def get_entry_number(card):
    return int(card.footer.split()[0].removeprefix("#"))


class InteractionTimer:
    def __init__(self, discord, guild):
        self.discord, self.guild = discord, guild
        self.exchanges = defaultdict(list)

    def get_median_ms(self, name):
        return median(map(get_latency_ms, self.exchanges[name]))

    def get_request_count(self, name):
        return max(len(exchange.requests) for exchange in self.exchanges[name])

    async def measure_exchange(self, name, exchange):
        self.exchanges[name].append(await exchange)
        assert "Reference for the host" not in exchange.text, exchange.text
        return exchange

    def send_untimed(self, command, **options):
        return self.discord.send_command(command, guild=self.guild, **options)

    async def measure_command(self, command, label=None, /, **options):
        return await self.measure_exchange(label or f"`/{command}`", self.send_untimed(command, **options))

    async def measure_write(self, command, label=None, /, **options):
        return require_public_reply(await self.measure_command(command, label, **options))

    async def press_button(self, card, label, name=None, user=None):
        assert label in card.buttons, card.text
        return await self.measure_exchange(f"**{name or label}**", self.discord.press(card, label, user))

    async def press_to_write(self, card, label, name=None, user=None):
        return require_public_reply(await self.press_button(card, label, name, user))

    async def press_to_roll(self, card, label, name=None):
        """Press `label` and wait for the follow-up dice card, so that it does not overlap the next measurement."""
        rolled = await self.press_to_write(card, label, name)
        await wait_until(lambda: rolled.message is not rolled.pressed_message, interval_seconds=0.001)
        await asyncio.sleep(0.002)
        return rolled

    async def submit_modal(self, modal, label, **answers):
        return require_public_reply(
            await self.measure_exchange(f"**{label}**, its form", self.discord.submit(modal, **answers))
        )

    async def open_and_submit_modal(self, card, label, **answers):
        return await self.submit_modal(await self.press_button(card, label), label, **answers)


def require_public_reply(reply):
    assert not reply.is_private, reply.text
    return reply


def print_ratios(title, small_club_timer, large_club_timer):
    """Print each label's median latency in both clubs, and its ratio to that club's `/gain`."""
    timers = small_club_timer, large_club_timer
    rows = []
    for name in small_club_timer.exchanges:
        row = [name, max(timer.get_request_count(name) for timer in timers)]
        for timer in timers:
            median_ms = timer.get_median_ms(name)
            row += f"{median_ms:.2f}", f"{median_ms / timer.get_median_ms('`/gain`'):.1f}"
        rows.append(row)
    print_table(title, ["", "Requests", "Small club", "To `/gain`", "Large club", "To `/gain`"], rows)
