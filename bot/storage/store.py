"""Database access with concurrent readers and one serialized writer."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import DatabaseFileMissingError, StorageError, translate_errors
from bot.storage.file_monitor import DatabaseFileMonitor
from bot.storage.queries import Reader
from bot.storage.transaction import StoredRow, Transaction

__all__ = ["AppendBatch", "Store", "StoredRow"]


class AppendBatch(NamedTuple):
    """New entries for one guild's ledger, and the rows derived from them."""

    guild_id: int
    expected_head_hash: str  # the hash of the entry that precedes `rows`, or "" for a new ledger
    rows: Sequence[StoredRow]


class Store:
    """Opens connections lazily, and raises every database failure as a `StorageError`."""

    def __init__(self, address: DatabaseUrl) -> None:
        self.database_url = address
        self.is_shared = address.sqlite_path is None  # True on PostgreSQL, where other processes may also write
        self._writer_engine = address.create_writer_engine()
        self._reader_engine = address.create_reader_engine()
        # Reused between transactions, because a pool checkout would add about 10% to a command's latency.
        self._transaction: Transaction | None = None
        self._write_lock = asyncio.Lock()
        self._file_monitor: DatabaseFileMonitor | None = None  # set once a SQLite file is open for writing

    async def aclose(self) -> None:
        await self._reader_engine.dispose()
        if self._file_monitor:
            # SQLite checkpoints only if the last connection to close is writable, and a cancelled write discards
            # that connection. Like any write, this also saves the data of a lost file.
            with suppress(StorageError):
                await self.truncate_wal()
        if self._transaction:
            await self._transaction.connection.close()
            self._transaction = None
        await self._writer_engine.dispose()
        if self._file_monitor:
            self._file_monitor.close()
            self._file_monitor = None

    @asynccontextmanager
    async def open_reader(self, *, snapshot: bool = False) -> AsyncIterator[Reader]:
        """Yield a `Reader`. If `snapshot` is true, all of its queries run in one read transaction."""
        with translate_errors():
            if self._file_monitor and self._file_monitor.is_file_lost():
                async with self._write_lock:
                    raise await self._recover_data(self._file_monitor)
            async with self._reader_engine.connect() as connection:
                if snapshot and self.database_url.sqlite_path:
                    await connection.exec_driver_sql("BEGIN")
                yield Reader(connection)

    @asynccontextmanager
    async def begin_transaction(self) -> AsyncIterator[Transaction]:
        """Yield a transaction that commits durably when the block exits, or rolls back if the block raises."""
        with translate_errors():
            async with self._write_lock:
                if self._file_monitor and self._file_monitor.is_file_lost():
                    raise await self._recover_data(self._file_monitor)
                transaction = self._transaction or await self._connect_writer()
                try:
                    yield transaction
                    with translate_errors(committing=True):
                        await transaction.commit()
                except BaseException:
                    # After an error, the connection may have an open transaction or remain read-only.
                    self._transaction = None
                    await transaction.connection.invalidate()
                    await transaction.connection.close()
                    raise

    async def list_guilds(self) -> Sequence[int]:
        """Return the sorted ids of the guilds that have a ledger."""
        async with self.open_reader() as reader:
            return await reader.list_guilds()

    async def append_batches(self, appends: Sequence[AppendBatch]) -> None:
        """Commit `appends` atomically.

        Raise `WriteConflictError` if any ledger's head differs from the expected `head`.
        """
        async with self.begin_transaction() as transaction:
            await transaction.require_heads({append.guild_id: append.expected_head_hash for append in appends})
            await transaction.save_rows(row for append in appends for row in append.rows)

    async def truncate_wal(self) -> bool:
        """Checkpoint and truncate SQLite's WAL. Return False if a reader blocks it."""
        async with self.begin_transaction() as transaction:
            driver = transaction.sqlite_driver
            if driver is None:
                return True
            # The checkpoint blocks every guild's writes, so it waits only 10 ms for readers.
            [(original_timeout,)] = await driver.execute_fetchall("PRAGMA busy_timeout")
            await driver.executescript("PRAGMA busy_timeout = 10")
            [(is_busy, _, _)] = await driver.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
            await driver.executescript(f"PRAGMA busy_timeout = {original_timeout}")
        return not is_busy

    async def _connect_writer(self) -> Transaction:
        self._transaction = await Transaction.from_connection(await self._writer_engine.connect())
        if self.database_url.sqlite_path and not self._file_monitor:
            self._file_monitor = DatabaseFileMonitor(self.database_url.sqlite_path)
        return self._transaction

    async def _recover_data(self, monitor: DatabaseFileMonitor) -> DatabaseFileMissingError:
        """Save the data of the lost database file, and return the error to raise."""
        await monitor.recover_data(self._transaction.sqlite_driver if self._transaction else None)
        return DatabaseFileMissingError(
            f"{self.database_url} was deleted or replaced while Warchest had it open, so writes are disabled. "
            "Stop Warchest, and run warchest restore with the copy in the same directory, or with a backup"
        )
