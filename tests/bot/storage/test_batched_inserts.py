"""Writes of more rows than one SQLite statement takes."""

import pytest

from bot.storage import cards as card_queries
from bot.storage.errors import WriteConflictError
from bot.storage.schema import HASH_PREFIX_LENGTH, BalanceRow, CardRow, EntryRow

GUILD_ID = 1
ENTRY_ROWS = [
    EntryRow(guild_id=GUILD_ID, season=1, number=number, interaction_id=number, hash=f"{number:03}" * 20, body="(?, ?)")
    for number in range(1, 101)
]
CARD_ROWS = [
    CardRow(guild_id=GUILD_ID, season=1, number=row.number, hash_prefix=row.hash[:HASH_PREFIX_LENGTH], channel_id=2)
    for row in ENTRY_ROWS
]


async def save_rows(store, rows):
    async with store.begin_transaction() as transaction:
        await transaction.save_rows(rows)


async def get_card_rows(store):
    async with store.open_reader() as reader:
        return sorted(await card_queries.get_cards(reader, GUILD_ID, season=1, first_number=1, last_number=100))


async def test_save_rows_with_conflict_in_last_row_stores_nothing(store):
    with pytest.raises(WriteConflictError):
        await save_rows(store, [*ENTRY_ROWS, ENTRY_ROWS[0]])

    assert await store.list_guilds() == []


async def test_save_rows_with_repeated_balance_keeps_the_last(store):
    balances = [
        BalanceRow(
            guild_id=GUILD_ID, season=1, retinue_id=1, owner_id=1, name="Ash", crowns=crowns, relics=0, retired=False
        )
        for crowns in range(100)
    ]

    await save_rows(store, balances)

    async with store.open_reader() as reader:
        assert list(await reader.get_balances(GUILD_ID, 1)) == balances[-1:]


async def test_save_cards_skips_missing_entry_and_other_hash(store):
    await save_rows(store, ENTRY_ROWS[:-1])

    async with store.begin_transaction() as transaction:
        await card_queries.save_cards(transaction, [CARD_ROWS[0]._replace(hash_prefix="f" * 12), *CARD_ROWS[1:]])

    assert await get_card_rows(store) == CARD_ROWS[1:-1]


async def test_save_cards_in_failed_transaction_stores_nothing(store):
    async def save_cards_and_fail():
        async with store.begin_transaction() as transaction:
            await card_queries.save_cards(transaction, CARD_ROWS)
            raise RuntimeError

    await save_rows(store, ENTRY_ROWS)

    with pytest.raises(RuntimeError):
        await save_cards_and_fail()

    assert await get_card_rows(store) == []
