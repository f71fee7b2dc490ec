"""Write statements."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from importlib import import_module
from itertools import batched, chain
from typing import Self, cast

import aiosqlite
from sqlalchemy import Insert, Table, bindparam, delete, select, text, update
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.storage.errors import WriteConflictError
from bot.storage.queries import Reader
from bot.storage.schema import (
    BalanceRow,
    CardRow,
    EntryRow,
    GuildSuspension,
    LogCursor,
    StoredPayload,
    balances_table,
    cards_table,
    entries_table,
    log_cursors_table,
    metadata,
    stored_payloads_table,
    suspensions_table,
)

StoredRow = EntryRow | BalanceRow | CardRow | LogCursor | StoredPayload | GuildSuspension

_TABLE_BY_ROW_TYPE: dict[type[StoredRow], Table] = {
    EntryRow: entries_table,
    BalanceRow: balances_table,
    CardRow: cards_table,
    LogCursor: log_cursors_table,
    StoredPayload: stored_payloads_table,
    GuildSuspension: suspensions_table,
}

_PLACEHOLDER_ROW = re.compile(r"\(\?(?:, \?)*\)")
_MAX_ROWS_PER_STATEMENT = 32  # each row count is another prepared statement, and sqlite3 caches 128

_SELECT_NEWEST_PAYLOAD_KEYS = (
    select(stored_payloads_table.c.key)
    .filter_by(guild_id=bindparam("guild"))
    .order_by(stored_payloads_table.c.held_at.desc())
    .limit(bindparam("keep"))
)
_TRIM_PAYLOADS = (
    delete(stored_payloads_table)
    .filter_by(guild_id=bindparam("guild"))
    .where(stored_payloads_table.c.key.not_in(_SELECT_NEWEST_PAYLOAD_KEYS))
)

# In an UPDATE, SQLAlchemy reserves the column names as parameter names for the new values.
_REPLACE_BODY = update(entries_table).filter_by(
    guild_id=bindparam("guild"), season=bindparam("in_season"), number=bindparam("entry")
)

# These locks are transaction-scoped, so they work behind a pooler in transaction mode.
_LOCK_LEDGERS = text("SELECT pg_advisory_xact_lock(guild) FROM unnest(CAST(:guilds AS bigint[])) AS guild")
_SELECT_ACTIVE_HEADS = text(
    """
    SELECT guild, (SELECT hash FROM entries WHERE guild_id = guild ORDER BY season DESC, number DESC LIMIT 1)
    FROM unnest(CAST(:guilds AS bigint[])) AS guild
    WHERE NOT EXISTS (SELECT FROM stops WHERE guild_id = guild)
    """
)


class Transaction(Reader):
    """Wraps the writer connection during a transaction that `Store.begin_transaction` commits."""

    def __init__(self, connection: AsyncConnection, sqlite_driver: aiosqlite.Connection | None) -> None:
        super().__init__(connection)
        self.sqlite_driver = sqlite_driver  # None on PostgreSQL

    @classmethod
    async def from_connection(cls, connection: AsyncConnection) -> Self:
        if connection.dialect.name != "sqlite":
            return cls(connection, sqlite_driver=None)
        raw_connection = await connection.get_raw_connection()
        return cls(connection, sqlite_driver=cast(aiosqlite.Connection, raw_connection.driver_connection))

    async def save_rows(self, rows: Iterable[StoredRow]) -> None:
        """Insert the entries in `rows`, and upsert all other rows by primary key."""
        rows_by_table: dict[Table, list[StoredRow]] = defaultdict(list)
        for row in rows:
            rows_by_table[_TABLE_BY_ROW_TYPE[type(row)]].append(row)
        dialect = self.connection.dialect.name
        await self.execute_inserts({_build_insert(table, dialect): batch for table, batch in rows_by_table.items()})

    async def execute_inserts(self, rows_by_statement: Mapping[Insert, Collection[StoredRow]]) -> None:
        """Execute each statement for its rows. A statement's only parameters must be one row of a VALUES clause."""
        driver = self.sqlite_driver
        if not driver:
            for statement, rows in rows_by_statement.items():
                await self.connection.execute(statement, [row._asdict() for row in rows])
            return
        # aiosqlite runs its queue in order, so all statements share one round trip to its thread. A SQLAlchemy cursor
        # would take three for each. `executemany` would also contend for the GIL after every row.
        await asyncio.gather(
            *(
                driver.execute_fetchall(_build_multi_row_sql(statement, len(batch)), list(chain.from_iterable(batch)))
                for statement, rows in rows_by_statement.items()
                for batch in batched(rows, _MAX_ROWS_PER_STATEMENT, strict=False)
            )
        )

    async def commit(self) -> None:
        if self.sqlite_driver and not self.connection.in_transaction():
            await self.sqlite_driver.commit()  # only `save` ran, so SQLAlchemy has no open transaction
        else:
            await self.connection.commit()

    async def lock_ledgers(self, guilds: Collection[int]) -> None:
        """Lock the ledgers of `guilds` against other processes until the commit. SQLite needs no lock."""
        if not self.sqlite_driver:
            await self.connection.execute(_LOCK_LEDGERS, {"guilds": sorted(guilds)})  # sorted to avoid deadlock

    async def require_heads(self, heads: Mapping[int, str]) -> None:
        """Lock the ledgers in `heads`.

        Raise `WriteConflictError` if one is suspended or has another head hash ("" if empty).
        """
        if self.sqlite_driver:
            return
        await self.lock_ledgers(heads)
        # A statement's snapshot is taken when it starts, so this query must be separate from the locking one.
        result = await self.connection.execute(_SELECT_ACTIVE_HEADS, {"guilds": list(heads)})
        if {guild: head or "" for guild, head in result} != heads:
            raise WriteConflictError("another process has changed the ledger")

    async def replace_bodies(self, rows: Iterable[EntryRow]) -> None:
        """Update the stored bodies to those in `rows`, and keep the hashes. Only redaction may call this."""
        changes = [
            {"guild": row.guild_id, "in_season": row.season, "entry": row.number, "body": row.body} for row in rows
        ]
        await self.connection.execute(_REPLACE_BODY, changes)
        await self._mark_vacuum_pending()

    async def advance_log_cursor(self, expected: LogCursor, updated: LogCursor) -> None:
        """Set the log cursor to `updated` if it still equals `expected`."""
        await self.connection.execute(
            update(log_cursors_table).filter_by(**expected._asdict()).values(updated._asdict())
        )

    async def trim_stored_payloads(self, guild: int, keep: int) -> None:
        """Delete the button payloads of `guild`, except the newest `keep`."""
        await self.connection.execute(_TRIM_PAYLOADS, {"guild": guild, "keep": keep})

    async def delete_expired_payloads(self, before: float) -> None:
        """Delete all button payloads stored at or before the Unix time `before`."""
        result = await self.connection.execute(
            delete(stored_payloads_table).where(stored_payloads_table.c.held_at <= before)
        )
        if result.rowcount:
            await self._mark_vacuum_pending()

    async def delete_suspension(self, guild: int) -> None:
        await self.connection.execute(delete(suspensions_table).filter_by(guild_id=guild))

    async def erase_guild(self, guild: int) -> None:
        """Delete all rows of `guild` in this transaction. `bot.storage.erasure` deletes a large ledger in batches."""
        for table in metadata.sorted_tables:
            await self.connection.execute(delete(table).filter_by(guild_id=guild))
        await self._mark_vacuum_pending()

    async def _mark_vacuum_pending(self) -> None:
        """Record that the SQLite file may hold stale copies of deleted text until the next VACUUM.

        The flag is in the file header, so it commits with the deletion and survives a restart.
        """
        if self.sqlite_driver:
            await self.connection.exec_driver_sql("PRAGMA user_version = 1")


@cache
def _build_insert(table: Table, dialect: str) -> Insert:
    # Both dialects have the same upsert API. The dynamic import avoids loading PostgreSQL's on a SQLite host.
    statement: sqlite.Insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    if table is entries_table:
        return statement
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)


@cache
def _compile_sqlite_insert(statement: Insert) -> str:
    return str(statement.compile(dialect=sqlite.dialect()))


@cache
def _build_multi_row_sql(statement: Insert, row_count: int) -> str:
    """Return SQLite's SQL for `statement`, with the one row of its VALUES clause repeated `row_count` times."""
    return _PLACEHOLDER_ROW.sub(lambda match: ", ".join([match[0]] * row_count), _compile_sqlite_insert(statement))
