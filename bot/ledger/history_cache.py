"""An LRU cache of season histories, which are built from stored entries in a worker thread."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from bot.ledger import hash_chain
from bot.ledger.batcher import Batcher, Job, set_outcomes
from bot.ledger.hash_chain import IntegrityProblem, LedgerCorruptedError
from bot.ledger.requests import SubmitResult
from bot.storage.schema import EntryRow
from bot.storage.store import Store
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.projections.history import History

_MAX_CACHED_ENTRIES = 24_000  # over all guilds, at about 2 KB each
_MAX_PENDING_ENTRIES = 128  # for each cached history


class _CacheKey(NamedTuple):
    guild: int
    current_token: int  # the current season's token, so that keys from before an erasure never match
    season: int


@dataclass(slots=True)
class _CachedHistory:
    """A history and its buffered new entries. Appending copies the history's index, so appends are batched."""

    history: History
    pending: list[tuple[Campaign, EffectiveEntry]] = field(default_factory=list)  # each record with its resulting state

    @property
    def entry_count(self) -> int:
        return len(self.history.records) + len(self.pending)

    def flush_pending(self) -> History:
        if self.pending:
            self.history = self.history.append_projected(self.pending)
            self.pending = []
        return self.history


class HistoryCache:
    """Appends this process's commits to cached histories, and loads all other entries on demand."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache: LRUCache[_CacheKey, _CachedHistory] = LRUCache(_MAX_CACHED_ENTRIES, getsizeof=_get_cache_size)
        self._load_batcher: Batcher[_CacheKey, None, History] = Batcher(self._load_missing_entries)

    async def get_history(self, guild: int, current: Campaign, season: int) -> History:
        """Return the history of `season`, which includes at least the entries of `current`.

        May raise `LedgerCorruptedError`.
        """
        history = self.get_cached(guild, current, season)
        return history or await self._load_batcher.submit(_CacheKey(guild, current.season_token, season), None)

    def get_cached(self, guild: int, current: Campaign, season: int) -> History | None:
        """Return the result of `get_history`, or None if that requires a database read."""
        if not current.season:
            return History.create_empty()
        cached = self._cache.get(_CacheKey(guild, current.season_token, season))
        if cached and (season < current.season or cached.entry_count >= current.last_entry_number):
            return cached.flush_pending()
        return None

    def cache_history(self, guild: int, history: History) -> None:
        """Cache `history`, which must be of the current season."""
        self._cache[_CacheKey(guild, history.campaign.season_token, history.campaign.season)] = _CachedHistory(history)

    def append_entry(self, guild: int, recorded: SubmitResult) -> None:
        """Append `recorded` to its season's cached history, if that ends with the preceding entry."""
        campaign = recorded.campaign
        key = _CacheKey(guild, campaign.season_token, campaign.season)
        cached = self._cache.get(key)
        if not cached or cached.entry_count != campaign.last_entry_number - 1:
            return
        cached.pending.append((campaign, recorded.record))
        if len(cached.pending) == _MAX_PENDING_ENTRIES:
            cached.flush_pending()
        self._cache[key] = cached  # reassigned so that the cache recomputes its size

    def invalidate_guild(self, guild: int) -> None:
        for key in [key for key in self._cache if key.guild == guild]:
            del self._cache[key]

    def invalidate_closed_seasons(self, guild: int, current: Campaign) -> None:
        for season in range(1, current.season):
            self._cache.pop(_CacheKey(guild, current.season_token, season), None)

    async def _load_missing_entries(self, key: _CacheKey, jobs: list[Job[None, History]]) -> None:
        cached = self._cache.get(key) or _CachedHistory(History.create_empty())
        history = cached.flush_pending()
        async with self._store.open_reader() as reader:
            rows = await reader.get_entry_rows(key.guild, key.season, after=history.campaign.last_entry_number)
            # Only a read from the season's first entry can return redacted entries, because `Campaigns` reloads
            # a ledger after another process appends to it.
            redaction_rows = [] if history.records else await reader.get_rows_without_interaction(key.guild)
        if rows:
            history = await asyncio.to_thread(extend_history, history, rows, redaction_rows)
            self._cache[key] = _CachedHistory(history)
        elif not history.records:
            raise LedgerCorruptedError([IntegrityProblem(key.season, None, "is missing")])
        set_outcomes(jobs, history)


def extend_history(history: History, rows: Sequence[EntryRow], redaction_rows: Sequence[EntryRow]) -> History:
    """Verify `rows` and return `history` with them applied. `redaction_rows` must include their redactions."""
    return hash_chain.project_rows(
        history, rows, history.campaign.head_hash or None, hash_chain.collect_redactions(redaction_rows)
    )


def _get_cache_size(cached: _CachedHistory) -> int:
    """Return the entry count, capped so that the longest season fits in the cache and does not evict all others."""
    return min(cached.entry_count, _MAX_CACHED_ENTRIES // 2)
