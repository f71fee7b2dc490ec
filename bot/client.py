"""The Discord client."""

import asyncio
import logging
from typing import Any

import discord
from discord import app_commands

from bot.cogs.log_channel.worker import LogChannelWorker
from bot.cogs.outbox.service import Outbox
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.registry import COG_FACTORIES
from bot.ledger.service import LedgerService
from bot.ui.base_bot import BaseBot
from bot.ui.context import Interaction
from bot.ui.delivery.attempts import NETWORK_ERRORS, summarize_error
from bot.ui.replies import Reply
from rules.errors import ActionRejectedError

log = logging.getLogger(__name__)

# Replies need no permission at all. These are for the log channel, and for posting and redrawing cards.
REQUIRED_PERMISSIONS = discord.Permissions(
    view_channel=True, send_messages=True, send_messages_in_threads=True, embed_links=True
)
_SHUTDOWN_TIMEOUT_SECONDS = 60  # for accepted commands and their replies
_SYNC_TIMEOUT_SECONDS = 30.0
_MIN_SYNC_RETRY_SECONDS = 10.0
_MAX_SYNC_RETRY_SECONDS = 3600.0
_UNUSED_EVENTS = {"socket_event_type", "app_command_completion"}  # never dispatched, so they can have no listener

# Warchest has no voice, so discord.py need not warn at each start that the libraries for it are missing.
discord.VoiceClient.warn_nacl = False
discord.VoiceClient.warn_dave = False


def _filter_autocomplete_errors(record: logging.LogRecord) -> bool:
    """Drop `record` if it is a network error. Late autocomplete responses are routine, and need no traceback."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, NETWORK_ERRORS):
        log.debug("Discord did not take a list of suggestions: %s", summarize_error(error))
        return False
    return True


logging.getLogger("discord.app_commands.tree").addFilter(_filter_autocomplete_errors)


class WarchestCommandTree(app_commands.CommandTree[BaseBot]):
    async def on_error(self, interaction: Interaction, error: app_commands.AppCommandError, /) -> None:
        """Respond to a command that raised `error` before it reached `respond_to_interaction`."""

        async def raise_command_error() -> Reply:
            if isinstance(error, app_commands.CommandInvokeError):
                raise error.original
            log.warning("Discord sent a command that does not match this version: %s", error)
            raise ActionRejectedError(
                "Your Discord app has an old version of that command, so nothing was recorded. Restart it."
            )

        await respond_to_interaction(interaction, raise_command_error())


class WarchestBot(BaseBot):
    log_publisher: LogChannelWorker
    outbox: Outbox

    def __init__(
        self, ledger: LedgerService, shard_count: int | None = None, shard_ids: list[int] | None = None
    ) -> None:
        super().__init__(
            ledger,
            help_command=None,
            tree_cls=WarchestCommandTree,
            intents=discord.Intents(guilds=True),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_contexts=app_commands.AppCommandContext(guild=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
            max_messages=None,
            shard_count=shard_count,
            shard_ids=shard_ids,
        )
        self.log_publisher = LogChannelWorker(self, ledger)
        self.outbox = Outbox(self)
        self._sync_task: asyncio.Task[None] | None = None

    async def setup_hook(self) -> None:
        for cog_factory in COG_FACTORIES:
            await self.add_cog(cog_factory())
        if self.is_primary and not await self._sync_commands():
            self._sync_task = asyncio.create_task(self._retry_command_sync())
        for guild in filter(self._is_own_guild, await self.writer.get_guilds_with_log_backlog()):
            self.log_publisher.start_task(guild)
        await self.resume_outbox()

    async def resume_outbox(self) -> None:
        """Schedule the pending cards in the database, for the guilds on this process's shards."""
        for guild in filter(self._is_own_guild, await self.writer.cards.list_guilds_with_pending_cards()):
            self.outbox.schedule_recovery(guild)

    def _is_own_guild(self, guild: int) -> bool:
        return not self.shard_ids or self.get_shard_id(guild) in self.shard_ids

    async def _sync_commands(self) -> bool:
        """Register the slash commands with Discord, and return whether that succeeded."""
        try:
            async with asyncio.timeout(_SYNC_TIMEOUT_SECONDS):
                await self.tree.sync()
        except NETWORK_ERRORS as error:
            log.warning(
                "Registering the commands failed, so those registered earlier apply until a retry succeeds: %s",
                summarize_error(error),
            )
            return False
        return True

    async def _retry_command_sync(self) -> None:
        delay = _MIN_SYNC_RETRY_SECONDS
        await asyncio.sleep(delay)
        while not await self._sync_commands():
            delay = min(2 * delay, _MAX_SYNC_RETRY_SECONDS)
            await asyncio.sleep(delay)

    def dispatch(self, event_name: str, /, *args: Any, **kwargs: Any) -> None:
        """Skip the events that each slash command raises. The tree handles it, so the router needs no task."""
        if event_name in _UNUSED_EVENTS:
            return
        if event_name == "interaction" and args[0].type is discord.InteractionType.application_command:
            return
        super().dispatch(event_name, *args, **kwargs)

    @property
    def is_primary(self) -> bool:
        """Whether this is the one process that registers the commands and creates the backups."""
        return not self.shard_ids or 0 in self.shard_ids

    async def on_shard_disconnect(self, shard: int) -> None:
        self.reconnecting_shards.add(shard)

    async def on_shard_resumed(self, shard: int) -> None:
        """Mark `shard` as connected. Discord sends RESUMED after it has replayed the missed events."""
        self.reconnecting_shards.discard(shard)

    async def on_shard_connect(self, shard: int) -> None:
        """Mark `shard` as connected. A new gateway session receives no earlier events."""
        self.reconnecting_shards.discard(shard)

    async def close(self) -> None:
        """Reject new commands, wait for accepted ones and their replies, and disconnect."""
        self.is_stopping = True
        await self._drain_active_tasks()
        if self._sync_task:
            self._sync_task.cancel()
        await self.outbox.close()
        await self.log_publisher.close()
        # A command that arrives until the gateway closes gets a rejection, which needs the HTTP session.
        for shard in self.shards.values():
            await shard.disconnect()
        await self._drain_active_tasks()
        await super().close()

    async def _drain_active_tasks(self) -> None:
        if not self.active_tasks:
            return
        _, unfinished = await asyncio.wait(self.active_tasks, timeout=_SHUTDOWN_TIMEOUT_SECONDS)
        if unfinished:
            log.warning("Stopping with %d commands unanswered; the next start posts their cards", len(unfinished))
        for task in unfinished:
            task.cancel()
