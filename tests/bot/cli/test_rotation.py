"""Automatic backups and their rotation, with a simulated clock."""

import gzip
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from bot.cli import backup_directory
from bot.cli.backup_directory import BackupDirectory
from bot.cli.backups import create_daily_backup_if_due, create_migration_backup, create_shutdown_backup
from bot.storage.database_url import DatabaseUrl
from bot.storage.errors import StorageError
from rules.model.actions import Gain
from tests.support.club import execute_sql
from tests.support.game import build_request

pytestmark = pytest.mark.usefixtures("populated_ledger")


class BackupSimulator:
    def __init__(self, store, directory):
        self.store = store
        self.directory = directory
        self.now = datetime(2030, 1, 1, 19, tzinfo=UTC)

    async def run_days(self, days):
        for _ in range(days):
            self.now += timedelta(days=1)
            await create_daily_backup_if_due(self.store, self.directory, on_corruption=AsyncMock())

    async def shut_down(self):
        self.now += timedelta(minutes=1)
        await create_shutdown_backup(self.store, self.directory)


@pytest.fixture
def directory(store, tmp_path):
    return BackupDirectory(tmp_path / "backups", store.database_url)


@pytest.fixture
def simulator(store, directory, monkeypatch):
    simulator = BackupSimulator(store, directory)
    monkeypatch.setattr(backup_directory, "get_utc_now", lambda: simulator.now)
    return simulator


def list_files(directory, part=""):
    return sorted(path for path in directory.path.iterdir() if part in path.name)


def contains_bytes(path, text):
    data = path.read_bytes()
    return text in (gzip.decompress(data) if path.suffix == ".gz" else data)


async def erase_guilds(store, *guilds):
    async with store.begin_transaction() as transaction:
        for guild in guilds:
            await transaction.erase_guild(guild)


async def test_daily_backups_keep_latest_fourteen(simulator, store, directory):
    await simulator.run_days(days=16)
    simulator.now += timedelta(hours=23)
    await create_daily_backup_if_due(store, directory, on_corruption=AsyncMock())

    days = [path.name.split("-daily-")[1][:8] for path in list_files(directory)]
    assert days == [f"203001{day:02}" for day in range(4, 18)]


async def test_shutdown_backup_skips_unchanged_database_and_keeps_daily_backups(simulator, ledger, directory):
    await simulator.run_days(days=14)
    daily_backups = list_files(directory)
    await simulator.shut_down()
    assert list_files(directory) == daily_backups

    for evening in range(3):
        await ledger.submit(build_request(Gain(f"evening {evening}", crowns=1)))
        await simulator.shut_down()
    [shutdown_backup] = list_files(directory, "-stop-")
    await simulator.shut_down()

    assert list_files(directory) == [*daily_backups, shutdown_backup]
    assert contains_bytes(shutdown_backup, b"evening 2")


async def test_future_timestamps_rotate_first_and_do_not_delay_backups(simulator, directory):
    await simulator.run_days(days=14)
    simulator.now -= timedelta(days=3650)

    await simulator.run_days(days=3)
    assert len(list_files(directory, "-daily-2020")) == 3
    assert len(list_files(directory, "-daily-2030")) == 11
    await simulator.run_days(days=11)
    assert len(list_files(directory, "-daily-2020")) == 14
    assert len(list_files(directory, "-daily-2030")) == 0


@pytest.mark.logs_errors
async def test_erased_data_rotates_out_of_all_backup_kinds_in_fourteen_days(simulator, store, directory):
    await simulator.shut_down()
    await create_migration_backup(store, directory, "0002")
    await execute_sql(store, "DELETE FROM entries WHERE number = 3")
    await simulator.run_days(days=1)
    unrelated_paths = [directory.path / ".warchest_killed.partial"]  # belongs to another database, so it is not deleted
    stale_paths = [directory.path / f".{list_files(directory, '-stop-')[0].name}.x.partial"]
    if store.database_url.sqlite_path:
        stale_paths += [
            Path(f"{store.database_url.sqlite_path}.replaced-20291231-120000{suffix}") for suffix in ("", "-wal")
        ]
        stale_paths.append(Path(f"{store.database_url.sqlite_path}.rescued-20291231-120000"))
    for path in stale_paths + unrelated_paths:
        path.write_bytes(b"Alice")
        os.utime(path, (0, 0))
    assert all(list_files(directory, kind) for kind in ("-stop-", "-before-0002-", "-damaged-daily-"))

    await erase_guilds(store, 1, 2)
    await simulator.run_days(days=14)

    assert [path for path in directory.path.iterdir() if contains_bytes(path, b"Alice")] == unrelated_paths
    assert not any(path.exists() for path in stale_paths)


