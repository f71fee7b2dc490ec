"""Running the bot in SimCord's simulated Discord, with a temporary database."""

import asyncio
import webbrowser
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

import discord
import simcord

from bot.cli.demo_page import serve_demo_page
from bot.cli.demo_season import WEEK_SECONDS, seed_demo_campaign
from bot.cli.signals import create_shutdown_event
from bot.client import WarchestBot
from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store


async def run_demo(open_browser: bool, port: int | None) -> None:
    """Serve the demo on `port` until a signal arrives or its page is closed."""
    shutdown_event = create_shutdown_event()
    with TemporaryDirectory() as directory:
        async with aclosing(Store(DatabaseUrl.from_path(Path(directory, "demo.sqlite3")))) as store:
            await migrate_database(store)
            bot = WarchestBot(LedgerService(store), shard_count=1)

            @bot.tree.command(name="skip")
            async def skip_week(interaction: discord.Interaction) -> None:
                """Demo only: advance the simulated clock by a week."""
                await interaction.response.send_message("A week passes.")
                env.backend.advance_clock(WEEK_SECONDS)

            async with simcord.run(bot, check_errors=False, settle_timeout=9) as env:
                channels, members = await seed_demo_campaign(env)
                async with serve_demo_page(env, channels, members, port) as page:
                    print(f"The demo is at {page.url}", flush=True)
                    print("You are Ash, and the last message there says what to try. Ctrl+C ends it.", flush=True)
                    if open_browser:
                        await asyncio.to_thread(webbrowser.open, page.url)
                    exit_tasks = [asyncio.create_task(shutdown_event.wait()), asyncio.create_task(page.wait_closed())]
                    await asyncio.wait(exit_tasks, return_when=asyncio.FIRST_COMPLETED)
