"""Group commit of the pending rows of all guilds."""

import asyncio

from bot.ledger.batcher import Batcher, Job, set_outcomes
from bot.storage.errors import CommitOutcomeUnknownError, DatabaseUnavailableError, StorageError
from bot.storage.store import AppendBatch, Store


class GroupCommitter:
    """Commits, in one transaction, all appends that were queued during the previous commit."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._batcher: Batcher[None, AppendBatch, None] = Batcher(self._commit_batch)

    def commit(self, append: AppendBatch) -> asyncio.Future[None]:
        """Enqueue `append`, and return a future that resolves when its rows are durable."""
        return self._batcher.submit(None, append)

    async def _commit_batch(self, _: None, jobs: list[Job[AppendBatch, None]]) -> None:
        try:
            await self._store.append_batches([job.item for job in jobs])
        except CommitOutcomeUnknownError as error:
            set_outcomes(jobs, error)  # each guild's write queue checks whether its entries were committed
        except StorageError:
            await self._commit_individually(jobs)
        else:
            set_outcomes(jobs, None)

    async def _commit_individually(self, jobs: list[Job[AppendBatch, None]]) -> None:
        """Commit each job separately, which isolates one guild's error and retries a dropped connection."""
        for index, job in enumerate(jobs):
            try:
                await self._store.append_batches([job.item])
            except CommitOutcomeUnknownError as error:
                job.set_outcome(error)
            except DatabaseUnavailableError as error:
                set_outcomes(jobs[index:], error)
                return
            except StorageError as error:
                job.set_outcome(error)
            else:
                job.set_outcome(None)
