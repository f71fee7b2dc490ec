import pytest

from bot.storage.database_url import DatabaseUrl
from bot.storage.store import Store
from tests.support.loopback import FakeDiscord
from tests.support.processes import Host


@pytest.fixture
async def discord():
    async with FakeDiscord() as discord:
        yield discord


@pytest.fixture
async def host(discord, tmp_path, create_database):
    async with Host(discord, tmp_path, await create_database()) as host:
        yield host


@pytest.fixture
def sqlite_file(host):
    return DatabaseUrl.parse(host.env["DATABASE_URL"]).sqlite_path or pytest.skip("only for SQLite")


@pytest.fixture
async def database(host):
    store = Store(DatabaseUrl.parse(host.env["DATABASE_URL"]))
    yield store
    await store.aclose()
