"""The ledger service, which is the single entry point to every guild's campaign."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from secrets import SystemRandom

from cachetools import FIFOCache

from bot.ledger import hash_chain
from bot.ledger.cards import CardRepository
from bot.ledger.cleanup import PAYLOAD_TTL_SECONDS, CleanupWorker
from bot.ledger.export import export_ledgers
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.history_cache import HistoryCache
from bot.ledger.repository import CampaignRepository
from bot.ledger.requests import ActionRequest, DuplicateInteractionError, SubmitResult
from bot.ledger.verify import VerificationReport
from bot.ledger.writer import GuildWriteQueue
from bot.storage import erasure
from bot.storage.errors import CommitOutcomeUnknownError, StorageError
from bot.storage.schema import CardRow, LogCursor, StoredPayload, build_erasure_marker
from bot.storage.store import Store
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign
from rules.projections.history import History
from rules.tables.dice import Roller

MAX_STORED_PAYLOADS = 1000  # stored button payloads per guild
_random = SystemRandom()


def roll_fair_die(sides: int) -> int:
    return _random.randint(1, sides)


class LedgerService:
    """Reads and writes campaigns.

    Methods may raise `StorageError`, or `LedgerCorruptedError` for a suspended guild's state.
    """

    def __init__(self, store: Store, roller: Roller = roll_fair_die) -> None:
        self.store = store
        self.roller = roller
        self.cards = CardRepository(store)
        self._histories = HistoryCache(store)
        self._campaigns = CampaignRepository(store, self._histories)
        self._write_queues = GuildWriteQueue(store, self._campaigns, self._histories, roller)
        self._seen_interactions: FIFOCache[int, None] = FIFOCache(10_000)
        self._cleanup_worker = CleanupWorker(store, self._campaigns)

    async def submit(self, request: ActionRequest) -> SubmitResult:
        """Record `request`, and return when its entry is durable.

        If `ActionRejectedError` is raised, nothing was recorded.
        """
        if request.interaction_id in self._seen_interactions:
            raise DuplicateInteractionError
        self._seen_interactions[request.interaction_id] = None
        return await self._write_queues.submit(request)

    def get_cached_campaign(self, guild: int) -> Campaign | None:
        """Return the latest state of `guild`, or None if it is not cached."""
        return self._campaigns.get_cached(guild)

    async def get_campaign(self, guild: int) -> Campaign:
        """Return the latest state of `guild`, which is empty if it has no entries."""
        return await self._campaigns.get_campaign(guild)

    async def get_history(self, guild: int, season: int | None = None) -> History:
        """Return the history of `season`, which defaults to the current season."""
        current = await self.get_campaign(guild)
        latest_season = max(current.season, 1)
        if season is not None and not 1 <= season <= latest_season:
            raise ActionRejectedError(f"There is no season {season}. The current one is season {latest_season}.")
        try:
            return await self._histories.get_history(guild, current, season or current.season)
        except LedgerCorruptedError:
            await self.report_corruption(guild)
            raise

    async def is_history_cached(self, guild: int, season: int | None = None) -> bool:
        """Return whether the history of `season` is cached."""
        current = await self.get_campaign(guild)
        return self._histories.get_cached(guild, current, season or current.season) is not None

    async def get_season_names(self, guild: int, seasons: Collection[int]) -> dict[int, str]:
        """Return the name by season number, newest first, for those of `seasons` that exist."""
        async with self.store.open_reader() as reader:
            openings = await reader.get_opening_rows(guild, seasons)
        try:
            return {row.season: hash_chain.read_season_name(row) for row in openings}
        except LedgerCorruptedError:
            await self.report_corruption(guild)
            raise

    async def get_head_hash(self, guild: int) -> str | None:
        """Return the hash of the latest entry of `guild`, even in a corrupt ledger, or None if it has no entries."""
        async with self.store.open_reader() as reader:
            head = await reader.get_head_row(guild)
        if head is None or head == build_erasure_marker(guild):
            return None
        return head.hash

    async def verify_ledger(self, guild: int, season: int | None = None) -> VerificationReport:
        """Verify the stored ledger, including that it is not truncated, and suspend `guild` if it is corrupt.

        If `season` is given, verify only it and the current season, unless either is corrupt.
        """
        if season is not None:
            report = await self._campaigns.verify_ledger(guild, season)
            if not report.problems:
                return report
        report = await self._campaigns.verify_ledger(guild)
        if report.problems:
            await self.report_corruption(guild)
        return report

    async def report_corruption(self, guild: int) -> None:
        """Suspend `guild` until its whole ledger passes verification. A false positive costs one verification."""
        async with self._campaigns.get_lock(guild):
            await self._campaigns.suspend_guild(guild)

    async def export_lines(self, guild: int) -> list[bytes]:
        """Return the export lines of `guild`, for `export.compress_lines`. A corrupt ledger can be exported."""
        return [line async for lines in export_ledgers(self.store, [guild]) for line in lines]

    async def get_log_cursor(self, guild: int) -> LogCursor | None:
        """Return the log cursor of `guild`, or None if it never had a log channel."""
        async with self.store.open_reader() as reader:
            return await reader.get_log_cursor(guild)

    async def get_guilds_with_log_backlog(self) -> Sequence[int]:
        """Return the ids of the guilds with entries not yet sent to their log channel."""
        async with self.store.open_reader() as reader:
            return await reader.get_guilds_with_log_backlog()

    async def advance_log_cursors(self, moves: Iterable[tuple[LogCursor, LogCursor]]) -> None:
        """Apply each (expected, updated) cursor pair in one commit. Skip a cursor that no longer equals `expected`."""
        async with self.store.begin_transaction() as transaction:
            for expected, updated in moves:
                await transaction.advance_log_cursor(expected, updated)

    async def get_pending_cards(self, guild: int) -> list[CardRow]:
        """Return the pending cards of `guild`. None belongs to a `submit` call that has yet to return."""
        async with self._campaigns.get_lock(guild):
            return await self.cards.get_pending_cards(guild)

    async def store_payloads(self, guild: int, buttons: Mapping[str, bytes]) -> None:
        """Store the payloads in `buttons` by key, subject to `PAYLOAD_TTL_SECONDS` and `MAX_STORED_PAYLOADS`."""
        now = time.time()
        rows = [StoredPayload(guild_id=guild, key=key, held_at=now, contents=data) for key, data in buttons.items()]
        if not rows:
            return
        async with self.store.begin_transaction() as transaction:
            await transaction.save_rows(rows)
            await transaction.trim_stored_payloads(guild, keep=MAX_STORED_PAYLOADS)

    async def get_stored_payload(self, guild: int, key: str) -> bytes | None:
        """Return the payload stored under `key`, or None if it expired or was evicted."""
        async with self.store.open_reader() as reader:
            return await reader.get_stored_payload(guild, key, since=time.time() - PAYLOAD_TTL_SECONDS)

    async def erase_guild(self, guild: int, exported_head: str) -> None:
        """Delete all data of `guild`. Raise `ActionRejectedError` unless its head hash starts with `exported_head`."""
        async with self._campaigns.get_lock(guild):
            self._campaigns.invalidate_cache(guild)
            async with self.store.begin_transaction() as transaction:
                await transaction.lock_ledgers([guild])
                head = await transaction.get_head_row(guild)
                is_head_unchanged = head is not None and head.hash.startswith(exported_head)
                if is_head_unchanged:
                    await erasure.begin_erasure(transaction, guild)
            if not is_head_unchanged:
                raise ActionRejectedError("The ledger has changed since that export. Use /campaign erase again.")
            self._campaigns.clear_guild_state(guild)
            self.cards.discard_guild(guild)
            try:
                await erasure.finish_erasure(self.store, guild)
            except StorageError as error:
                self._cleanup_worker.schedule_retry()
                raise CommitOutcomeUnknownError(f"the erasure has begun, and will be resumed: {error}") from error
        await self._cleanup_worker.purge_deleted_text()

    async def run_cleanup(self) -> None:
        """Delete expired payloads, resume interrupted erasures and truncate the WAL. Log any storage error."""
        await self._cleanup_worker.run_cleanup()

    async def run_periodic_cleanup(self) -> None:
        """Repeat `run_cleanup` periodically, until cancelled."""
        await self._cleanup_worker.run_forever()
