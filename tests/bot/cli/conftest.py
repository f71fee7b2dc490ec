import asyncio
import os

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.storage.database_url import DatabaseUrl
from rules.model.actions import Gain, OpenSeason, Sell
from tests.support.game import MOD, build_request
from tests.support.processes import SETTING_NAMES, ProcessResult


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in os.environ.keys() & set(SETTING_NAMES):
        monkeypatch.delenv(name)


@pytest.fixture
def run_cli(store):
    """Return a function that runs the command line on `database` or `store`, and strips the `Database:` line."""

    async def run_command(*arguments, database=None, stdin=None):
        url = database or store.database_url.url.render_as_string(hide_password=False)
        invoke = CliRunner(env={"DATABASE_URL": url}).invoke
        result = await asyncio.to_thread(
            invoke, main.warchest, list(map(str, arguments)), stdin, catch_exceptions=False
        )
        return ProcessResult(result.exit_code, result.output.removeprefix(f"Database: {DatabaseUrl.parse(url)}\n"))

    return run_command


@pytest.fixture
async def populated_ledger(ledger):
    """Create seasons of six and two entries in guild 1, and a season of two entries in guild 2."""
    for action in Gain("one", relics=3), Sell(2), Sell(1), Gain("two", crowns=1), Gain("three", crowns=1):
        await ledger.submit(build_request(action))
    await ledger.submit(build_request(OpenSeason("Winter", carry=True), MOD))
    await ledger.submit(build_request(Gain("four", crowns=1)))
    await ledger.submit(build_request(Gain("other", crowns=1), guild_id=2))
