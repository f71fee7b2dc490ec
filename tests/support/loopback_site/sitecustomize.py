"""A startup hook that points discord.py at the loopback server when on a child process's PYTHONPATH."""

import os

import discord
import yarl

address = f"127.0.0.1:{int(os.environ['LOOPBACK_DISCORD_PORT'])}"
discord.http.Route.BASE = f"http://{address}/api/v10"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://{address}/gateway")


async def skip_identify_delay(self, shard_id, *, initial=False):
    """Skip the five-second delay between IDENTIFY requests, which only slows the tests."""


discord.Client.before_identify_hook = skip_identify_delay
