"""Periodic cleanup of expired button payloads, interrupted erasures and deleted text in SQLite's files."""

import asyncio
import logging
import time

from bot.ledger.repository import CampaignRepository
from bot.storage import erasure
from bot.storage.errors import StorageError
from bot.storage.store import Store

log = logging.getLogger(__name__)

PAYLOAD_TTL_SECONDS = 7 * 24 * 3600
WAL_TRUNCATE_TIMEOUT_SECONDS = 10.0  # for readers that block the truncation of the WAL
_CLEANUP_INTERVAL_SECONDS = 3600
_POLL_INTERVAL_SECONDS = 10


class CleanupWorker:
    """Runs the cleanup hourly, and at the next poll after any step fails."""

    def __init__(self, store: Store, campaigns: CampaignRepository) -> None:
        self._store = store
        self._campaigns = campaigns
        self._next_cleanup_time = 0.0

    async def run_forever(self) -> None:
        while True:
            if time.monotonic() >= self._next_cleanup_time:
                await self.run_cleanup()
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)

    def schedule_retry(self) -> None:
        self._next_cleanup_time = 0.0

    async def run_cleanup(self) -> None:
        self._next_cleanup_time = time.monotonic() + _CLEANUP_INTERVAL_SECONDS
        try:
            async with self._store.begin_transaction() as transaction:
                await transaction.delete_expired_payloads(before=time.time() - PAYLOAD_TTL_SECONDS)
            async with self._store.open_reader() as reader:
                tombstoned_guilds = await reader.list_guilds_being_erased()
            for guild in tombstoned_guilds:
                async with self._campaigns.get_lock(guild):
                    await erasure.finish_erasure(self._store, guild)
        except StorageError as error:
            log.warning("Deleting expired and erased rows failed, and will be retried: %s", error)
            self.schedule_retry()
        else:
            await self.purge_deleted_text()

    async def purge_deleted_text(self) -> None:
        """Remove deleted text from SQLite's files, or schedule a retry. The daily backup vacuums a large file."""
        await erasure.vacuum_if_pending(self._store, only_if_quick=True)
        try:
            if await erasure.truncate_wal(self._store, WAL_TRUNCATE_TIMEOUT_SECONDS):
                return
            log.warning("Deleted text remains in the WAL until a long-running read transaction ends")
        except StorageError as error:
            log.warning("Truncating the WAL failed, so deleted text may remain in it: %s", error)
        self.schedule_retry()
