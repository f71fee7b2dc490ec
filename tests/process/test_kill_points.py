"""A real process is killed before each sync, rename and unlink in turn. The next start has the old data or the new."""

import shutil
import signal
import subprocess
from contextlib import aclosing
from pathlib import Path

import pytest

from bot.cli.database import open_writable
from bot.cli.settings import HostSettings
from bot.ledger.service import LedgerService
from bot.ledger.verify import format_problems, verify_all_guilds
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from rules.model.actions import Gain
from tests.support.game import build_request
from tests.support.processes import Host

pytestmark = pytest.mark.kill_points

TESTS_DIRECTORY = Path(__file__).parents[1]
FIRST_RELEASE = TESTS_DIRECTORY / "fixtures" / "format-1.db"
ENTRIES_IN_FIRST_RELEASE = 40  # its 39, and the one in which a migration puts its kept dice


@pytest.fixture
def run_with_kill_points(discord, tmp_path):
    """Return a function that reruns a command on copies of `before`, killing it one call later each time.

    For each kill, its result lists the intercepted call and the entry count after a restart.
    """
    library = tmp_path / "kill_before.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, TESTS_DIRECTORY / "support" / "kill_before.c", "-ldl"], check=True
    )
    (tmp_path / "before").mkdir()

    async def run_command(*arguments, expected_output):
        kills = []
        while True:
            point = len(kills) + 1
            directory = shutil.copytree(tmp_path / "before", tmp_path / f"killed-{point}")
            async with Host(discord, directory, "sqlite:///club.db") as host:
                # With a token that is rejected, a start does all its work on the database and then ends by itself.
                code, output = await host.run(
                    *arguments,
                    DISCORD_TOKEN="rejected",
                    LD_PRELOAD=str(library),
                    KILL_BEFORE=str(point),
                    PYTHONDONTWRITEBYTECODE="1",
                )
            if code != -signal.SIGKILL:
                assert expected_output in output
                return kills
            kills.append((output.splitlines()[-1], await count_entries_after_restart(directory)))

    return run_command


async def count_entries_after_restart(directory):
    """Open and verify the database, check that it accepts an entry, and return its earlier entry count."""
    settings = HostSettings(
        token="",
        database=DatabaseUrl.from_path(directory / "club.db"),
        backup_path=directory / "backups",
        shard_count=None,
        shard_ids=None,
        log_level="INFO",
    )
    async with open_writable(settings) as store:
        audits = await verify_all_guilds(store)
        assert not format_problems(audits)
        result = await LedgerService(store).submit(build_request(Gain("on", crowns=7), guild_id=99))
        assert result.record.after.crowns == 7
    return sum(audit.entry_count for audit in audits)


def was_killed_before(kills, call, path_suffix=""):
    return any(f"before {call}" in line and line.endswith(path_suffix) for line, _ in kills)


async def test_killed_first_start_leaves_usable_empty_database(run_with_kill_points):
    kills = await run_with_kill_points(expected_output="Discord rejected")

    assert {entries for _, entries in kills} == {0}
    assert was_killed_before(kills, "unlink", "club.db-journal")  # in the middle of the switch to WAL


async def test_killed_migration_preserves_entries(run_with_kill_points, tmp_path):
    shutil.copy(FIRST_RELEASE, tmp_path / "before" / "club.db")

    kills = await run_with_kill_points(expected_output="-before-")

    assert {entries for _, entries in kills} == {ENTRIES_IN_FIRST_RELEASE}
    assert was_killed_before(kills, "rename", ".sqlite3")
    assert was_killed_before(kills, "unlink", "club.db-journal")


async def test_killed_restore_leaves_old_or_new_database(run_with_kill_points, tmp_path):
    async with aclosing(Store(DatabaseUrl.from_path(tmp_path / "club.db"))) as store:
        await migrate_database(store)
        await LedgerService(store).submit(build_request(Gain("old", crowns=1)))
        for name in "club.db", "club.db-wal":
            shutil.copy(tmp_path / name, tmp_path / "before")
    shutil.copy(FIRST_RELEASE, tmp_path / "before" / "backup.db")

    kills = await run_with_kill_points("restore", "backup.db", expected_output="Restored")

    entry_counts = [entries for _, entries in kills]
    assert set(entry_counts) == {2, ENTRIES_IN_FIRST_RELEASE}
    assert entry_counts == sorted(entry_counts)
    assert was_killed_before(kills, "unlink", "club.db-wal")
    assert was_killed_before(kills, "rename", "/club.db")
