import asyncio
import gc
import logging
import os
import shutil
import uuid

import pytest
import simcord

from bot.client import WarchestBot
from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from tests.support import postgres
from tests.support.club import Club
from tests.support.game import InMemoryGame, ScriptedDice

SIMCORD_POLL_INTERVAL_SECONDS = 0.001
GC_ALLOCATION_THRESHOLD = 50_000


def pytest_collection_finish():
    """Collect garbage less often, since each full collection traverses every imported module."""
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)


@pytest.fixture(scope="session", autouse=True)
def shorten_simcord_poll_interval():
    """Replace SimCord's 50 ms poll interval, which has no public setting and would double a command test's duration."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simcord.Env, "_validate_idle", staticmethod(lambda _idle: SIMCORD_POLL_INTERVAL_SECONDS))
        yield


@pytest.fixture(autouse=True)
def remove_outbox_delays(monkeypatch):
    """Start background edits and flushes at once, because SimCord waits in real time for a short sleep."""
    monkeypatch.setattr("bot.cogs.outbox.service.PASS_DELAY_SECONDS", 0)
    monkeypatch.setattr("bot.ledger.cards.FLUSH_DELAY_SECONDS", 0)


@pytest.fixture(autouse=True)
def assert_no_logged_errors(request, caplog):
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    if not request.node.get_closest_marker("logs_errors"):
        assert not errors


@pytest.fixture
def dice():
    return ScriptedDice()


@pytest.fixture
def game(dice):
    return InMemoryGame(dice)


@pytest.fixture
async def create_database(tmp_path):
    """Yield a factory of empty databases: PostgreSQL if TEST_POSTGRES_URL is set, otherwise SQLite."""
    server_url, database_names = os.environ.get("TEST_POSTGRES_URL"), []

    async def create_empty_database():
        database_names.append(name := f"warchest_{uuid.uuid4().hex}")
        return (
            await postgres.create_database(server_url, name) if server_url else f"sqlite:///{tmp_path / name}.sqlite3"
        )

    yield create_empty_database
    for name in database_names if server_url else ():
        await postgres.drop_database(server_url, name)


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """Return the path of a migrated, empty SQLite database."""
    path = tmp_path_factory.mktemp("template") / "template.sqlite3"

    async def create_template():
        store = Store(DatabaseUrl.parse(f"sqlite:///{path}"))
        await migrate_database(store)
        await store.aclose()

    asyncio.run(create_template())
    return path


@pytest.fixture
async def store(create_database, sqlite_template):
    store = Store(DatabaseUrl.parse(await create_database()))
    if store.database_url.sqlite_path:
        shutil.copyfile(sqlite_template, store.database_url.sqlite_path)
        async with store.begin_transaction():
            pass  # opens the write connection, as a migration does
    else:
        await migrate_database(store)
    yield store
    await store.aclose()


@pytest.fixture
def ledger(store, dice):
    return LedgerService(store, dice)


@pytest.fixture
def simcord_bot(ledger):
    return WarchestBot(ledger, shard_count=1)


@pytest.fixture
async def club(simcord_env, store, dice):
    club = Club(simcord_env, store, dice)
    await simcord_env.settle()
    return club
