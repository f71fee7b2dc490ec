"""Loading and caching of each guild's latest state, and suspension of guilds whose ledger is corrupt."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress

from cachetools import LRUCache, TTLCache

from bot.ledger.batcher import Batcher, Job, set_outcomes
from bot.ledger.hash_chain import IntegrityProblem, LedgerCorruptedError
from bot.ledger.history_cache import HistoryCache, extend_history
from bot.ledger.verify import VerificationReport, verify_guild_with_reader, verify_season
from bot.storage import erasure
from bot.storage.errors import StorageError
from bot.storage.queries import Reader
from bot.storage.schema import EntryRow, GuildSuspension, build_erasure_marker
from bot.storage.store import Store
from rules.model.campaign import Campaign
from rules.projections.history import History

log = logging.getLogger(__name__)

_MAX_KILOBYTES = 300_000  # of cached states, over all guilds; about 1,000 clubs
_MAX_GUILD_COUNT = 30_000
REVERIFY_INTERVAL_SECONDS = 60.0  # TTL of a failed verification's result
SHARED_CACHE_TTL_SECONDS = 2.0  # interval between staleness checks of a cached state, on PostgreSQL
_STALENESS_CHECK_TIMEOUT_SECONDS = 1.0


class CampaignRepository:
    """Caches the latest states.

    Every method that modifies them, except `get_campaign` and `verify_ledger`, requires `get_lock(guild)`.
    """

    def __init__(self, store: Store, histories: HistoryCache) -> None:
        self._store = store
        self._histories = histories
        self._cache: LRUCache[int, Campaign] = LRUCache(_MAX_KILOBYTES, getsizeof=estimate_state_kilobytes)
        self._recently_validated: TTLCache[int, None] = TTLCache(_MAX_GUILD_COUNT, SHARED_CACHE_TTL_SECONDS)
        self._locks: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._load_batcher: Batcher[int, None, Campaign] = Batcher(self._load_for_jobs)
        self._unsaved_suspensions: dict[int, GuildSuspension] = {}
        self._cached_problems: TTLCache[int, list[IntegrityProblem]] = TTLCache(
            _MAX_GUILD_COUNT, REVERIFY_INTERVAL_SECONDS
        )

    def get_lock(self, guild: int) -> asyncio.Lock:
        """Return the per-guild lock that serializes loading, writing, suspending and erasing the ledger."""
        return self._locks[guild]

    def get_cached(self, guild: int) -> Campaign | None:
        return self._cache.get(guild)

    async def get_campaign(self, guild: int) -> Campaign:
        """Return the latest state of `guild` for a read-only command.

        Raise `LedgerCorruptedError` if the guild is suspended.
        """
        campaign = self.get_cached(guild)
        if campaign and not await self._is_stale(guild, campaign):
            return campaign
        return await self._load_batcher.submit(guild, None)

    async def verify_ledger(self, guild: int, season: int | None = None) -> VerificationReport:
        """Verify all seasons, or only `season` and the current one, and that the last known entry is present."""
        cached_state = self.get_cached(guild)
        async with self._store.open_reader(snapshot=True) as reader:
            if season is None:
                report = await verify_guild_with_reader(reader, guild)
            else:
                report = await verify_season(reader, guild, season, cached_state)
            suspension = await self._get_suspension(reader, guild)
            if not suspension:
                suspension = await self._build_checked_suspension(reader, guild, cached_state)
        report.require_entry(suspension.season, suspension.number)
        if report.problems:
            self._cached_problems[guild] = report.problems
        elif report.is_complete:
            self._cached_problems.pop(guild, None)
        return report

    def cache_campaign(self, guild: int, campaign: Campaign) -> None:
        self._cache[guild] = campaign
        if self._store.is_shared:
            self._recently_validated[guild] = None

    def invalidate_cache(self, guild: int) -> None:
        """Evict `guild` from the caches, so that the next command reloads its ledger."""
        self._cache.pop(guild, None)
        self._histories.invalidate_guild(guild)

    async def load_campaign(self, guild: int) -> Campaign:
        """Read and cache the current season of `guild`. Raise `LedgerCorruptedError` if the guild is suspended."""
        async with self._store.open_reader() as reader:
            head = await reader.get_head_row(guild)
            suspension = await self._get_suspension(reader, guild)
            rows = await reader.get_entry_rows(guild, head.season) if head and not suspension else []
        if head == build_erasure_marker(guild):
            await erasure.finish_erasure(self._store, guild)  # interrupted, or running in another process
            self._unsaved_suspensions.pop(guild, None)
            return await self.load_campaign(guild)
        if suspension:
            await self._resume_guild(guild)
            return await self.load_campaign(guild)
        self._cached_problems.pop(guild, None)
        if head is None:
            # An empty campaign is never cached, so that an import cannot make the cache stale.
            return History.create_empty().campaign

        try:
            history = await asyncio.to_thread(_build_current_history, head, rows)
        except LedgerCorruptedError:
            await self.suspend_guild(guild)
            raise
        self._histories.invalidate_closed_seasons(guild, history.campaign)
        self._histories.cache_history(guild, history)
        self.cache_campaign(guild, history.campaign)
        return history.campaign

    async def suspend_guild(self, guild: int) -> None:
        """Suspend `guild` in all processes and across restarts, until its whole ledger passes verification."""
        cached_state = self.get_cached(guild)
        self.invalidate_cache(guild)
        self._unsaved_suspensions.setdefault(guild, _build_suspension(guild, cached_state))
        try:
            async with self._store.begin_transaction() as transaction:
                if not await transaction.get_suspension(guild):
                    await transaction.save_rows(
                        [await self._build_checked_suspension(transaction, guild, cached_state)]
                    )
        except StorageError as error:
            log.warning("Saving the suspension of server %s failed, so it lasts only until a restart: %s", guild, error)
        else:
            del self._unsaved_suspensions[guild]

    def clear_guild_state(self, guild: int) -> None:
        self.invalidate_cache(guild)
        self._unsaved_suspensions.pop(guild, None)
        self._cached_problems.pop(guild, None)

    async def _resume_guild(self, guild: int) -> None:
        """Remove the suspension of `guild` if its ledger verifies, or raise `LedgerCorruptedError`."""
        problems = self._cached_problems.get(guild)
        if problems:
            raise LedgerCorruptedError(problems)  # a full verification is too slow to run for every command
        report = await self.verify_ledger(guild)
        if report.problems:
            raise LedgerCorruptedError(report.problems)
        async with self._store.begin_transaction() as transaction:
            await transaction.delete_suspension(guild)
        self._unsaved_suspensions.pop(guild, None)
        log.info("The ledger of server %s passed verification, so its suspension is removed", guild)

    async def _get_suspension(self, reader: Reader, guild: int) -> GuildSuspension | None:
        return await reader.get_suspension(guild) or self._unsaved_suspensions.get(guild)

    async def _build_checked_suspension(
        self, reader: Reader, guild: int, cached_state: Campaign | None
    ) -> GuildSuspension:
        """Return a suspension at the last entry of `cached_state`, or at 0 if another process erased that ledger."""
        if cached_state and self._store.is_shared and await _was_erased(reader, guild, cached_state):
            return _build_suspension(guild, None)
        return _build_suspension(guild, cached_state)

    async def _load_for_jobs(self, guild: int, jobs: list[Job[None, Campaign]]) -> None:
        async with self.get_lock(guild):
            # Recheck under the lock, because the first check may have raced with a write by this process.
            campaign = self.get_cached(guild)
            if campaign and await self._is_stale(guild, campaign):
                self.invalidate_cache(guild)
            set_outcomes(jobs, self.get_cached(guild) or await self.load_campaign(guild))

    async def _is_stale(self, guild: int, campaign: Campaign) -> bool:
        """Return whether another process changed or suspended the ledger. Return False during an outage."""
        if not self._store.is_shared or guild in self._recently_validated:
            return False
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(_STALENESS_CHECK_TIMEOUT_SECONDS), self._store.open_reader() as reader:
                head = await reader.get_head_row(guild)
                if head is None or head.hash != campaign.head_hash or await reader.get_suspension(guild):
                    return True
        self._recently_validated[guild] = None
        return False


async def _was_erased(reader: Reader, guild: int, cached_state: Campaign) -> bool:
    """Return whether the ledger of `cached_state` was erased, even if `guild` now has a new ledger."""
    if await reader.is_being_erased(guild):
        return True
    openings = await reader.get_opening_rows(guild, [cached_state.season])
    if openings:
        return not openings[0].hash.startswith(f"{cached_state.season_token:08x}")  # the token is the hash's prefix
    # An erasure also deletes the balances, so remaining balances indicate lost entries instead.
    return not await reader.get_balances(guild, cached_state.season)


def _build_current_history(head: EntryRow, rows: list[EntryRow]) -> History:
    if not rows or rows[-1] != head:
        raise LedgerCorruptedError(
            [IntegrityProblem(head.season, None, "has an entry whose season or number cannot be read")]
        )
    # A redaction follows its targets, so `rows` includes all redactions of the current season.
    return extend_history(History.create_empty(), rows, redaction_rows=rows)


def estimate_state_kilobytes(campaign: Campaign) -> int:
    """Estimate the memory of `campaign`, at a measured 6 KB per retinue, 8 per latest roll and 0.75 per roll."""
    roll_count = len(campaign.battles.by_entry_id)
    return 1 + int(6 * len(campaign.retinues) + 8 * len(campaign.latest_rolls) + 0.75 * roll_count)


def _build_suspension(guild: int, cached_state: Campaign | None) -> GuildSuspension:
    if cached_state is None:
        return GuildSuspension(guild_id=guild, season=0, number=0)
    return GuildSuspension(guild_id=guild, season=cached_state.season, number=cached_state.last_entry_number)
