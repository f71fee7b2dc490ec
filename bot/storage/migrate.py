"""Schema migration."""

import asyncio
from pathlib import Path

from sqlalchemy import Connection, func, select
lazy from alembic import command
lazy from alembic.config import Config

from bot.storage.errors import DatabaseUnavailableError, StorageError
from bot.storage.schema import SCHEMA_REVISION
from bot.storage.sqlite_files import roll_back_journal
from bot.storage.store import Store

# The migrations are inside the package in a wheel, and at the repository root in a checkout.
_WHEEL_SCRIPTS = Path(__file__).parents[1] / "migrations"
MIGRATIONS_DIRECTORY = _WHEEL_SCRIPTS if _WHEEL_SCRIPTS.is_dir() else Path(__file__).parents[2] / "migrations"
_MIGRATION_LOCK_ID = int.from_bytes(b"warchest")
_NO_SUCH_DATABASE = "3D000"  # SQLSTATE invalid_catalog_name


class DatabaseNotFoundError(StorageError):
    """The PostgreSQL server is reachable, but the named database does not exist."""


async def get_schema_revision(store: Store) -> str | None:
    """Return the schema revision, or None for a missing or empty database.

    Raise if it is newer than `SCHEMA_REVISION`.
    """
    file = store.database_url.sqlite_path
    if file:
        # Opening an empty file would make SQLite delete the WAL beside it.
        if not file.exists() or file.stat().st_size == 0:
            return None
        await asyncio.to_thread(roll_back_journal, file)
    try:
        async with store.open_reader() as reader:
            revision = await reader.get_revision()
    except StorageError as error:
        driver_error = getattr(error.__cause__, "orig", error.__cause__)
        sqlstate = getattr(driver_error, "sqlstate", None) or ""
        if sqlstate == _NO_SUCH_DATABASE:
            raise DatabaseNotFoundError(f"{error}. Create it, or correct the database name in DATABASE_URL") from error
        # SQLSTATE class 28 is invalid authorization. PgBouncer reports every rejected login as 08P01.
        if sqlstate.startswith(("28", "08P01")):
            advice = "Check the user name, password and sslmode in DATABASE_URL. Write each % in a password as %25"
            raise DatabaseUnavailableError(f"{error}. {advice}") from error
        if not file and isinstance(driver_error, OSError):
            advice = "Check that PostgreSQL is running, and the host, port and TLS options in DATABASE_URL"
            raise DatabaseUnavailableError(f"{error}. {advice}") from error
        raise
    if revision and revision > SCHEMA_REVISION:  # revisions are numbered in order
        raise StorageError("it was written by a newer Warchest. Upgrade Warchest, or restore an older backup")
    return revision


async def migrate_database(store: Store) -> None:
    """Upgrade the schema to `SCHEMA_REVISION` in one transaction, under a lock that excludes other processes."""
    async with store.begin_transaction() as transaction:
        if store.database_url.sqlite_path:
            # The driver does not begin a transaction implicitly for DDL.
            await transaction.connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            await transaction.connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK_ID)))
        await transaction.connection.run_sync(_upgrade_schema)


def _upgrade_schema(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, "head")
