"""Gifts, gear sales and free gear against the Shadow Market's roll and loss."""

import pytest

SWINDLED_FOR_30 = [1, 1, 6]


@pytest.fixture
async def club(club):
    await club.alice("retinue setup", name="Hunters", crowns=10, relics=3)
    await club.alice("gear add", items="2x Sword")
    await club.bob("retinue setup", name="Wardens", crowns=5)
    return club


async def test_gear_sales_after_swindled_pay_the_loss_once(club):
    await club.alice("market", rolling=SWINDLED_FOR_30)

    assert "less 15 owed" in await club.alice("gear remove", item="Sword", crowns=15)
    await club.alice("gear remove", item="Sword", crowns=15)

    assert await club.alice.get_treasury() == (10 + 15 + 15 - 30, 3)


async def test_settled_void_of_swindled_returns_crowns_withheld_from_gear_sale(club):
    roll = await club.alice("market", rolling=SWINDLED_FOR_30)
    await club.alice("gear remove", item="Sword", crowns=25)

    await (await club.mod("ledger void", entry=roll.entry_number, reason="x")).press("Settle the difference")

    assert await club.alice.get_treasury() == (10 + 25, 3)


async def test_unpaid_swindled_after_gift_needs_review(club):
    await club.alice("give", to="Wardens", crowns=10)

    roll = await club.alice("market", rolling=SWINDLED_FOR_30)

    assert await club.get_review_queue() == [roll.entry_number]


async def test_paid_swindled_after_gift_needs_no_review(club):
    await club.alice("give", to="Wardens", crowns=5)

    await club.alice("market", rolling=[1, 1, 1])

    assert await club.get_review_queue() == []


async def test_gifts_of_currency_during_unpaid_swindled_need_review(club):
    await club.alice("market", rolling=SWINDLED_FOR_30)

    sent = await club.alice("give", to="Wardens", relics=3)
    received = await club.bob("give", to="Hunters", crowns=5)
    await club.alice("give", to="Wardens", item="Sword")

    assert sorted(await club.get_review_queue()) == [sent.entry_number, received.entry_number]


@pytest.mark.parametrize("history", ["none", "battle", "market roll", "carried season"])
async def test_import_of_market_item_needs_review_once_retinue_has_played(club, history):
    await club.mod("campaign prices", file=("prices.csv", b"Item,Price,Shadow Market\nPoison,20,yes"))
    await club.alice("fighter add", names="Captain")
    match history:
        case "battle":
            await club.alice.roll_survival(3, 4)
        case "market roll":
            await club.alice("market", rolling=[1, 1, 1])
        case "carried season":
            await (await club.mod("campaign season", name="Winter", carry=True)).press("Start season")

    preview = await club.alice("retinue import", file=("roster.csv", b"Name,Gear\nPike,Poison"))
    card = await preview.press("Import")

    assert await club.get_review_queue() == ([] if history == "none" else [card.entry_number])
