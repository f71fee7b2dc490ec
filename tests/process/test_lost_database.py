"""A lost database is never silently replaced by an empty one."""

import re
import shlex
from pathlib import Path

import pytest

from bot.storage.database_url import DatabaseUrl
from tests.support import postgres
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
async def backup(host, discord):
    """Record an entry, stop the bot and delete the database. Return the path of the shutdown backup."""
    bot = await host.start_bot(BACKUP_DIR="backups")
    await discord.send_command("gain", note="loot", crowns=5)
    await bot.stop()
    host.env["BACKUP_DIR"] = "backups"
    file = DatabaseUrl.parse(host.env["DATABASE_URL"]).sqlite_path
    if file:
        file.unlink()
    else:
        await postgres.execute_statement(host.env["DATABASE_URL"], "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return max((host.directory / "backups").iterdir())


async def test_lost_database_blocks_start_until_suggested_command_is_run(host, discord, backup):
    code, output = await host.run()
    assert code == 2
    assert str(backup) in output
    assert "warchest start-afresh" in output

    (host.directory / "wrong.gz").write_text("not an export")
    assert (await host.run("import", "wrong.gz")).exit_code == 1
    assert (await host.run()).exit_code == 2

    command = re.search(r"warchest ((restore|import) .*)", output)[1]
    assert (await host.run(*shlex.split(command))).exit_code == 0
    assert (await host.run("start-afresh")).exit_code == 2
    await host.start_bot()
    assert "5 Crowns" in (await discord.send_command("treasury")).text


async def test_start_afresh_archives_backups_and_prints_directory(host, discord, backup):
    code, output = await host.run("start-afresh")

    archive_directory = Path(re.search(r"now in (.*)\. They", output)[1])
    assert code == 0
    assert (archive_directory / backup.name).exists()
    assert not backup.exists()
    await host.start_bot()
    assert "no retinue yet" in (await discord.send_command("treasury")).text


async def test_start_suggests_rescued_copy_after_deletion_while_running(host, discord, sqlite_file):
    bot = await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=5)
    await bot.stop()
    bot = await host.start_bot()
    await wait_until(lambda: "Backed up" in bot.output)
    await discord.send_command("gain", note="in no backup", crowns=2)
    sqlite_file.unlink()
    await bot.stop()

    code, output = await host.run()

    assert code == 2
    assert (await host.run("restore", re.search(r'warchest restore "(.*)"', output)[1])).exit_code == 0
    await host.start_bot()
    assert "7 Crowns" in (await discord.send_command("treasury")).text


async def test_empty_file_with_untagged_backups_counts_as_lost(host):
    (host.directory / "club.db").touch()
    (host.directory / "backups").mkdir()
    for name in "club-daily-20260101-190000", "club-daily-20260102-190000", "club-2-daily-20260103-190000":
        (host.directory / "backups" / f"{name}.sqlite3").touch()

    code, output = await host.run(DATABASE_URL="sqlite:///club.db")

    assert code == 2
    assert f'warchest restore "{host.directory}/backups/club-daily-20260102-190000.sqlite3"' in output
