"""Measure how often honest players are asked and listed: `python -m tests.simulation FIRST_SEED SEASON_COUNT`."""

import argparse
import asyncio
from collections import Counter
from contextlib import aclosing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import simcord

from bot.client import WarchestBot
from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from tests.conftest import SIMCORD_POLL_INTERVAL_SECONDS
from tests.simulation.games import generate_games
from tests.simulation.players import CLUMSY, LATE, PROMPT
from tests.simulation.season import Season
from tests.support.club import Club
from tests.support.game import ScriptedDice

_WEEK_COUNT = 8


async def simulate_season(profile, seed):
    """Print the failures and findings of one season, and return its statistics."""
    with TemporaryDirectory() as directory:
        async with aclosing(Store(DatabaseUrl.from_path(Path(directory, "club.sqlite3")))) as store:
            await migrate_database(store)
            dice = ScriptedDice()
            async with simcord.run(WarchestBot(LedgerService(store, dice), shard_count=1), settle_timeout=30) as env:
                club = Club(env, store, dice)
                await env.settle()
                season = Season(club, generate_games(Random(seed), week_count=_WEEK_COUNT), profile, seed)
                await season.run_simulation()
                misfiled = [f"misfiled roll #{number}" for number in await season.list_misfiled_rolls()]
                for problem in *season.failures, *misfiled, *(await season.get_findings()).items():
                    print(f"Seed {seed}: {problem}")
                return await season.compute_statistics()


async def print_statistics(seeds):
    for name, profile in ("Prompt", PROMPT), ("Late", LATE), ("Clumsy", CLUMSY):
        statistics = Counter()
        for seed in seeds:
            statistics.update(await simulate_season(profile, seed))
        roll_count = statistics.pop("rolls")
        print(f"{name} club, {roll_count:,} rolls")
        for label, total in sorted(statistics.items()):
            print(f"  {label}: {total} ({total / roll_count:.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("season_count", type=int)
    options = parser.parse_args()
    with (
        patch.object(simcord.Env, "_validate_idle", staticmethod(lambda _idle: SIMCORD_POLL_INTERVAL_SECONDS)),
        patch("bot.cogs.outbox.service.PASS_DELAY_SECONDS", 0),
        patch("bot.ledger.cards.FLUSH_DELAY_SECONDS", 0),
    ):
        asyncio.run(print_statistics(range(options.first_seed, options.first_seed + options.season_count)))
