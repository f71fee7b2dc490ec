"""Handling SIGINT and SIGTERM."""

import asyncio
import signal


def create_shutdown_event() -> asyncio.Event:
    """Return an event that SIGINT or SIGTERM sets. Uses `signal.signal`, as Windows lacks `add_signal_handler`."""
    shutdown_event = asyncio.Event()
    loop = asyncio.get_running_loop()

    def handle_signal(_signal_number: int, _frame: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(shutdown_event.set)

    signal.signal(signal.SIGINT, handle_signal)
    signal.signal(signal.SIGTERM, handle_signal)
    return shutdown_event
