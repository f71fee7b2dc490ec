"""Erasure removes a ledger from the database files, in short transactions that are safe across a crash."""

import asyncio
import random
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from unittest.mock import AsyncMock

import pytest

from bot.cli.backup_directory import BackupDirectory
from bot.cli.backups import create_daily_backup_if_due
from bot.ledger import cleanup
from bot.ledger.service import LedgerService
from bot.ledger.verify import verify_all_guilds
from bot.storage import erasure as erasure_module
from bot.storage.errors import StorageError
from bot.storage.schema import EntryRow
from rules.model.actions import Configure, Gain
from tests.support.club import execute_sql
from tests.support.game import MOD, build_request

GAIN_ACTION = Gain("loot", crowns=1)
TABLES = "entries", "balances", "log_places", "held_buttons", "stops"


@pytest.fixture
def sqlite_path(store):
    return store.database_url.sqlite_path or pytest.skip("only for SQLite")


def count_occurrences(text, sqlite_path):
    return sum(path.read_bytes().count(text) for path in sqlite_path.parent.glob(f"{sqlite_path.name}*"))


async def submit_interleaved_entries(ledger, guilds, rounds):
    """Submit entries of random length for `guilds`, so that their rows share database pages."""
    generator = random.Random(0)
    for _ in range(rounds):
        notes = {guild: f"secret{guild} " * generator.randint(1, 20) for guild in guilds}
        await asyncio.gather(*(ledger.submit(build_request(Gain(notes[guild], 1), guild_id=guild)) for guild in guilds))


async def insert_dummy_rows(store, guilds):
    """Insert 12,000 interleaved rows for `guilds`. The rows are not valid entries."""
    generator = random.Random(0)
    async with store.begin_transaction() as transaction:
        await transaction.save_rows(
            EntryRow(guild, 1, number, number, "", f"secret{guild} " * generator.randint(40, 110))
            for number, guild in enumerate(generator.choices(guilds, k=12_000), 1)
        )


async def erase_guild(ledger, guild):
    await ledger.erase_guild(guild, await ledger.get_head_hash(guild))


async def test_erase_removes_text_from_all_database_files(ledger, sqlite_path):
    await submit_interleaved_entries(ledger, (1, 2, 3), rounds=300)
    await ledger.store_payloads(1, {"key": b"secret1"})

    for guild in 1, 2:
        assert count_occurrences(b"secret%d" % guild, sqlite_path)
        await erase_guild(ledger, guild)
        assert not count_occurrences(b"secret%d" % guild, sqlite_path)


async def test_erase_without_vacuum_leaves_no_stale_row_copies(ledger, store, sqlite_path, monkeypatch):
    monkeypatch.setattr(erasure_module, "_MAX_QUICK_VACUUM_BYTES", 0)
    await insert_dummy_rows(store, (1, 2))

    await erase_guild(ledger, 1)

    assert not count_occurrences(b"secret1", sqlite_path)


async def create_stale_row_copies(ledger, store, sqlite_path):
    """Erase guild 1, which moves rows of guild 2 between pages, and then erase guild 2."""
    await insert_dummy_rows(store, (1, 2, 3))
    await erase_guild(ledger, 1)
    await erase_guild(ledger, 2)
    assert count_occurrences(b"secret2", sqlite_path)


@pytest.mark.logs_errors  # the backup finds that these rows are not valid entries
async def test_daily_backup_vacuums_large_database_first(ledger, store, sqlite_path, tmp_path, monkeypatch):
    monkeypatch.setattr(erasure_module, "_MAX_QUICK_VACUUM_BYTES", 0)
    await create_stale_row_copies(ledger, store, sqlite_path)
    backup_directory = BackupDirectory(tmp_path / "backups", store.database_url)

    await create_daily_backup_if_due(store, backup_directory, ledger.report_corruption)

    backup = backup_directory.get_latest_backup().path
    assert [count_occurrences(b"secret2", path) for path in (sqlite_path, backup)] == [0, 0]
    assert count_occurrences(b"secret3", backup)


async def test_erase_triggers_exactly_one_vacuum(ledger, sqlite_path, monkeypatch):
    vacuum_mock = AsyncMock(wraps=erasure_module.vacuum_database)
    monkeypatch.setattr(erasure_module, "vacuum_database", vacuum_mock)
    await submit_interleaved_entries(ledger, (1,), rounds=1)

    await ledger.run_cleanup()
    await erase_guild(ledger, 1)
    await ledger.run_cleanup()

    assert vacuum_mock.await_count == 1


async def test_cleanup_retries_failed_vacuum(ledger, store, sqlite_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            erasure_module, "vacuum_database", AsyncMock(side_effect=StorageError("database or disk is full"))
        )
        await create_stale_row_copies(ledger, store, sqlite_path)

    await ledger.run_cleanup()

    assert not count_occurrences(b"secret2", sqlite_path)


