"""Two processes on one PostgreSQL. Each `LedgerService` here has connections of its own."""

import asyncio
from contextlib import aclosing

import pytest

from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.service import LedgerService
from bot.ledger.verify import verify_guild
from bot.storage.store import Store
from rules.errors import ActionRejectedError
from rules.model.actions import Gain, OpenSeason, Spend
from tests.support.club import execute_sql
from tests.support.game import MOD, build_request

GAIN_ACTION = Gain("loot", crowns=10)
SPEND_ACTION = Spend("gear", crowns=10)


@pytest.fixture
async def other_ledger(store):
    if not store.is_shared:
        pytest.skip("only for PostgreSQL; a SQLite file has one writing process")
    async with aclosing(Store(store.database_url)) as other_store:
        yield LedgerService(other_store)


async def test_season_opened_by_other_process_is_used(ledger, other_ledger, store):
    await ledger.submit(build_request(GAIN_ACTION))
    await other_ledger.submit(build_request(OpenSeason("Winter", carry=True), MOD))
    await other_ledger.submit(build_request(SPEND_ACTION))

    with pytest.raises(ActionRejectedError, match="has 0 Crowns"):
        await ledger.submit(build_request(SPEND_ACTION))
    assert (await verify_guild(store, 1)).problems == []


async def test_recreated_ledger_of_same_length_is_reloaded(ledger, other_ledger, store):
    await ledger.submit(build_request(GAIN_ACTION))
    await other_ledger.erase_guild(1, await other_ledger.get_head_hash(1))
    await other_ledger.submit(build_request(Gain("less", crowns=1)))

    with pytest.raises(ActionRejectedError, match="has 1 Crown"):
        await ledger.submit(build_request(SPEND_ACTION))
    assert (await verify_guild(store, 1)).problems == []


async def test_concurrent_seasons_erasures_and_entries_keep_chain_valid(ledger, other_ledger, store):
    for guild in range(1, 21):
        await ledger.submit(build_request(GAIN_ACTION, guild_id=guild))
        head_hash = (await other_ledger.get_campaign(guild)).head_hash
        concurrent_write = (
            other_ledger.erase_guild(guild, head_hash)
            if guild % 2
            else other_ledger.submit(build_request(OpenSeason("Next"), MOD, guild))
        )

        outcomes = await asyncio.gather(
            concurrent_write, ledger.submit(build_request(GAIN_ACTION, guild_id=guild)), return_exceptions=True
        )

        assert all(isinstance(outcome, ActionRejectedError) for outcome in outcomes if isinstance(outcome, Exception))
        assert (await verify_guild(store, guild)).problems == []


async def test_stale_cache_does_not_cause_rejection(ledger, other_ledger):
    await ledger.submit(build_request(Gain("little", crowns=1)))
    await other_ledger.submit(build_request(GAIN_ACTION))

    assert (await ledger.submit(build_request(SPEND_ACTION))).record.after.crowns == 1


async def test_corruption_found_by_other_process_suspends_both(ledger, other_ledger, store):
    await ledger.submit(build_request(GAIN_ACTION))
    await execute_sql(store, "UPDATE entries SET body = replace(body, 'loot', 'lute')")
    await other_ledger.verify_ledger(1)

    with pytest.raises(LedgerCorruptedError):
        await ledger.submit(build_request(GAIN_ACTION))


async def test_erasure_by_other_process_passes_audit(ledger, other_ledger):
    await ledger.submit(build_request(GAIN_ACTION))
    await other_ledger.erase_guild(1, await other_ledger.get_head_hash(1))

    assert (await ledger.verify_ledger(1)).problems == []
