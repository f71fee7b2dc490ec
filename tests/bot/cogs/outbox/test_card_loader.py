import asyncio

from bot.cogs.outbox.card_loader import CardLoader
from bot.ledger.service import LedgerService


async def test_uncached_history_waits_for_load_lock_and_cached_history_does_not(club, store):
    await club.alice("gain", note="loot", crowns=10)
    ledger = LedgerService(store)
    await ledger.get_campaign(club.guild.id)
    ledger._histories.invalidate_guild(club.guild.id)
    load_lock = asyncio.Lock()

    async with load_lock:
        loading = asyncio.create_task(CardLoader(ledger, club.guild.id).find_history(1, load_lock))
        await asyncio.sleep(0)
        await ledger.get_history(club.guild.id)
        cached_history = await CardLoader(ledger, club.guild.id).find_history(1, load_lock)
        assert not loading.done()

    assert len(cached_history.records) == 2
    assert len((await loading).records) == 2
