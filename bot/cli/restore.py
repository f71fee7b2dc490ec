"""Replacing a SQLite database with a backup."""

import asyncio
import shutil
from contextlib import aclosing
from pathlib import Path

from bot.cli.atomic_write import sync_directory, write_atomically
from bot.cli.backup_directory import SQLITE_SIDECAR_SUFFIXES, build_replaced_path
from bot.cli.database import lock_database
from bot.cli.errors import SetupError
from bot.cli.snapshots import verify_snapshot, write_snapshot
from bot.ledger.verify import ProgressCallback, VerificationError
from bot.storage.cards import delete_unposted_cards, list_guilds_with_pending_cards
from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import StorageError
from bot.storage.migrate import get_schema_revision
from bot.storage.schema import CARDS_REVISION
from bot.storage.sqlite_files import checkpoint_wal
from bot.storage.store import Store


async def restore_database(
    backup: Path, database: DatabaseUrl, allow_corrupted: bool, progress: ProgressCallback
) -> Path | None:
    """Atomically replace `database` with `backup`. Return the path of a copy of the old database, if it existed."""
    with lock_database(database):
        file = database.sqlite_path
        if not file:
            raise SetupError("On PostgreSQL, restore by running warchest import FILE on an empty database.")
        async with write_atomically(file) as pending:
            await _copy_backup(backup, pending.temporary_path)
            result = await verify_snapshot(database, pending.temporary_path, progress)
            if result.errors and not allow_corrupted:
                raise VerificationError(
                    *result.errors, "Nothing was restored. Try an older backup, or add --despite-damage."
                )
            await _clear_outbox(pending.temporary_path)
            replaced_path = None
            if file.exists():
                replaced_path = await _copy_replaced_database(file)
                await asyncio.to_thread(checkpoint_wal, file)
            for suffix in SQLITE_SIDECAR_SUFFIXES:  # SQLite would replay a stale WAL or journal into the new file
                Path(f"{file}{suffix}").unlink(missing_ok=True)
            sync_directory(file.parent)
    return replaced_path


async def _copy_backup(backup: Path, target: Path) -> None:
    async with aclosing(Store(DatabaseUrl.from_path(backup))) as source:
        try:
            if not await get_schema_revision(source):
                raise StorageError("it contains no Warchest data")
        except StorageError as error:
            raise SetupError(f"{backup} cannot be restored: {error}. An export needs warchest import.") from None
        await write_snapshot(source, target)


async def _clear_outbox(file: Path) -> None:
    """Delete the unposted cards in `file`, because they were posted after the backup was taken."""
    async with aclosing(Store(DatabaseUrl.from_path(file))) as store:
        if (await get_schema_revision(store) or "") < CARDS_REVISION:
            return
        async with store.open_reader() as reader:
            if not await list_guilds_with_pending_cards(reader):
                return
        async with store.begin_transaction() as transaction:
            await delete_unposted_cards(transaction)


async def _copy_replaced_database(file: Path) -> Path:
    """Copy `file` and its journals as raw bytes, because SQLite may be unable to read a corrupted database."""
    replaced_path = build_replaced_path(file)
    for suffix in ("", "-wal", "-journal"):
        source = Path(f"{file}{suffix}")
        if source.exists():
            async with write_atomically(Path(f"{replaced_path}{suffix}")) as pending:
                await asyncio.to_thread(shutil.copyfile, source, pending.temporary_path)
    return replaced_path