@pytest.mark.logs_errors
async def test_corrupted_guild_keeps_last_valid_ledger_during_rotation(
    simulator, store, ledger, directory, run_cli, caplog
):
    await ledger.submit(build_request(Gain("to be erased", crowns=1), guild_id=3))
    await simulator.run_days(days=1)
    await execute_sql(store, "DELETE FROM entries WHERE number = 3")
    await erase_guilds(store, 3)
    await ledger.submit(build_request(Gain("played on", crowns=1), guild_id=2))

    await simulator.run_days(days=16)

    [recovered] = list_files(directory, "-server-1-")
    daily_backups = list_files(directory, "-damaged-daily-")
    assert len(daily_backups) == 14
    assert len(list_files(directory)) == 15
    assert contains_bytes(daily_backups[-1], b"played on")
    assert not any(contains_bytes(path, b"to be erased") for path in list_files(directory))
    assert "#3 is missing" in caplog.text
    assert str(recovered) in caplog.text
    assert "Verified 8 entries in 1 server" in (await run_cli("verify", recovered)).output

    await erase_guilds(store, 1)
    await simulator.run_days(days=13)
    assert recovered.exists()
    await simulator.run_days(days=1)
    assert not recovered.exists()


async def test_rotation_ignores_other_databases_with_same_stem(simulator, store, directory):
    stem = Path(store.database_url.url.database).stem
    other_databases = [
        DatabaseUrl.from_path(Path(f"elsewhere/{stem}.sqlite3")),
        DatabaseUrl.from_path(Path(f"{stem}.db")),
    ]
    directory.path.mkdir()
    unrelated_paths = [
        BackupDirectory(directory.path, database_url).build_path("daily") for database_url in other_databases
    ]
    unrelated_paths.append(directory.path / f"{stem}-daily-20000101-000000-my-own-copy")
    for path in unrelated_paths:
        path.touch()

    await simulator.run_days(days=15)

    assert all(path.exists() for path in unrelated_paths)
    assert len(list_files(directory)) == 14 + len(unrelated_paths)


async def test_rotation_deletes_untagged_backups(simulator, store, directory):
    stem = Path(store.database_url.url.database).stem
    suffix = ".sqlite3" if store.database_url.sqlite_path else ".jsonl.gz"
    directory.path.mkdir()
    untagged_paths = [directory.path / f"{stem}-daily-202912{day}-190000{suffix}" for day in range(10, 24)]
    for path in untagged_paths:
        path.touch()

    await simulator.run_days(days=1)

    assert [path for path in untagged_paths if not path.exists()] == untagged_paths[:1]


async def test_retried_migration_creates_one_backup(simulator, store, directory):
    await simulator.run_days(days=1)
    for _ in range(2):
        simulator.now += timedelta(minutes=2)
        await create_migration_backup(store, directory, "0002")

    assert len(list_files(directory, "-before-0002-")) == 1


@pytest.mark.parametrize("replacement", ["nothing", "an empty file"])
async def test_deleted_database_fails_backup_without_rotation(simulator, store, directory, replacement):
    file = store.database_url.sqlite_path or pytest.skip("only for SQLite")
    await simulator.run_days(days=14)
    before = list_files(directory)
    for part in file.parent.glob(f"{file.name}*"):
        part.unlink()
    if replacement == "an empty file":
        file.touch()

    with pytest.raises((OSError, StorageError)):
        await simulator.run_days(days=1)
    with pytest.raises((OSError, StorageError)):
        await simulator.shut_down()

    assert list_files(directory) == before
