"""Corruption is reported, and suspends only the affected guild."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli.backup_directory import BackupDirectory
from bot.cli.backups import create_daily_backup_if_due
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.repository import REVERIFY_INTERVAL_SECONDS
from bot.ledger.service import LedgerService
from bot.storage.errors import DatabaseUnavailableError
from rules.model.actions import Gain, Void
from tests.support.club import execute_sql
from tests.support.game import MOD, build_request

pytestmark = pytest.mark.usefixtures("populated_ledger")

GAIN_ACTION = Gain("loot", crowns=1)
THIRD_ENTRY = "guild_id = 1 AND season = 1 AND number = 3"
LAST_ENTRY = "guild_id = 1 AND season = 2 AND number = 2"
EDIT_CLOSED_SEASON = "UPDATE entries SET body = replace(body, 'three', 'tree')"
REPAIR_CLOSED_SEASON = "UPDATE entries SET body = replace(body, '\"tree', '\"three')"


async def is_suspended(ledger):
    try:
        await ledger.submit(build_request(GAIN_ACTION))
    except LedgerCorruptedError:
        return True
    return False


@pytest.mark.parametrize(
    ("update_clause", "expected_error"),
    [
        (
            f"entries SET body = substr(body, 1, 90) || x'e1' || substr(body, 92) WHERE {THIRD_ENTRY}",
            "1, #3 was edited",
        ),
        (f"entries SET body = x'fb' || substr(body, 2) WHERE {LAST_ENTRY}", "2, #2 cannot be read"),
        (f"entries SET body = x'00ff' WHERE {THIRD_ENTRY}", "1, #3 cannot be read"),
        (f"entries SET hash = x'b0' || substr(hash, 2) WHERE {LAST_ENTRY}", "2, #2 was edited"),
        (f"entries SET interaction_id = 'x' || x'ff' WHERE {THIRD_ENTRY}", "#3 has a server or interaction column"),
        (
            f"entries SET interaction_id = -9223372036854775807 WHERE {THIRD_ENTRY}",
            "#3 has a server or interaction column",
        ),
        (f"entries SET number = 'x' WHERE {THIRD_ENTRY}", "1, #3 is missing"),
        (f"entries SET number = 2.5 WHERE {LAST_ENTRY}", "season or number cannot be read"),
        (f"entries SET season = x'ff' WHERE {LAST_ENTRY}", "season or number cannot be read"),
        (f"entries SET season = -127 WHERE {THIRD_ENTRY}", "1, #3 is missing"),
        (f"entries SET guild_id = 'x' WHERE {THIRD_ENTRY}", "1, #3 is missing"),
        ("balances SET name = x'c1' || 'lice', crowns = 'x' WHERE guild_id = 1", "stored balance for Alice"),
    ],
)
@pytest.mark.parametrize("erased_by", ["the server", "the host"])
async def test_invalid_column_value_is_reported_and_suspends_only_its_guild(
    run_cli, store, create_database, update_clause, expected_error, erased_by
):
    if store.is_shared:
        pytest.skip("only for SQLite; PostgreSQL's columns cannot hold these")
    await execute_sql(store, f"UPDATE {update_clause}")
    ledger = LedgerService(store)

    assert expected_error in (await run_cli("verify")).output
    assert expected_error in (await run_cli("backup", "copy.db")).output
    assert Path("copy.db").exists()
    assert (await run_cli("export", "all.gz")).exit_code == 0
    imported = await run_cli("import", "all.gz", "--guild", 2, database=await create_database())
    assert "Imported 2 entries" in imported.output
    assert (await ledger.verify_ledger(1)).problems
    assert await is_suspended(ledger)
    assert await ledger.submit(build_request(GAIN_ACTION, guild_id=2))
    assert len(await ledger.export_lines(1)) >= 9

    if erased_by == "the host":
        assert (await run_cli("erase", "--guild", 1, "--yes")).exit_code == 0
    else:
        await ledger.erase_guild(1, (await ledger.get_head_hash(1))[:16])
    assert (await ledger.submit(build_request(GAIN_ACTION))).record.entry.number == 2
    assert (await run_cli("verify")).exit_code == 0


async def test_verify_reports_flipped_bit_in_database_file(run_cli, store):
    if store.is_shared:
        pytest.skip("only for SQLite")
    with (
        closing(sqlite3.connect(store.database_url.sqlite_path)) as original,
        closing(sqlite3.connect("flipped.db")) as copy,
    ):
        original.backup(copy)
    data = bytearray(Path("flipped.db").read_bytes())
    data[data.index(b'"three"') + 1] ^= 0x80
    Path("flipped.db").write_bytes(data)

    code, output = await run_cli("verify", database="sqlite:///flipped.db")

    assert code == 1
    assert output == "Server 1: Season 1, #6 was edited: it does not match its hash\n"


async def detect_by_audit(ledger, tmp_path):
    assert (await ledger.verify_ledger(1)).problems


async def detect_by_history_query(ledger, tmp_path):
    with pytest.raises(LedgerCorruptedError):
        await ledger.get_history(1, season=1)


async def detect_by_daily_backup(ledger, tmp_path):
    await create_daily_backup_if_due(
        ledger.store, BackupDirectory(tmp_path / "backups", ledger.store.database_url), ledger.report_corruption
    )


@pytest.mark.logs_errors
@pytest.mark.parametrize("detect_corruption", [detect_by_audit, detect_by_history_query, detect_by_daily_backup])
async def test_detected_corruption_suspends_guild_across_restart_until_repaired(
    ledger, store, tmp_path, detect_corruption
):
    await execute_sql(store, EDIT_CLOSED_SEASON)
    assert not await is_suspended(ledger)

    await detect_corruption(ledger, tmp_path)

    assert await is_suspended(ledger)
    assert await is_suspended(LedgerService(store))
    assert await ledger.submit(build_request(GAIN_ACTION, guild_id=2))
    await execute_sql(store, REPAIR_CLOSED_SEASON)
    assert not (await ledger.verify_ledger(1)).problems
    assert not await is_suspended(ledger)
    assert await execute_sql(store, "SELECT * FROM stops") == []


async def test_suspended_guild_is_reverified_after_recheck_interval(ledger, store):
    await execute_sql(store, EDIT_CLOSED_SEASON)
    await ledger.verify_ledger(1)
    await execute_sql(store, REPAIR_CLOSED_SEASON)
    assert await is_suspended(ledger)

    ledger._campaigns._cached_problems.expire(time.monotonic() + REVERIFY_INTERVAL_SECONDS)

    assert not await is_suspended(ledger)


async def test_corruption_found_by_void_suspends_guild(ledger, store):
    await ledger.submit(build_request(Gain("fresh", crowns=1)))
    await execute_sql(store, "UPDATE entries SET body = replace(body, 'fresh', 'flesh')")
    ledger._histories.invalidate_guild(1)  # as the cache does when it is full

    with pytest.raises(LedgerCorruptedError):
        await ledger.submit(build_request(Void(3, "typo"), MOD))

    assert await is_suspended(ledger)


async def test_truncated_ledger_is_detected_after_restart(ledger, store):
    await execute_sql(store, f"DELETE FROM entries WHERE {LAST_ENTRY}")
    await execute_sql(store, "UPDATE balances SET crowns = crowns - 1 WHERE season = 2")

    for instance in ledger, LedgerService(store):
        assert list(map(str, (await instance.verify_ledger(1)).problems)) == ["Season 2, #2 is missing from the end"]
        assert await is_suspended(instance)


async def test_guild_is_suspended_when_suspension_cannot_be_stored(ledger, store, monkeypatch):
    def raise_disk_full():
        raise DatabaseUnavailableError("database or disk is full")

    await execute_sql(store, EDIT_CLOSED_SEASON)
    with monkeypatch.context() as patch:
        patch.setattr(store, "begin_transaction", raise_disk_full)
        await ledger.verify_ledger(1)

    assert await is_suspended(ledger)


async def test_false_corruption_report_does_not_suspend_guild(ledger):
    await ledger.report_corruption(1)

    assert not await is_suspended(ledger)
