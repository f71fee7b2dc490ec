"""Batched deletion of a guild's rows, and removal of deleted text from SQLite's files.

An erasure first commits `build_erasure_marker`, a tombstone, as the ledger's head, after which the ledger reads as
empty.
The rows are deleted in short transactions and the tombstone last, so any process can resume after a crash.
"""

import asyncio
import logging
import time
from itertools import batched

from sqlalchemy import delete, select, tuple_

from bot.storage.errors import StorageError
from bot.storage.schema import balances_table, build_erasure_marker, cards_table, entries_table, log_cursors_table
from bot.storage.store import Store
from bot.storage.transaction import Transaction

log = logging.getLogger(__name__)

_BATCH_ROW_COUNT = 500
_MAX_QUICK_VACUUM_BYTES = 8 * 2**20  # VACUUM blocks all writes, for a time proportional to the bytes in use
_CHECKPOINT_RETRY_SECONDS = 0.05
_SELECT_VACUUM_STATE = """
    SELECT user_version AS is_vacuum_pending, (page_count - freelist_count) * page_size AS bytes_in_use
    FROM pragma_user_version, pragma_page_count, pragma_freelist_count, pragma_page_size
"""


async def begin_erasure(transaction: Transaction, guild: int) -> None:
    """Write the tombstone for `guild`. The caller must call `finish_erasure` after the commit."""
    await transaction.lock_ledgers([guild])
    if not await transaction.is_being_erased(guild):
        await transaction.save_rows([build_erasure_marker(guild)])
    await transaction.connection.execute(delete(log_cursors_table).filter_by(guild_id=guild))


async def finish_erasure(store: Store, guild: int) -> None:
    """Delete every row of `guild` if it has a tombstone, and otherwise do nothing."""
    if not store.is_shared:
        await _zero_entry_bodies(store, guild)
    while True:
        async with store.begin_transaction() as transaction:
            # Another process may finish first, and create a new ledger for the same guild.
            await transaction.lock_ledgers([guild])
            if not await transaction.is_being_erased(guild):
                return
            if not await _delete_row_batch(transaction, guild):
                await transaction.erase_guild(guild)
                return


async def _zero_entry_bodies(store: Store, guild: int) -> None:
    """Overwrite each body in place, because DELETE moves rows between pages and leaves stale copies of them."""
    async with store.open_reader(snapshot=True) as reader:
        if not await reader.is_being_erased(guild):
            return
        query = "SELECT rowid, guild_id FROM entries WHERE guild_id = ?"
        keys = [tuple(row) for row in await reader.connection.exec_driver_sql(query, (guild,))]
    # The statement also matches guild_id, because a VACUUM between two batches may renumber rowids.
    statement = "UPDATE entries SET body = zeroblob(length(CAST(body AS BLOB))) WHERE rowid = ? AND guild_id = ?"
    for batch in batched(keys, _BATCH_ROW_COUNT, strict=False):
        async with store.begin_transaction() as transaction:
            await transaction.connection.exec_driver_sql(statement, list(batch))


async def _delete_row_batch(transaction: Transaction, guild: int) -> bool:
    """Delete one batch of `cards`, `balances` or `entries`, except the tombstone. Return False if no row matched."""
    for table in cards_table, balances_table, entries_table:
        keys = select(*table.primary_key).where(
            table.c.guild_id == guild, table.c.season != build_erasure_marker(guild).season
        )
        statement = delete(table).where(tuple_(*table.primary_key).in_(keys.limit(_BATCH_ROW_COUNT)))
        result = await transaction.connection.execute(statement)
        if result.rowcount:
            return True
    return False


async def vacuum_database(store: Store) -> None:
    """Run VACUUM on a SQLite database, which drops stale copies of rows, and clear the pending flag."""
    async with store.begin_transaction() as transaction:
        if transaction.sqlite_driver:
            await transaction.sqlite_driver.executescript("VACUUM; PRAGMA user_version = 0")


async def vacuum_if_pending(store: Store, *, only_if_quick: bool) -> None:
    """Run VACUUM if text was deleted since the last one, and log a failure. `only_if_quick` skips a large file."""
    if store.is_shared:
        return
    try:
        async with store.open_reader() as reader:
            state = (await reader.connection.exec_driver_sql(_SELECT_VACUUM_STATE)).one()
        if only_if_quick and state.bytes_in_use > _MAX_QUICK_VACUUM_BYTES:
            return
        if state.is_vacuum_pending:
            await vacuum_database(store)
            await store.truncate_wal()  # VACUUM writes to the WAL, so the main file changes only at a checkpoint
    except StorageError as error:
        log.warning("VACUUM of deleted text failed, and will be retried: %s", error)


async def truncate_wal(store: Store, timeout_seconds: float) -> bool:
    """Truncate SQLite's WAL, which holds old page versions. Return False if readers block it for `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not await store.truncate_wal():
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(_CHECKPOINT_RETRY_SECONDS)
    return True
