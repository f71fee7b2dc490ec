"""Detection of an open SQLite file that was deleted, replaced or overwritten.

SQLite itself keeps writing to its open file descriptor, and those writes would be lost at the next start.
"""

import logging
import os
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import aiosqlite

log = logging.getLogger(__name__)

_WAL_FORMAT_VERSIONS = b"\x02\x02"  # header bytes 18 and 19; a backup is never in WAL mode


class DatabaseFileMonitor:
    """Monitors a file that SQLite has opened in WAL mode.

    Close it after SQLite's connections, because closing any descriptor releases the process's locks on the file.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("rb", buffering=0)
        self._change_counter = 0
        self._is_recovery_attempted = False

    def close(self) -> None:
        self._file.close()

    def is_file_lost(self) -> bool:
        """Return whether the path no longer holds the opened database.

        An overwrite is detected from the header, because a touch or a checkpoint also changes the modification time.
        """
        if not self._has_same_inode():
            return True
        self._file.seek(0)
        header = self._file.read(28)
        change_counter = int.from_bytes(header[24:28])  # SQLite never decrements it
        if header[18:20] != _WAL_FORMAT_VERSIONS or change_counter < self._change_counter:
            return True
        self._change_counter = change_counter
        return False

    async def recover_data(self, connection: aiosqlite.Connection | None) -> None:
        """Rename an overwritten file, or copy an unlinked one through `connection`. Only the first call acts."""
        if self._is_recovery_attempted:
            return
        self._is_recovery_attempted = True
        is_overwritten = self._has_same_inode()
        # Backup rotation matches these file names.
        suffix = "replaced" if is_overwritten else "rescued"
        target = self._path.with_name(f"{self._path.name}.{suffix}-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        try:
            if is_overwritten:
                self._path.rename(target)  # otherwise a checkpoint of the old WAL would corrupt the new contents
                log.warning("%s was overwritten. Its new contents were moved to %s", self._path, target)
            elif connection:
                target.parent.mkdir(0o700, parents=True, exist_ok=True)
                target.touch(0o600)
                await connection.execute_fetchall("VACUUM INTO ?", [str(target)])
                # Otherwise the old WAL would be replayed into the file that now has this path.
                await connection.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
                log.warning("%s was deleted or replaced. All of its data was copied to %s", self._path, target)
        except (OSError, sqlite3.Error) as error:
            log.error("%s was deleted or replaced, and saving it as %s failed: %s", self._path, target, error)

    def _has_same_inode(self) -> bool:
        try:
            return os.path.samestat(self._path.stat(), os.fstat(self._file.fileno()))
        except FileNotFoundError, NotADirectoryError:
            return False
