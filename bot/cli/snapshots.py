"""Writing and verifying database snapshots: a file copy for SQLite, and an export for PostgreSQL."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from bot.ledger.export import compress_lines, export_ledgers, verify_files
from bot.ledger.verify import ProgressCallback, format_problems, ignore_progress, verify_guild
from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import DatabaseUnavailableError, StorageError
from bot.storage.sqlite_files import copy_database, find_integrity_error
from bot.storage.store import Store


@dataclass
class VerificationResult:
    errors: list[str]
    corrupted_guild_ids: list[int]


async def write_snapshot(store: Store, target: Path, progress: ProgressCallback = ignore_progress) -> None:
    source = store.database_url.sqlite_path
    if not source:
        await write_export(store, target, await store.list_guilds(), progress)
        return
    try:
        await asyncio.to_thread(copy_database, source, target)
    except StorageError as error:
        raise OSError(f"{source} could not be copied to {target.parent}: {error}.") from error


async def write_export(
    store: Store, target: Path, guild_ids: Iterable[int], progress: ProgressCallback = ignore_progress
) -> None:
    with target.open("wb") as file:
        async for lines in export_ledgers(store, guild_ids, progress):
            compressed = await asyncio.to_thread(compress_lines, lines)
            await asyncio.to_thread(file.write, compressed)


async def verify_snapshot(
    database: DatabaseUrl, path: Path, progress: ProgressCallback = ignore_progress
) -> VerificationResult:
    """Verify the snapshot of `database` at `path`. Raise if its guilds cannot be listed."""
    if database.sqlite_path:
        return await _verify_sqlite_file(path, progress)
    audits = await asyncio.to_thread(verify_files, [path], progress)
    corrupted_guild_ids = [audit.guild_id for audit in audits if audit.problems]
    return VerificationResult(errors=format_problems(audits), corrupted_guild_ids=corrupted_guild_ids)


async def _verify_sqlite_file(path: Path, progress: ProgressCallback) -> VerificationResult:
    result = VerificationResult(errors=[], corrupted_guild_ids=[])
    async with aclosing(Store(DatabaseUrl.from_path(path))) as store:
        for guild_id in await store.list_guilds():
            try:
                errors = format_problems([await verify_guild(store, guild_id, progress)])
            except DatabaseUnavailableError:
                raise
            except StorageError as error:  # a corrupted page may contain only this guild's entries
                errors = [f"Server {guild_id} cannot be read: {error}"]
            if errors:
                result.errors += errors
                result.corrupted_guild_ids.append(guild_id)
    if integrity_error := await asyncio.to_thread(find_integrity_error, path):
        result.errors.append(f"The file fails SQLite's integrity check: {integrity_error}")
    return result
