"""Opening the database for a command. Its address is printed first, because settings vary by working directory."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from pathlib import Path

import click
from filelock import FileLock, Timeout

from bot.cli.backup_directory import BackupDirectory
from bot.cli.backups import create_migration_backup
from bot.cli.errors import SetupError
from bot.cli.settings import HostSettings
from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import StorageError
from bot.storage.migrate import DatabaseNotFoundError, get_schema_revision, migrate_database
from bot.storage.schema import SCHEMA_REVISION
from bot.storage.store import Store


@asynccontextmanager
async def open_read_only(settings: HostSettings) -> AsyncIterator[Store]:
    """Open the database without creating, locking or migrating it, which is safe while the bot runs."""
    click.echo(f"Database: {settings.database}")
    async with aclosing(Store(settings.database)) as store:
        await _require_schema(store)
        yield store


@asynccontextmanager
async def open_writable(settings: HostSettings, *, for_import: bool = False) -> AsyncIterator[Store]:
    """Lock the database, and create or migrate it. Reject a lost database unless `for_import` is set."""
    directory = settings.backup_directory
    with lock_database(settings.database):
        async with aclosing(Store(settings.database)) as store:
            if await _is_database_lost(store, directory):
                if not for_import:
                    raise SetupError(_format_recovery_instructions(directory))
                # A failed import leaves empty tables, which must still count as a lost database.
                directory.path.mkdir(0o700, parents=True, exist_ok=True)
                directory.import_marker.touch()
            await _upgrade_schema(store, directory)
            yield store
            if for_import and await store.list_guilds():
                directory.import_marker.unlink(missing_ok=True)


@asynccontextmanager
async def open_existing_writable(settings: HostSettings) -> AsyncIterator[Store]:
    """Open the database like `open_writable`, but raise `StorageError` instead of creating it."""
    async with aclosing(Store(settings.database)) as store:
        await _require_schema(store)
    async with open_writable(settings) as store:
        yield store


async def reset_lost_database(settings: HostSettings) -> Path:
    """Archive the backups of a lost database so that it can start empty, and return their new directory."""
    directory = settings.backup_directory
    with lock_database(settings.database):
        async with aclosing(Store(settings.database)) as store:
            if not await _is_database_lost(store, directory):
                raise SetupError("This database has not been lost, so nothing was changed. Run warchest to start it.")
        archive_directory = directory.archive_backups()
        directory.import_marker.unlink(missing_ok=True)
    return archive_directory


@contextmanager
def lock_database(database: DatabaseUrl) -> Iterator[None]:
    """Hold the writer lock of a SQLite file. PostgreSQL needs none, because each commit checks for conflicts."""
    click.echo(f"Database: {database}")
    file = database.sqlite_path
    if not file:
        yield
        return
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{file}.lock").acquire(blocking=False)
    except Timeout:
        raise SetupError(f"Another Warchest is already running on {file}. Stop it first.") from None
    with lock:
        yield


async def _require_schema(store: Store) -> None:
    if not await get_schema_revision(store):
        raise StorageError("there is no Warchest data there yet")


async def _upgrade_schema(store: Store, directory: BackupDirectory) -> None:
    revision = await get_schema_revision(store)
    if revision != SCHEMA_REVISION:
        if revision:
            await create_migration_backup(store, directory, SCHEMA_REVISION)
        await migrate_database(store)
    async with store.begin_transaction():
        pass  # switches a restored SQLite file to WAL mode, before a reader can block the switch


async def _is_database_lost(store: Store, directory: BackupDirectory) -> bool:
    """Return whether the database is missing or uninitialized although it has backups."""
    try:
        revision = await get_schema_revision(store)
    except DatabaseNotFoundError:
        if not directory.list_backups():
            raise
        instructions = _format_recovery_instructions(directory)
        raise SetupError(f"{instructions}\nBefore either command, create it on the server, empty.") from None
    if revision and not directory.import_marker.exists():
        return False
    if revision and await store.list_guilds():
        directory.import_marker.unlink(missing_ok=True)
        return False
    return bool(directory.list_backups())


def _format_recovery_instructions(directory: BackupDirectory) -> str:
    backup = directory.get_latest_backup() or directory.list_backups()[0]
    command = f'warchest {"import" if backup.is_export else "restore"} "{backup.path}"'
    if backup.is_damaged:
        command += " --despite-damage"
    return (
        "The database is missing or empty, but it has backups, so Warchest will not create a new one.\n"
        "If it has moved, set DATABASE_URL to its new location.\n"
        f"To restore the newest backup, of {backup.created_at:%Y-%m-%d %H:%M} UTC: {command}\n"
        "To archive the backups and start with no campaigns: warchest start-afresh"
    )
