"""The benchmark's initial databases and their guild ids."""

from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from tests.bench.campaigns import generate_campaign
from tests.support.loopback import build_guild_id

CLUB_GUILDS = [build_guild_id(number) for number in range(1000)]
LARGE_CLUB_GUILD, LONGEST_SEASON_GUILD, TEN_SEASON_GUILD, PROBE_GUILD = map(build_guild_id, range(1001, 1005))


def generate_club_rows(seed):
    yield generate_campaign(seed, CLUB_GUILDS[0], 1000).rows


def generate_large_rows(seed):
    """Yield the rows of six guilds, with 162,000 entries in total."""
    for guild in CLUB_GUILDS[:3]:
        yield generate_campaign(seed, guild, 1000).rows
    yield generate_campaign(seed, LARGE_CLUB_GUILD, 10_000, seasons=10, players=100).rows
    yield generate_campaign(seed, LONGEST_SEASON_GUILD, 49_000).rows
    yield generate_campaign(seed, TEN_SEASON_GUILD, 1000, seasons=10).rows


def generate_many_guild_rows(seed):
    """Yield the rows of 1,000 guilds of 1,000 entries, copied from ten generated seasons."""
    originals = [generate_campaign(seed, guild, 1000) for guild in CLUB_GUILDS[:10]]
    for number, guild in enumerate(CLUB_GUILDS):
        yield originals[number % len(originals)].copy_rows_for_guild(guild)


ROW_GENERATORS = {"club": generate_club_rows, "large": generate_large_rows, "crowd": generate_many_guild_rows}


async def generate_database(path, name, seed):
    store = Store(DatabaseUrl.from_path(path))
    await migrate_database(store)
    for rows in ROW_GENERATORS[name](seed):
        async with store.begin_transaction() as transaction:
            await transaction.save_rows(rows)
    await store.aclose()
