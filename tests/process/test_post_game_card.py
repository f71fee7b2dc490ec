"""A post-game card matches the ledger under concurrent presses or a slow database. Runs a real bot process."""

import asyncio

import pytest

from tests.support.club import block_writes, execute_sql
from tests.support.loopback import GUILD_ID, get_channel_id, get_message_text
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
async def card(host, discord):
    await host.start_bot()
    await discord.send_command("gain", note="loot", crowns=100)
    return await discord.send_command("survive", result="Lost", scavengers=0, scenario_relics=2)


async def assert_card_shows_steps(card, discord, database, *steps):
    """Assert that `card` is in the channel, contains `steps`, and has the latest entry's hash in its footer."""
    message = card.original
    [(number, digest)] = await execute_sql(database, "SELECT number, hash FROM entries ORDER BY number DESC LIMIT 1")
    assert any(message is shown for shown in discord.shown[get_channel_id(GUILD_ID)])
    assert all(step in get_message_text(message) for step in steps), get_message_text(message)
    assert number == 3 + len(steps)
    assert message["embeds"][-1]["footer"]["text"] == f"#{number} · {digest[:12]}"


async def test_concurrent_presses_both_update_card(card, discord, database):
    buy = await discord.press(card, "Buy")

    exchanges = await asyncio.gather(discord.submit(buy, item="Axe", price="5"), discord.press(card, "Shadow Market"))

    assert all(exchange.acknowledged for exchange in exchanges)
    await assert_card_shows_steps(card, discord, database, "Bought Axe", "Shadow Market:")


async def test_delayed_update_does_not_overwrite_later_step(card, discord, database):
    buy, upkeep = await asyncio.gather(discord.press(card, "Buy"), discord.press(card, "Upkeep"))
    first = discord.submit(buy, item="Axe", price="5")
    discord.holds[first.payload["token"]] = release_event = asyncio.Event()
    await wait_until(lambda: first.requests)

    second = discord.submit(upkeep, crowns="3")
    while not await execute_sql(database, "SELECT 1 FROM entries WHERE number = 5"):
        await asyncio.sleep(0.01)
    release_event.set()
    await asyncio.gather(first, second)

    await assert_card_shows_steps(card, discord, database, "Bought Axe", "Paid 3 Crowns of upkeep")


async def test_presses_during_blocked_database_defer_and_update_card(card, discord, database):
    buy, upkeep = await asyncio.gather(discord.press(card, "Buy"), discord.press(card, "Upkeep"))

    async with block_writes(database):
        steps = [discord.submit(buy, item="Axe", price="5"), discord.submit(upkeep, crowns="3")]
        steps.append(discord.press(card, "Shadow Market"))
        await wait_until(lambda: all(step.acknowledged for step in steps))
    await asyncio.gather(*steps)

    assert [step.requests[:2] for step in steps] == [["callback", "PATCH"]] * 3
    await assert_card_shows_steps(card, discord, database, "Bought Axe", "Paid 3 Crowns of upkeep", "Shadow Market:")
