"""The per-guild write queue.

A queue takes all of its pending requests, executes them in order, and passes their rows to the group committer. It
publishes the new state and resolves the callers' futures only after those rows are durable.
"""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.ledger.amendments import prepare_amendment_rows
from bot.ledger.batcher import Batcher, Job, set_outcomes
from bot.ledger.cards import build_pending_card
from bot.ledger.committer import GroupCommitter
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.history_cache import HistoryCache
from bot.ledger.prepare import prepare_group_rows, prepare_rows
from bot.ledger.repository import CampaignRepository
from bot.ledger.requests import ActionRequest, DuplicateInteractionError, SubmitResult
from bot.storage.errors import CommitOutcomeUnknownError, StorageError, WriteConflictError
from bot.storage.store import AppendBatch, Store
from bot.storage.transaction import StoredRow
from rules.model.campaign import Campaign
from rules.projections.history import History
from rules.tables.dice import Roller

log = logging.getLogger(__name__)

_WriteJob = Job[ActionRequest, SubmitResult]

_MAX_RETRIES = 4


@dataclass(slots=True)
class _Batch:
    """Requests that are executed but not yet durable."""

    jobs: list[_WriteJob]
    before: Campaign
    after: Campaign
    outcomes: list[SubmitResult | Exception] = field(default_factory=list)  # one for each job
    rows: list[StoredRow] = field(default_factory=list)
    history: History | None = None  # set by an amendment, which changes how earlier entries read

    def get_results_by_hash(self) -> dict[str, SubmitResult]:
        return {outcome.record.entry.hash: outcome for outcome in self.outcomes if isinstance(outcome, SubmitResult)}


