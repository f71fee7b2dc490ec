"""Automatic backups: daily, at shutdown, and before a migration."""

import asyncio
import filecmp
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from bot.cli.atomic_write import write_atomically
from bot.cli.backup_directory import DAILY, SHUTDOWN, BackupDirectory
from bot.cli.ledger_recovery import export_last_valid_ledger
from bot.cli.snapshots import verify_snapshot, write_snapshot
from bot.storage.erasure import vacuum_if_pending
from bot.storage.store import Store

log = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 600  # short, because the host's computer may run for only a few hours a day

type CorruptionHandler = Callable[[int], Awaitable[None]]  # receives the id of each guild with a corrupted ledger


async def run_daily_backups(store: Store, directory: BackupDirectory, on_corruption: CorruptionHandler) -> None:
    while True:
        try:
            await create_daily_backup_if_due(store, directory, on_corruption)
        except Exception:
            log.exception("The daily backup failed, and will be retried in %d seconds", _POLL_INTERVAL_SECONDS)
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)


async def create_daily_backup_if_due(
    store: Store, directory: BackupDirectory, on_corruption: CorruptionHandler
) -> None:
    """Create the daily backup and then rotate, so that nothing is deleted while backups fail."""
    if directory.is_daily_backup_due() and await _has_data_or_backups(store, directory):
        await vacuum_if_pending(store, only_if_quick=False)  # first, so that no erased text is copied to the backup
        for guild_id in await _create_backup(store, directory, DAILY, skip_unchanged=False):
            await on_corruption(guild_id)
            await export_last_valid_ledger(directory, guild_id)
        directory.rotate_backups()


async def create_shutdown_backup(store: Store, directory: BackupDirectory) -> None:
    """Back up a changed database. Keep only the newest valid and the newest damaged shutdown backup."""
    if not await _has_data_or_backups(store, directory):
        return
    await _create_backup(store, directory, SHUTDOWN, skip_unchanged=True)
    backups = directory.list_backups(SHUTDOWN)
    valid_backups = [backup for backup in backups if not backup.is_damaged]
    damaged_backups = [backup for backup in backups if backup.is_damaged]
    for backup in valid_backups[1:] + damaged_backups[1:]:
        backup.delete_files()


async def create_migration_backup(store: Store, directory: BackupDirectory, revision: str) -> None:
    """Back up before migrating to `revision`. Retrying a failed migration creates no duplicate."""
    kind = f"before-{revision}"
    await _create_backup(store, directory, kind, skip_unchanged=bool(directory.list_backups(kind)))


async def _has_data_or_backups(store: Store, directory: BackupDirectory) -> bool:
    """Return whether any guild or backup exists, so that rotation continues after the last guild is erased."""
    return bool(await store.list_guilds() or directory.list_backups())


async def _create_backup(store: Store, directory: BackupDirectory, kind: str, *, skip_unchanged: bool) -> list[int]:
    """Write and verify a backup, and return the ids of the guilds whose ledgers are corrupted."""
    directory.path.mkdir(0o700, parents=True, exist_ok=True)
    async with write_atomically(directory.build_path(kind)) as pending:
        await write_snapshot(store, pending.temporary_path)
        if skip_unchanged and await asyncio.to_thread(_equals_latest_backup, pending.temporary_path, directory):
            pending.destination = None
            return []
        result = await verify_snapshot(store.database_url, pending.temporary_path)
        pending.destination = directory.build_path(f"damaged-{kind}" if result.errors else kind)
    if result.errors:
        log.error("Backed up to %s, but a ledger is damaged. %s", pending.destination, result.errors[0])
    else:
        log.info("Backed up to %s, and verified it", pending.destination)
    return result.corrupted_guild_ids


def _equals_latest_backup(path: Path, directory: BackupDirectory) -> bool:
    latest = directory.get_latest_backup()
    return latest is not None and filecmp.cmp(path, latest.path, shallow=False)
