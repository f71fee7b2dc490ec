"""Shared support for commands: the event loop, exit codes and progress output."""

import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NoReturn

import click

from bot.cli.errors import SetupError
from bot.cli.settings import load_settings
from bot.ledger.verify import ProgressCallback, VerificationError
from bot.storage.errors import StorageError

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run

EXIT_FAILURE = 1
EXIT_SETUP_ERROR = 2  # a retry cannot succeed, so a service manager should not restart the process
DISCORD_ID = click.IntRange(1, 2**63 - 1)
_PROGRESS_INTERVAL_SECONDS = 2


def wrap_async_command[**P](command: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
    """Return a synchronous click callback that runs `command` inside `handle_errors`."""

    @wraps(command)
    def run_command(*args: P.args, **kwargs: P.kwargs) -> None:
        with handle_errors():
            run(command(*args, **kwargs))

    return run_command


@contextmanager
def handle_errors() -> Iterator[None]:
    """Convert expected exceptions to an error message and an exit code."""
    try:
        yield
    except SetupError as error:
        exit_with_error(str(error), EXIT_SETUP_ERROR)
    except StorageError as error:
        message = f"The database ({load_settings().database}) cannot be used: {error}."
        if "file is not a database" in str(error):
            message += " Set DATABASE_URL to Warchest's SQLite file or to a new path, or run `warchest restore`."
        exit_with_error(message)
    except (VerificationError, OSError) as error:
        exit_with_error(str(error))


def exit_with_error(message: str, exit_code: int = EXIT_FAILURE) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(exit_code)


def create_progress_reporter(verb: str) -> ProgressCallback:
    """Return a callback that prints the running entry count at most every `_PROGRESS_INTERVAL_SECONDS`."""
    total_count = 0
    last_printed_at = time.monotonic()

    def report_progress(entry_count: int) -> None:
        nonlocal total_count, last_printed_at
        total_count += entry_count
        if time.monotonic() - last_printed_at > _PROGRESS_INTERVAL_SECONDS:
            last_printed_at = time.monotonic()
            click.echo(f"{verb} {total_count:,} entries so far", err=True)

    return report_progress
