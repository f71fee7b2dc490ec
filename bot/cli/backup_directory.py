"""Naming, listing and rotating the backups of one database.

A backup is named STEM-TAG-KIND-TIMESTAMP, as in `warchest-1f0c9a7e-daily-20270102-190000.sqlite3`. The tag
distinguishes databases with the same stem; release 0.1.0 wrote none. The timestamp is UTC, and is parsed from the
name because copying a directory changes modification times.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.cli.atomic_write import delete_stale_temporary_files, sync_directory
from bot.storage.database_url import DatabaseUrl

MAX_DAILY_BACKUPS = 14
EXPORT_SUFFIX = ".jsonl.gz"
SQLITE_SIDECAR_SUFFIXES = ("-wal", "-journal", "-shm")

# Backup kinds. There are also `before-REVISION`, for a migration, and `server-ID`, for one guild's ledger.
DAILY = "daily"
SHUTDOWN = "stop"
REPLACED = "replaced"  # a database that `warchest restore` replaced, or a file that overwrote an open database
RESCUED = "rescued"  # a running bot's copy of its deleted database
_KIND_ORDER = (REPLACED, "before", DAILY, "server", SHUTDOWN, RESCUED)  # breaks ties between equal timestamps

_TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S"
_TIMESTAMP_PATTERN = r"(?P<timestamp>\d{8}-\d{6})"
_KIND_PATTERN = r"(?P<damaged>damaged-)?(?P<kind>daily|stop|before-\d+|server-\d+)"


@dataclass(frozen=True)
class BackupFile:
    path: Path
    kind: str
    created_at: datetime
    is_damaged: bool

    @property
    def has_all_guilds(self) -> bool:
        return not self.kind.startswith("server-")

    @property
    def is_export(self) -> bool:
        return self.path.name.endswith(EXPORT_SUFFIX)

    def list_files(self) -> list[Path]:
        """Return the existing SQLite sidecar files, followed by the backup itself."""
        paths = [Path(f"{self.path}{suffix}") for suffix in (*SQLITE_SIDECAR_SUFFIXES, "")]
        return [path for path in paths if path.exists()]

    def delete_files(self) -> None:
        for path in self.list_files():
            path.unlink(missing_ok=True)


def get_utc_now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def build_replaced_path(database_file: Path) -> Path:
    """Return an unused path for a copy of `database_file`, which is about to be replaced."""
    timestamp = get_utc_now()
    while (path := Path(f"{database_file}.{REPLACED}-{timestamp:{_TIMESTAMP_FORMAT}}")).exists():
        timestamp += timedelta(seconds=1)
    return path


class BackupDirectory:
    """Manages the backups of `database` in `path`, and ignores every other file there."""

    def __init__(self, path: Path, database: DatabaseUrl) -> None:
        self.path = path
        self._database_file = database.sqlite_path
        self._stem = Path(database.url.database or "warchest").stem
        self._suffix = ".sqlite3" if database.sqlite_path else EXPORT_SUFFIX
        identity = database.identity
        if database.sqlite_path and database.sqlite_path.parent == path.parent:
            identity = database.sqlite_path.name  # keeps the tag stable when the common parent directory moves
        self._tag = hashlib.sha256(identity.encode()).hexdigest()[:8]
        # Exists from the start of an import into a lost database until that database contains a ledger.
        self.import_marker = path / f".{self._stem}-{self._tag}.awaiting-import"

    def build_path(self, kind: str, suffix: str | None = None) -> Path:
        """Return the path for a new backup of `kind`."""
        timestamp = get_utc_now().strftime(_TIMESTAMP_FORMAT)
        return self.path / f"{self._stem}-{self._tag}-{kind}-{timestamp}{suffix or self._suffix}"

    def list_backups(self, kind: str | None = None) -> list[BackupFile]:
        """Return the backups, optionally of one `kind`, newest first. A timestamp in the future sorts last."""
        stem = re.escape(self._stem)
        name_pattern = f"{_KIND_PATTERN}-{_TIMESTAMP_PATTERN}"
        backups = [
            *_find_backups(self.path, rf"{stem}-{self._tag}-{name_pattern}(\.sqlite3|\.jsonl\.gz)"),
            *_find_backups(self.path, rf"{stem}-{name_pattern}{re.escape(self._suffix)}"),
        ]
        if file := self._database_file:
            pattern = rf"{re.escape(file.name)}\.(?P<kind>{REPLACED}|{RESCUED})-{_TIMESTAMP_PATTERN}"
            backups += _find_backups(file.parent, pattern)
        now = get_utc_now()

        def get_sort_key(backup: BackupFile) -> tuple[bool, datetime, int]:
            return backup.created_at <= now, backup.created_at, _KIND_ORDER.index(backup.kind.partition("-")[0])

        return sorted((backup for backup in backups if kind in (None, backup.kind)), key=get_sort_key, reverse=True)

    def get_latest_backup(self) -> BackupFile | None:
        """Return the newest backup of all guilds, excluding replaced databases."""
        backups = self.list_backups()
        return next((backup for backup in backups if backup.has_all_guilds and backup.kind != REPLACED), None)

    def is_daily_backup_due(self) -> bool:
        now = get_utc_now()
        return not any(now - timedelta(days=1) < backup.created_at <= now for backup in self.list_backups(DAILY))

    def rotate_backups(self) -> None:
        """Keep the newest `MAX_DAILY_BACKUPS` daily backups, and delete every older backup of any kind."""
        daily_count = 0
        for backup in self.list_backups():
            if daily_count == MAX_DAILY_BACKUPS:
                backup.delete_files()
            elif backup.kind == DAILY:
                daily_count += 1
        delete_stale_temporary_files(self.path, f"{self._stem}-")
        if self._database_file:
            delete_stale_temporary_files(self._database_file.parent, f"{self._database_file.name}.")

    def archive_backups(self) -> Path:
        """Move every backup to a new subdirectory that is exempt from rotation, and return its path."""
        archive_directory = self.path / f"{self._stem}-set-aside-{get_utc_now():{_TIMESTAMP_FORMAT}}"
        archive_directory.mkdir(0o700, parents=True, exist_ok=True)
        for backup in self.list_backups():
            for path in backup.list_files():
                shutil.move(path, archive_directory)
        sync_directory(archive_directory)
        return archive_directory


def _find_backups(directory: Path, name_pattern: str) -> Iterator[BackupFile]:
    for path in directory.glob("*"):
        match = re.fullmatch(name_pattern, path.name)
        if not match or (match["kind"] == RESCUED and path.stat().st_size == 0):  # a failed rescue is empty
            continue
        created_at = datetime.strptime(match["timestamp"], _TIMESTAMP_FORMAT).replace(tzinfo=UTC)
        is_damaged = bool(match.groupdict().get("damaged"))
        yield BackupFile(path=path, kind=match["kind"], created_at=created_at, is_damaged=is_damaged)
