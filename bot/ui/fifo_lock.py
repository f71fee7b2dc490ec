"""A keyed FIFO lock that does not suspend an uncontended caller."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class KeyedFifoLock:
    """Keeps a queue of tickets for each key, such as a guild id or a message id."""

    def __init__(self) -> None:
        self._queues: dict[int, dict[asyncio.Event, None]] = {}  # a dict is ordered, and has O(1) removal

    def get_queue_length(self, key: int) -> int:
        """Return the number of tickets for `key`, including the holder's."""
        return len(self._queues.get(key, ()))

    @contextmanager
    def enqueue_ticket(self, key: int) -> Iterator[asyncio.Event]:
        """Yield a ticket that is set once all earlier tickets for `key` are released. Release it on exit."""
        queue = self._queues.setdefault(key, {})
        ticket = asyncio.Event()
        if not queue:
            ticket.set()
        queue[ticket] = None
        try:
            yield ticket
        finally:
            del queue[ticket]
            if queue:
                next(iter(queue)).set()
            else:
                del self._queues[key]
