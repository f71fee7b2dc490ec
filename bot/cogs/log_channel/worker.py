"""The worker that copies every entry to a guild's log channel, in order and outside command handling.

A guild's `LogCursor` holds a channel and the last entry sent to it. When the setting changes, the cursor keeps the old
channel until the worker reads the change, so that the old channel's unsent entries are known.
"""

import asyncio
import logging
from collections.abc import Sequence

import discord

from bot.cogs.cards.entry_embed import render_entry_embed
from bot.cogs.log_channel.permissions import describe_post_failure
from bot.ledger.batcher import Batcher, Job, set_outcomes
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.requests import SubmitResult
from bot.ledger.service import LedgerService
from bot.storage.errors import StorageError
from bot.storage.schema import LogCursor
from bot.ui.delivery.attempts import NETWORK_ERRORS, summarize_error
from bot.ui.replies import MAX_EMBEDS, take_embeds_within_limit
from rules.model.actions import Configure
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import Configured, filter_events
from rules.model.season import Settings

log = logging.getLogger(__name__)

BATCH_DELAY_SECONDS = 0.5  # seconds for neighbouring entries to arrive and share a message
INITIAL_RETRY_SECONDS = 10.0
MAX_RETRY_SECONDS = 600.0

_CursorUpdate = tuple[LogCursor, LogCursor]  # from the old cursor to the new one


