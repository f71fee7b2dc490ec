"""A SQLite file that is deleted, replaced or overwritten under the running bot."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def database_path(host, tmp_path):
    path = tmp_path / "live" / "club.db"
    host.env["DATABASE_URL"] = f"sqlite:///{path}"
    return path


@pytest.mark.parametrize(
    "delete_path", [Path.unlink, lambda database_path: shutil.rmtree(database_path.parent)], ids=["file", "directory"]
)
async def test_deleted_file_disables_writes_and_is_recovered(host, discord, database_path, delete_path):
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=7)

    delete_path(database_path)
    for _ in range(2):
        failed = await discord.send_command("gain", note="lost", crowns=10)
        assert failed.is_private
        assert "deleted or replaced, so nothing was recorded" in failed.text
    assert f"{database_path} was deleted or replaced" in bot.output
    await bot.stop()

    assert not database_path.exists()
    [rescued] = database_path.parent.glob("club.db.rescued-*")
    assert (await host.run("restore", str(rescued))).exit_code == 0
    await host.start_bot()
    assert "Now 8 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text


async def test_replacement_file_is_left_unmodified(host, discord, database_path, tmp_path):
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=7)
    await host.run("backup", str(tmp_path / "older.db"))
    await discord.send_command("gain", note="later", crowns=1)

    (tmp_path / "older.db").replace(database_path)
    await bot.stop()

    assert "Verified 2 entries" in (await host.run("verify")).output
    [rescued] = database_path.parent.glob("club.db.rescued-*")
    assert "Verified 3 entries" in (await host.run("verify", DATABASE_URL=f"sqlite:///{rescued}")).output


@pytest.mark.parametrize("backup_name", ["backup.db", "plain-copy.db"])
async def test_overwritten_file_disables_writes_and_is_left_unmodified(host, discord, database_path, backup_name):
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=7)
    await bot.stop()
    await host.run("backup", "backup.db")
    shutil.copyfile(database_path, host.directory / "plain-copy.db")
    bot = await host.start_bot()
    for _ in range(10):
        await discord.send_command("gain", note="enough to add a page " * 9, crowns=1)
    await bot.stop()
    bot = await host.start_bot()
    await discord.send_command("gain", note="only in the WAL", crowns=1)

    shutil.copyfile(host.directory / backup_name, database_path)
    assert "so nothing was recorded" in (await discord.send_command("gain", note="lost", crowns=10)).text
    await bot.stop()

    [replaced_path] = database_path.parent.glob("club.db.replaced-*")
    assert replaced_path.read_bytes() == (host.directory / backup_name).read_bytes()
    assert (await host.run()).exit_code == 2
    assert (await host.run("restore", str(replaced_path))).exit_code == 0
    await host.start_bot()
    assert "Now 8 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text


async def test_touched_or_vacuumed_file_stays_writable(host, discord, database_path):
    await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=7)

    database_path.touch()
    with closing(sqlite3.connect(database_path)) as external_connection:
        external_connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    assert "Now 8 Crowns" in (await discord.send_command("gain", note="loot", crowns=1)).text


async def test_erase_and_forget_reject_running_bot(host, discord, database_path):
    await host.start_bot()

    for command in ["forget", "812345678901234567"], ["erase", "--guild", "1"]:
        code, output = await host.run(*command, "--yes")
        assert code == 2
        assert "Stop it first" in output


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("existing", "existing is a directory, not a file. Add a file name"),
        ("missing/", "missing is a directory, not a file. Add a file name"),
        ("notes.txt/club.db", "notes.txt is a file, not a directory"),
    ],
)
async def test_sqlite_path_that_cannot_be_a_file_reports_setting_and_cause(host, tmp_path, path, expected):
    (tmp_path / "existing").mkdir()
    (tmp_path / "notes.txt").touch()

    result = await host.run(DATABASE_URL=f"sqlite:///{path}")

    assert result.exit_code == 2
    assert "DATABASE_URL" in result.output
    assert expected in result.output
