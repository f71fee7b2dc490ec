"""Concurrency limits for slow jobs (exports, audits, charts), so that no guild can starve another."""

import asyncio
from contextlib import ExitStack

from bot.ui.fifo_lock import KeyedFifoLock
from rules.errors import ActionRejectedError

MAX_QUEUED_JOBS = 5  # per guild, excluding the running job
MAX_RUNNING_JOBS = 4  # over all guilds; that leaves threads and database connections for play


class JobLimiter:
    """Runs each guild's slow jobs one at a time. A job is the task that handles one interaction."""

    def __init__(self) -> None:
        self._guild_locks = KeyedFifoLock()
        self._semaphore = asyncio.Semaphore(MAX_RUNNING_JOBS)
        self._slots: dict[asyncio.Task[object] | None, ExitStack] = {}

    async def acquire_slot(self, guild: int) -> None:
        """Wait for a slot, held until `release_slot`. Reject the job if the queue of `guild` is full."""
        task = asyncio.current_task()
        if task in self._slots:
            return
        if self._guild_locks.get_queue_length(guild) > MAX_QUEUED_JOBS:
            raise ActionRejectedError(
                f"This server already has {MAX_QUEUED_JOBS} exports, audits, charts or other slow jobs waiting.\n"
                "Try again once they are answered. Play goes on meanwhile."
            )
        exit_stack = self._slots[task] = ExitStack()
        ticket = exit_stack.enter_context(self._guild_locks.enqueue_ticket(guild))
        await ticket.wait()
        await self._semaphore.acquire()
        exit_stack.callback(self._semaphore.release)

    def release_slot(self) -> None:
        """Release the current task's slot or queue position, if it has either."""
        if not self._slots:
            return
        exit_stack = self._slots.pop(asyncio.current_task(), None)
        if exit_stack:
            exit_stack.close()
