import shutil
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.cli import database
from bot.cli.settings import load_settings
from bot.storage import migrate, schema
from rules.model.actions import Gain
from tests.support.club import execute_sql
from tests.support.game import build_request


@pytest.fixture
def sqlite_file(store):
    return store.database_url.sqlite_path or pytest.skip("only for SQLite")


async def test_migrations_match_schema_metadata(store):
    async with store.open_reader() as reader:
        differences = await reader.connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), schema.metadata)
        )
        assert differences == []
        assert await reader.get_revision() == schema.SCHEMA_REVISION


async def test_sqlite_connection_uses_durable_pragmas(store, sqlite_file):
    assert await execute_sql(store, "PRAGMA journal_mode") == [("wal",)]
    assert await execute_sql(store, "PRAGMA synchronous") == [(2,)]
    assert await execute_sql(store, "PRAGMA fullfsync") == [(1,)]


async def test_restore_replaces_corrupted_database(run_cli, populated_ledger, store, sqlite_file):
    verified = await run_cli("verify")
    assert (await run_cli("backup", "copy.sqlite3")).exit_code == 0
    assert Path("copy.sqlite3").stat().st_mode & 0o777 == 0o600
    await store.aclose()
    sqlite_file.write_bytes(b"corrupt" * 1000)
    Path(f"{sqlite_file}-wal").write_bytes(b"stale")
    assert (await run_cli("verify")).exit_code == 1
    assert "cannot be restored" in (await run_cli("restore", sqlite_file)).output

    assert (await run_cli("restore", "copy.sqlite3")).exit_code == 0

    assert await run_cli("verify") == verified
    assert any(path.read_bytes().startswith(b"corrupt") for path in sqlite_file.parent.glob("*.replaced-*"))


async def test_restore_preserves_wal_entries_of_replaced_database(
    run_cli, populated_ledger, store, ledger, sqlite_file
):
    await run_cli("backup", "copy.sqlite3")
    await ledger.submit(build_request(Gain("after the backup", crowns=1)))
    for suffix in "", "-wal":
        shutil.copy(f"{sqlite_file}{suffix}", f"killed.db{suffix}")

    for _ in range(2):
        assert (await run_cli("restore", "copy.sqlite3", database="sqlite:///killed.db")).exit_code == 0

    first, second = sorted(Path().glob("killed.db.replaced-*[0-9]"))
    for path, entries in (first, 11), (second, 10), ("killed.db", 10):
        assert f"Verified {entries} entries" in (await run_cli("verify", database=f"sqlite:///{path}")).output


async def test_backup_succeeds_and_reports_corrupted_page(run_cli, populated_ledger, store, sqlite_file):
    [(page,)] = await execute_sql(store, "SELECT rootpage FROM sqlite_master WHERE name = 'balances'")
    [(size,)] = await execute_sql(store, "PRAGMA page_size")
    await store.aclose()
    with sqlite_file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(bytes(size))

    code, output = await run_cli("backup", "copy.sqlite3")

    assert code == 1
    assert "integrity check" in output
    with closing(sqlite3.connect("copy.sqlite3")) as copy:
        assert copy.execute("SELECT count(*) FROM entries").fetchone() == (10,)


async def test_restore_of_damaged_backup_requires_despite_damage(run_cli, populated_ledger, store, sqlite_file):
    await execute_sql(store, "DELETE FROM entries WHERE number = 3")
    assert (await run_cli("backup", "copy.sqlite3")).exit_code == 1

    code, output = await run_cli("restore", "copy.sqlite3", database="sqlite:///new.db")

    assert code == 1
    assert "#3 is missing" in output
    assert not Path("new.db").exists()
    assert (await run_cli("restore", "copy.sqlite3", "--despite-damage", database="sqlite:///new.db")).exit_code == 0


async def test_newer_schema_revision_is_rejected_without_changes(run_cli, populated_ledger, store, sqlite_file):
    await run_cli("export", "all.gz")
    await execute_sql(store, "UPDATE alembic_version SET version_num = '9999'")
    await store.aclose()
    before = sqlite_file.read_bytes()

    for command in ["verify"], ["import", "all.gz"], ["backup", "copy"]:
        code, output = await run_cli(*command)
        assert code == 1
        assert "newer Warchest" in output
    assert sqlite_file.read_bytes() == before


@pytest.mark.parametrize("should_fail", [False, True])
async def test_migration_is_atomic_and_preceded_by_backup(
    populated_ledger, store, sqlite_file, tmp_path, monkeypatch, should_fail
):
    scripts = shutil.copytree(migrate.MIGRATIONS_DIRECTORY, tmp_path / "scripts")
    (scripts / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{schema.SCHEMA_REVISION}'\n"
        f"def upgrade():\n    op.execute('CREATE TABLE new_table (x int)')\n    assert not {should_fail}\n"
    )
    monkeypatch.setattr(migrate, "MIGRATIONS_DIRECTORY", scripts)
    monkeypatch.setattr(database, "SCHEMA_REVISION", "9000")
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{sqlite_file}")

    with pytest.raises(AssertionError) if should_fail else nullcontext():
        async with database.open_writable(load_settings()):
            pass

    assert bool(await execute_sql(store, "SELECT 1 FROM sqlite_master WHERE name = 'new_table'")) is not should_fail
    [backup] = (sqlite_file.parent / "backups").glob("*-before-9000-*")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT version_num, count(*) FROM alembic_version, entries").fetchone() == (
            schema.SCHEMA_REVISION,
            10,
        )


async def test_verify_does_not_create_missing_database(run_cli):
    code, output = await run_cli("verify", database="sqlite:///typo.db")

    assert code == 1
    assert "no Warchest data there" in output
    assert not Path("typo.db").exists()