async def test_open_reader_blocks_erase_but_not_other_guilds(ledger, store, sqlite_path):
    await submit_interleaved_entries(ledger, (1, 2), rounds=2)
    async with store.open_reader(snapshot=True) as reader:
        await reader.get_head_row(1)
        erasure = asyncio.create_task(erase_guild(ledger, 1))
        while await execute_sql(store, "SELECT 1 FROM entries WHERE guild_id = 1"):
            await asyncio.sleep(0.01)
        await ledger.submit(build_request(GAIN_ACTION, guild_id=2))
        assert not erasure.done()

    await erasure
    assert not count_occurrences(b"secret1", sqlite_path)


async def test_cleanup_truncates_wal_after_long_reader_closes(ledger, sqlite_path, monkeypatch):
    monkeypatch.setattr(cleanup, "WAL_TRUNCATE_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(cleanup, "_POLL_INTERVAL_SECONDS", 0.01)
    await submit_interleaved_entries(ledger, (1,), rounds=2)
    with closing(sqlite3.connect(sqlite_path)) as external_connection:
        external_connection.executescript("BEGIN; SELECT * FROM entries")
        await erase_guild(ledger, 1)
        cleanup_task = asyncio.create_task(ledger.run_periodic_cleanup())
        await asyncio.sleep(0.05)
        assert count_occurrences(b"secret1", sqlite_path)

    async with asyncio.timeout(20):
        while count_occurrences(b"secret1", sqlite_path):
            await asyncio.sleep(0.01)
    cleanup_task.cancel()
    await asyncio.wait([cleanup_task])


async def test_other_guilds_commit_between_erase_batches(ledger, store, monkeypatch):
    monkeypatch.setattr(erasure_module, "_BATCH_ROW_COUNT", 2)
    await submit_interleaved_entries(ledger, (1, 2), rounds=30)

    erasure = asyncio.create_task(erase_guild(ledger, 1))
    remaining_row_counts = set()
    while not erasure.done():
        await ledger.submit(build_request(GAIN_ACTION, guild_id=2))
        remaining_row_counts.update(await execute_sql(store, "SELECT count(*) FROM entries WHERE guild_id = 1"))

    assert len(remaining_row_counts) > 4


async def test_crash_during_erase_leaves_complete_or_empty_ledger(store, monkeypatch):
    monkeypatch.setattr(erasure_module, "_BATCH_ROW_COUNT", 2)
    begin_transaction = store.begin_transaction
    outcomes = []
    for guild in count(1):
        ledger = LedgerService(store)
        await ledger.submit(build_request(Configure(log_channel="5"), MOD, guild))
        await submit_interleaved_entries(ledger, (guild,), rounds=3)
        commits = count(1)

        def write_until_crash(commits=commits, crash_at=guild):
            if next(commits) >= crash_at:
                raise StorageError("crashed")
            return begin_transaction()

        with monkeypatch.context() as patch:
            patch.setattr(store, "begin_transaction", write_until_crash)
            [error] = await asyncio.gather(erase_guild(ledger, guild), return_exceptions=True)

        restarted = LedgerService(store)
        exported_count = len(await restarted.export_lines(guild)) - 2
        assert not any(audit.problems for audit in await verify_all_guilds(store))
        assert (guild in await store.list_guilds()) == bool(exported_count)
        assert bool(await execute_sql(store, f"SELECT 1 FROM treasuries WHERE guild_id = {guild}")) == bool(
            exported_count
        )
        result = await restarted.submit(build_request(GAIN_ACTION, guild_id=guild))
        outcomes.append((exported_count, result.record.after.crowns))
        if not error:
            break

    assert len(outcomes) > 5
    assert outcomes == [(5, 4)] + [(0, 1)] * (len(outcomes) - 1)


async def test_cleanup_resumes_erasure_and_deletes_expired_payloads(ledger, store):
    await submit_interleaved_entries(ledger, (1,), rounds=2)
    await ledger.store_payloads(2, {"old": b"secret2"})
    await execute_sql(store, "UPDATE held_buttons SET held_at = held_at - 604801")
    await ledger.store_payloads(3, {"new": b"kept"})
    async with store.begin_transaction() as transaction:
        await erasure_module.begin_erasure(transaction, 1)

    await ledger.run_cleanup()

    assert [await execute_sql(store, f"SELECT guild_id FROM {table}") for table in TABLES] == [[], [], [], [(3,)], []]
    if store.database_url.sqlite_path:
        assert not count_occurrences(b"secret", store.database_url.sqlite_path)


async def test_close_after_cancelled_write_leaves_all_entries_in_main_file(ledger, store, sqlite_path, tmp_path):
    await ledger.submit(build_request(GAIN_ACTION))
    with pytest.raises(asyncio.CancelledError):
        async with store.begin_transaction():
            raise asyncio.CancelledError

    await store.aclose()

    with closing(sqlite3.connect(shutil.copyfile(sqlite_path, tmp_path / "copy.db"))) as connection:
        assert connection.execute("SELECT number FROM entries ORDER BY number").fetchall() == [(1,), (2,)]
