"""The bots that Warchest is measured against. Each has one command, `/gain`, which answers with an embed.

`baseline_bot.py floor` stores nothing, so it is discord.py's upper bound.
`baseline_bot.py insert` makes one durable insert with no thread and no checks, so it is the limit for a single command.
`baseline_bot.py red` deposits through Red-DiscordBot's bank, on its default JSON store in the working directory.
"""

import asyncio
import os
import sqlite3
import sys
from pathlib import Path

import discord
import uvloop


async def open_red_bank():
    os.environ.update(XDG_CONFIG_HOME=str(Path.cwd()), XDG_DATA_HOME=str(Path.cwd()))
    from redbot.core import bank, data_manager

    storage = {"DATA_PATH": str(Path.cwd()), "STORAGE_TYPE": "JSON", "STORAGE_DETAILS": {}}
    data_manager.basic_config = data_manager.basic_config_default | storage
    await bank._init()
    return bank


def open_database():
    database = sqlite3.connect("peer.sqlite3", isolation_level=None)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE gains (note, crowns)")
    return database


class BaselineBot(discord.Client):
    async def setup_hook(self):
        bank = await open_red_bank() if sys.argv[1] == "red" else None
        database = open_database() if sys.argv[1] == "insert" else None
        tree = discord.app_commands.CommandTree(self)

        @tree.command()
        async def gain(interaction: discord.Interaction, note: str, crowns: int):
            """Add Crowns."""
            if database:
                database.execute("INSERT INTO gains VALUES (?, ?)", (note, crowns))
            total = await bank.deposit_credits(interaction.user, crowns) if bank else crowns
            embed = discord.Embed(title=f"Gained {crowns} Crowns", description=f"{note}\nNow {total} Crowns")
            await interaction.response.send_message(embed=embed)

        await tree.sync()


asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())  # as Red and Warchest both do
BaselineBot(intents=discord.Intents(guilds=True)).run(os.environ["DISCORD_TOKEN"], log_handler=None)
