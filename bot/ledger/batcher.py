"""Batching of queued jobs by key."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Job[Item, Result]:
    """A queued item, and the future that its submitter awaits."""

    item: Item
    future: asyncio.Future[Result]

    def set_outcome(self, outcome: Result | Exception) -> None:
        """Resolve the future with `outcome`, unless it is already resolved or cancelled."""
        if self.future.done():
            return
        if isinstance(outcome, Exception):
            self.future.set_exception(outcome)
        else:
            self.future.set_result(outcome)


def set_outcomes[Item, Result](jobs: Iterable[Job[Item, Result]], outcome: Result | Exception) -> None:
    for job in jobs:
        job.set_outcome(outcome)


class Batcher[Key: Hashable, Item, Result]:
    """Passes all pending jobs of a key to `process_batch`. Batches of one key never run concurrently."""

    def __init__(self, process_batch: Callable[[Key, list[Job[Item, Result]]], Awaitable[None]]) -> None:
        self._process_batch = process_batch
        self._pending_jobs: dict[Key, list[Job[Item, Result]]] = {}
        self._tasks: dict[Key, asyncio.Task[None]] = {}

    def submit(self, key: Key, item: Item) -> asyncio.Future[Result]:
        """Enqueue `item` under `key`. Cancelling the returned future does not dequeue it."""
        job: Job[Item, Result] = Job(item, asyncio.get_running_loop().create_future())
        self._pending_jobs.setdefault(key, []).append(job)
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._drain_queue(key))
        return job.future

    async def wait_until_idle(self) -> None:
        """Wait until no job is pending or running."""
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def _drain_queue(self, key: Key) -> None:
        try:
            while key in self._pending_jobs:
                jobs = self._pending_jobs.pop(key)
                try:
                    await self._process_batch(key, jobs)
                except Exception as error:
                    set_outcomes(jobs, error)
        finally:
            del self._tasks[key]