class LogChannelWorker:
    """Runs one task for each guild with unsent entries, until all are sent."""

    def __init__(self, client: discord.Client, ledger: LedgerService) -> None:
        self._client = client
        self._ledger = ledger
        self._pending_guilds: set[int] = set()
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._old_channel_tasks: set[asyncio.Task[None]] = set()
        self._failure_messages: dict[int, str] = {}
        self._unsaved_updates: dict[int, _CursorUpdate] = {}  # sent, but not yet saved in the database
        self._cursor_batcher: Batcher[None, _CursorUpdate, None] = Batcher(self._save_cursor_batch)

    def notify_entry(self, guild: int, result: SubmitResult) -> None:
        """Schedule the entry in `result` for copying, if `guild` has a log channel or the entry cleared it."""
        action = result.record.action
        if isinstance(action, Configure) and (action.log_channel or action.clear == "log_channel"):
            self._restart_task(guild)  # its task may be stuck on the old channel
        elif result.campaign.settings.log_channel:
            self.start_task(guild)

    def start_task(self, guild: int) -> None:
        self._pending_guilds.add(guild)
        if guild not in self._tasks:
            self._tasks[guild] = asyncio.create_task(self._publish_backlog(guild))

    def cancel_backoff(self, guild: int) -> None:
        """Cancel the backoff of `guild`, because the cause of the failure may have been fixed."""
        if guild in self._failure_messages:
            self._restart_task(guild)

    def get_failure_messages(self, guild: int) -> list[str]:
        """Return a line for moderators if the log channel of `guild` is failing, else an empty list."""
        if guild not in self._failure_messages:
            return []
        return [f"⚠ The log channel is not working: {self._failure_messages[guild]}"]

    async def close(self) -> None:
        tasks = [*self._tasks.values(), *self._old_channel_tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._cursor_batcher.wait_until_idle()

    def _restart_task(self, guild: int) -> None:
        self._failure_messages.pop(guild, None)
        if guild in self._tasks:
            self._tasks.pop(guild).cancel()
        self.start_task(guild)

    async def _publish_backlog(self, guild: int) -> None:
        delay = BATCH_DELAY_SECONDS
        while guild in self._pending_guilds:
            await asyncio.sleep(delay)
            self._pending_guilds.discard(guild)
            try:
                while await self._send_next_message(guild):
                    self._failure_messages.pop(guild, None)
            except Exception as error:
                delay = min(max(2 * delay, INITIAL_RETRY_SECONDS), MAX_RETRY_SECONDS)
                self._record_failure(guild, error, delay)
                self._pending_guilds.add(guild)
            else:
                delay = BATCH_DELAY_SECONDS
                self._failure_messages.pop(guild, None)
        del self._tasks[guild]

    async def _send_next_message(self, guild: int) -> bool:
        """Send one message for `guild`, or switch to its new channel. Return whether work remains."""
        await self._save_cursor(guild)
        cursor = await self._ledger.get_log_cursor(guild)
        if not cursor or not cursor.channel_id:
            return False
        campaign = await self._ledger.get_campaign(guild)
        if _get_log_channel_id(campaign.settings) != cursor.channel_id:
            return await self._switch_channel(cursor, cursor.channel_id)

        pending = await self._get_records_after(cursor, limit=MAX_EMBEDS + 1)
        if not pending:
            return False
        sent_count = await self._post_records(cursor.channel_id, pending)
        last = pending[sent_count - 1].entry
        self._unsaved_updates[guild] = cursor, cursor._replace(season=last.season, number=last.number)
        await self._save_cursor(guild)
        return sent_count < len(pending)

    async def _get_records_after(self, cursor: LogCursor, limit: int | None = None) -> list[EffectiveEntry]:
        campaign = await self._ledger.get_campaign(cursor.guild_id)
        records: list[EffectiveEntry] = []
        for season in range(cursor.season, campaign.season + 1):
            history = await self._ledger.get_history(cursor.guild_id, season)
            start = cursor.number if season == cursor.season else 0
            stop = None if limit is None else start + limit - len(records)
            records += history.records[start:stop]
            if len(records) == limit:
                break
        return records

    async def _post_records(self, channel_id: int, records: Sequence[EffectiveEntry]) -> int:
        """Post as many of `records` as fit in one message, and return their count."""
        embeds = _render_embeds_within_limit(records)
        first = records[0].entry
        last = records[len(embeds) - 1].entry
        heading = f"Entry #{first.number}"
        if len(embeds) > 1:
            heading += f" and {len(embeds) - 1} more"
        # With a nonce, Discord drops the copy that a retry or a quick restart would post. The channel is part of it,
        # because the entry that moves the log goes to two.
        nonce = f"{first.hash[:8]}{last.hash[:8]}{channel_id % 16**8:x}"
        await self._client.get_partial_messageable(channel_id).send(heading, embeds=embeds, nonce=nonce)
        return len(embeds)

    # When the log is moved or cleared.

    async def _switch_channel(self, cursor: LogCursor, old_channel: int) -> bool:
        """Move `cursor` to the entry that changed the channel, and flush `old_channel` in a separate task."""
        unsent = await self._get_records_after(cursor)
        found = _find_channel_change(unsent, old_channel)
        if not found:
            return False
        index, new_channel = found
        change_record = unsent[index]
        task = asyncio.create_task(self._flush_old_channel(cursor.guild_id, old_channel, unsent[:index], change_record))
        self._old_channel_tasks.add(task)
        task.add_done_callback(self._old_channel_tasks.discard)
        new_cursor = cursor._replace(
            channel_id=new_channel, season=change_record.entry.season, number=change_record.entry.number - 1
        )
        self._unsaved_updates[cursor.guild_id] = cursor, new_cursor
        return True

    async def _flush_old_channel(
        self, guild: int, channel_id: int, unsent: list[EffectiveEntry], change_record: EffectiveEntry
    ) -> None:
        """Post `unsent`, then `change_record`. Stop at the first failure, since the old channel may be broken."""
        try:
            while unsent:
                sent_count = await self._post_records(channel_id, unsent)
                del unsent[:sent_count]
            await self._post_records(channel_id, [change_record])
        except NETWORK_ERRORS as error:
            log.warning(
                "The old log channel of guild %s failed to receive its remaining entries: %s",
                guild,
                summarize_error(error),
            )

    # Cursor persistence and failure handling.

    async def _save_cursor(self, guild: int) -> None:
        """Save the pending cursor of `guild`. Sending waits for this, or a full disk would repeat a message forever."""
        if guild in self._unsaved_updates:
            await self._cursor_batcher.submit(None, self._unsaved_updates[guild])
            del self._unsaved_updates[guild]

    async def _save_cursor_batch(self, _: None, jobs: list[Job[_CursorUpdate, None]]) -> None:
        await self._ledger.advance_log_cursors([job.item for job in jobs])
        set_outcomes(jobs, None)

    def _record_failure(self, guild: int, error: Exception, delay: float) -> None:
        unexpected_error = None if isinstance(error, (*NETWORK_ERRORS, StorageError, LedgerCorruptedError)) else error
        log.warning("Log channel of guild %s: %s; retrying in %d s", guild, error, delay, exc_info=unexpected_error)
        campaign = self._ledger.get_cached_campaign(guild)
        channel_id = _get_log_channel_id(campaign.settings) if campaign else None
        self._failure_messages[guild] = describe_post_failure(error, self._client.get_channel(channel_id or 0))


def _get_log_channel_id(settings: Settings) -> int | None:
    return int(settings.log_channel) if settings.log_channel else None


def _find_channel_change(records: Sequence[EffectiveEntry], old_channel: int) -> tuple[int, int | None] | None:
    """Return the index of the first of `records` that replaces `old_channel`, and the new channel id."""
    for index, record in enumerate(records):
        for configured in filter_events(Configured, record.events):
            new_channel = _get_log_channel_id(configured.settings)
            if new_channel != old_channel:
                return index, new_channel
    return None


def _render_embeds_within_limit(records: Sequence[EffectiveEntry]) -> list[discord.Embed]:
    """Return the embeds of the leading `records` that fit in one message. At least one always fits."""
    return take_embeds_within_limit(
        render_entry_embed(record, shown_at=record.entry.at) for record in records[:MAX_EMBEDS]
    )
