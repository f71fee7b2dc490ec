"""Exporting the last valid ledger of a corrupted guild, so that the other backups can keep rotating."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path

from bot.cli.atomic_write import write_atomically
from bot.cli.backup_directory import EXPORT_SUFFIX, BackupDirectory, BackupFile
from bot.cli.snapshots import write_export
from bot.ledger.export import import_files
from bot.ledger.verify import VerificationError, ignore_progress, verify_guild
from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import DatabaseUnavailableError, StorageError
from bot.storage.migrate import get_schema_revision, migrate_database
from bot.storage.store import Store

log = logging.getLogger(__name__)


async def export_last_valid_ledger(directory: BackupDirectory, guild_id: int) -> None:
    """Export the ledger of `guild_id` from the newest backup in which it verifies.

    The previous day's export is a candidate too. It is therefore renewed daily while the corruption lasts, and
    rotates out once the guild is repaired or erased.
    """
    kind = f"server-{guild_id}"
    path = directory.build_path(kind, EXPORT_SUFFIX)
    async with write_atomically(path) as pending:
        for backup in directory.list_backups():
            if not backup.has_all_guilds and backup.kind != kind:
                continue
            # Uses a separate event loop, because reading an export would block every guild's commands.
            if await asyncio.to_thread(asyncio.run, _export_from_backup(backup, guild_id, pending.temporary_path)):
                break
        else:
            pending.destination = None
            log.error("No backup contains a valid ledger for server %d", guild_id)
            return
    for backup in directory.list_backups(kind):
        if backup.path != path:
            backup.delete_files()
    log.error("To repair server %d, erase it and import its last valid ledger, %s", guild_id, path)


async def _export_from_backup(backup: BackupFile, guild_id: int, target: Path) -> bool:
    try:
        if not backup.is_export:
            async with aclosing(Store(DatabaseUrl.from_path(backup.path))) as store:
                return await _export_if_valid(store, guild_id, target)
        async with write_atomically(backup.path) as staging:
            staging.destination = None
            async with aclosing(Store(DatabaseUrl.from_path(staging.temporary_path))) as store:
                await migrate_database(store)
                await import_files(store, [backup.path], guild_id, skip_corrupted=False, progress=ignore_progress)
                return await _export_if_valid(store, guild_id, target)
    except DatabaseUnavailableError:
        raise
    except VerificationError, StorageError:
        return False


async def _export_if_valid(store: Store, guild_id: int, target: Path) -> bool:
    if not await get_schema_revision(store):
        return False
    audit = await verify_guild(store, guild_id)
    if audit.problems or not audit.entry_count:
        return False
    await write_export(store, target, [guild_id])
    return True
