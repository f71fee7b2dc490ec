"""Atomic file writes: after a crash, each file is either complete or absent."""

import asyncio
import glob
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_TEMPORARY_FILE_TTL_SECONDS = 24 * 3600


@dataclass
class PendingFile:
    temporary_path: Path
    destination: Path | None  # None discards the file


@asynccontextmanager
async def write_atomically(destination: Path) -> AsyncIterator[PendingFile]:
    """Yield an empty, private temporary file. On success, sync it and rename it to its `destination` attribute."""
    descriptor, name = tempfile.mkstemp(dir=destination.parent, prefix=f".{destination.name}.", suffix=".partial")
    os.close(descriptor)
    pending = PendingFile(temporary_path=Path(name), destination=destination)
    try:
        yield pending
        if pending.destination:
            with pending.temporary_path.open("r+b") as file:
                await asyncio.to_thread(os.fsync, file.fileno())
            pending.temporary_path.replace(pending.destination)
            await asyncio.to_thread(sync_directory, destination.parent)
    finally:
        with suppress(OSError):  # on Windows, a cancelled copy may still have the file open
            for path in destination.parent.glob(f"{glob.escape(pending.temporary_path.name)}*"):
                path.unlink()


def sync_directory(directory: Path) -> None:
    """Make renames and deletions in `directory` durable. Windows and some network file systems do not support it."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def delete_stale_temporary_files(directory: Path, prefix: str) -> None:
    """Delete the temporary files, and their SQLite journals, that killed processes left in `directory`."""
    for path in directory.glob(f".{glob.escape(prefix)}*.partial*"):
        if abs(time.time() - path.stat().st_mtime) > _TEMPORARY_FILE_TTL_SECONDS:
            path.unlink()
