"""File-level operations on a SQLite database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bot.storage.database_url import build_sqlite_uri
from bot.storage.errors import translate_errors


def copy_database(source: Path, target: Path) -> None:
    """Write a consistent, self-contained copy of `source`, which may be in use, to the existing file `target`."""
    with (
        translate_errors(),
        _open_connection(source, "ro") as source_connection,
        _open_connection(target, "rw") as target_connection,
    ):
        source_connection.backup(target_connection)  # in one step: an incremental backup restarts at every write
        target_connection.execute("PRAGMA journal_mode=DELETE")


def find_integrity_error(path: Path) -> str | None:
    """Return the first error that SQLite's integrity check finds in `path`, or None."""
    with translate_errors(), _open_connection(path, "ro") as connection:
        try:
            [result] = connection.execute("PRAGMA integrity_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            if not _is_corruption_error(error):
                raise
            return str(error)
    return None if result == "ok" else str(result)


def roll_back_journal(path: Path) -> None:
    """Roll back a hot journal left by a crash, on which a read-only connection would fail."""
    if Path(f"{path}-journal").exists():
        with translate_errors(), _open_connection(path, "rw") as connection:
            connection.execute("PRAGMA schema_version")  # any read triggers the rollback


def checkpoint_wal(path: Path) -> None:
    """Checkpoint and remove the WAL of `path`, unless the file is corrupt. Fail if another process has it open."""
    with translate_errors(), _open_connection(path, "rw") as connection:
        try:
            connection.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.DatabaseError as error:
            if not _is_corruption_error(error):
                raise


@contextmanager
def _open_connection(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"{build_sqlite_uri(path)}?mode={mode}", uri=True)) as connection:
        connection.execute("PRAGMA fullfsync=ON")
        yield connection


def _is_corruption_error(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