class GuildWriteQueue:
    """Executes and commits each guild's requests in FIFO order."""

    def __init__(self, store: Store, campaigns: CampaignRepository, histories: HistoryCache, roller: Roller) -> None:
        self._store = store
        self._campaigns = campaigns
        self._histories = histories
        self._roller = roller
        self._committer = GroupCommitter(store)
        self._batcher: Batcher[int, ActionRequest, SubmitResult] = Batcher(self._process_jobs)

    def submit(self, request: ActionRequest) -> asyncio.Future[SubmitResult]:
        return self._batcher.submit(request.guild_id, request)

    async def _process_jobs(self, guild: int, pending_jobs: list[_WriteJob]) -> None:
        async with self._campaigns.get_lock(guild):
            for jobs in _split_batches(pending_jobs):
                try:
                    await self._write_batch(guild, jobs)
                except Exception as error:
                    set_outcomes(jobs, error)

    # The normal path.

    async def _write_batch(self, guild: int, jobs: list[_WriteJob]) -> None:
        campaign = self._campaigns.get_cached(guild)
        if campaign is None:
            campaign = await self._campaigns.load_campaign(guild)
            jobs = await self._resolve_recorded_jobs(guild, jobs, unconfirmed={})
        batch = await self._prepare_batch(guild, campaign, jobs)
        try:
            await self._commit_batch(guild, batch)
        except (WriteConflictError, CommitOutcomeUnknownError) as error:
            batch = await self._retry_batch(guild, batch, error)
        self._publish_batch(guild, batch)

    async def _prepare_batch(self, guild: int, campaign: Campaign, jobs: list[_WriteJob]) -> _Batch:
        batch = _Batch(jobs=jobs, before=campaign, after=campaign)
        for job in jobs:
            request = job.item
            try:
                if request.action.needs_history:
                    history = await self._get_history(guild, batch.after)
                    rows, result, batch.history = await asyncio.to_thread(
                        prepare_amendment_rows, history, request, self._roller
                    )
                elif request.additional:
                    rows, result = await asyncio.to_thread(prepare_group_rows, batch.after, request, self._roller)
                else:
                    rows, result = prepare_rows(batch.after, request, self._roller)
            except Exception as error:  # a rejection or a bug must not affect the other jobs
                batch.outcomes.append(error)
            else:
                batch.rows += rows
                batch.outcomes.append(replace(result, previous_campaign=batch.after))
                for recorded in (result, *result.additional):
                    if request.channel_id:
                        batch.rows.append(build_pending_card(guild, request.channel_id, recorded.record.entry))
                    batch.after = recorded.campaign
        return batch

    async def _get_history(self, guild: int, campaign: Campaign) -> History:
        try:
            return await self._histories.get_history(guild, campaign, campaign.season)
        except LedgerCorruptedError:
            await self._campaigns.suspend_guild(guild)
            raise

    async def _commit_batch(self, guild: int, batch: _Batch) -> None:
        # Where another process may have written, even a rejection must be checked against the stored head.
        if batch.rows or (batch.jobs and self._store.is_shared):
            await self._committer.commit(
                AppendBatch(guild_id=guild, expected_head_hash=batch.before.head_hash, rows=batch.rows)
            )

    def _publish_batch(self, guild: int, batch: _Batch) -> None:
        if batch.rows:
            self._campaigns.cache_campaign(guild, batch.after)
        if batch.history:
            self._histories.cache_history(guild, batch.history)
        # Rejections are also deferred, because one may depend on another job whose commit fails.
        for job, outcome in zip(batch.jobs, batch.outcomes, strict=True):
            if isinstance(outcome, SubmitResult):
                for recorded in (outcome, *outcome.additional):
                    self._histories.append_entry(guild, recorded)
            job.set_outcome(outcome)

    # Recovery, from a write conflict or a commit with an unknown outcome.

    async def _retry_batch(self, guild: int, batch: _Batch, error: StorageError) -> _Batch:
        """Reload the ledger, resolve the recorded jobs of `batch`, commit the others, and return the final batch."""
        unconfirmed: dict[str, SubmitResult] = {}  # entries of ours that may have been committed
        retries = 0
        while True:
            self._campaigns.invalidate_cache(guild)
            if isinstance(error, CommitOutcomeUnknownError):
                unconfirmed |= batch.get_results_by_hash()
            if retries == _MAX_RETRIES or not isinstance(error, WriteConflictError | CommitOutcomeUnknownError):
                raise _build_final_error(error, unconfirmed)
            retries += 1
            log.warning("Reading the ledger of server %s again, after a commit failed: %s", guild, error)
            try:
                campaign = await self._campaigns.load_campaign(guild)
                jobs = await self._resolve_recorded_jobs(guild, batch.jobs, unconfirmed)
                batch = await self._prepare_batch(guild, campaign, jobs)
                await self._commit_batch(guild, batch)
            except StorageError as next_error:
                error = next_error
            except LedgerCorruptedError as corruption:
                raise _build_final_error(corruption, unconfirmed) from None
            else:
                return batch

    async def _resolve_recorded_jobs(
        self, guild: int, jobs: list[_WriteJob], unconfirmed: Mapping[str, SubmitResult]
    ) -> list[_WriteJob]:
        """Resolve the `jobs` that are already stored, as `unconfirmed` or as duplicates, and return the others."""
        async with self._store.open_reader() as reader:
            hashes = await reader.get_interaction_hashes(guild, [job.item.interaction_id for job in jobs])
        remaining_jobs = []
        for job in jobs:
            entry_hash = hashes.get(job.item.interaction_id)
            if entry_hash is None:
                remaining_jobs.append(job)
            elif entry_hash in unconfirmed:
                job.set_outcome(unconfirmed[entry_hash])
            else:
                job.set_outcome(DuplicateInteractionError())
        return remaining_jobs


def _build_final_error(error: Exception, unconfirmed: Mapping[str, SubmitResult]) -> Exception:
    """Return the error to raise for `error`. While `unconfirmed` has entries, the outcome must stay unknown."""
    if unconfirmed:
        return CommitOutcomeUnknownError(str(error))
    if isinstance(error, CommitOutcomeUnknownError):
        return StorageError(str(error))  # the commit held no entry
    return error


def _split_batches(pending_jobs: list[_WriteJob]) -> Iterator[list[_WriteJob]]:
    """Split `pending_jobs` into batches. An amendment reads the stored history, so it gets its own batch."""
    batch: list[_WriteJob] = []
    for job in pending_jobs:
        if not job.item.action.needs_history:
            batch.append(job)
            continue
        if batch:
            yield batch
            batch = []
        yield [job]
    if batch:
        yield batch
