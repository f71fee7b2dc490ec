"""An ordinary week's replies: the route to the next step, and the questions and lines that are omitted."""

import pytest

from tests.support.club import WEEK

PRICE_FILE = ("prices.csv", b"Item,Price,Shadow Market\nLong bow,20,no\nShort bow,10,no\nPoison,20,yes\n")
CLUB_FILE = ("club.csv", b"Retinue,Player,Name\nCrows,Nia,Pike\nRooks,Omar,Wick\n")


@pytest.fixture
async def club(club):
    await club.alice("retinue setup", name="Hunters", crowns=100, relics=3)
    await club.alice("fighter add", names="Captain, Hand")
    await club.bob("retinue setup", name="Wardens")
    await club.mod("campaign prices", file=PRICE_FILE)
    return club


async def test_next_steps_has_step_buttons_and_omits_fighters(club):
    sale = await club.alice("sell", relics=3)

    next_steps = await sale.press("Next steps")

    assert next_steps.buttons == ["Shadow Market", "Buy", "Upkeep"]
    assert "Captain" not in next_steps
    assert "Captain" in await club.alice("treasury")


async def test_market_card_has_buy_until_next_survival_roll(club):
    market = await club.alice("market", rolling=[5, 5])
    assert market.buttons == ["Buy", "Next steps"]

    purchase = await (await market.press("Buy")).submit(item="poison")
    assert "Bought Poison" in purchase
    assert "Not bought yet" not in market

    await club.alice.roll_survival(3, 4)
    assert market.buttons == ["Next steps"]


async def test_market_card_without_allowance_has_no_buy(club):
    market = await club.alice("market", rolling=[1, 1, 1])

    assert market.buttons == ["Next steps"]


@pytest.mark.parametrize(("item", "remaining_count"), [("Long bow", 3), ("Poison", 2)])
async def test_buy_form_takes_price_and_source_from_price_list(club, item, remaining_count):
    market = await club.alice("market", rolling=[5, 5])

    await (await market.press("Buy")).submit(item=item)

    assert await club.alice.get_treasury() == (80, 3)
    assert f"up to {remaining_count} items" in await club.alice("treasury")


async def test_buy_form_asks_source_of_unlisted_item_while_market_is_open(club):
    form = await (await club.alice("market", rolling=[5, 5])).press("Buy")

    await club.assert_rejected(form.submit(item="Rope", price="2"), "Where is Rope from?")


async def test_partial_item_name_suggests_listed_names(club):
    await club.assert_rejected(club.alice("buy", item="bow"), "Did you mean Long bow or Short bow?")


async def test_ordinary_purchase_ends_allowance_warning_after_a_week(club):
    await club.alice("market", rolling=[5, 5])
    await club.alice("buy", item="Long bow")
    await club.advance_time(WEEK)

    assert (await club.alice("survive", result="Lost", scavengers=0, rolling=[3, 4])).is_public


async def test_battle_card_omits_treasury(club):
    assert "100 Crowns" not in await club.alice("battle", opponent=club.bob, rolling=[1])


async def test_open_steps_omit_opponents_roll_mine(club):
    card = await club.bob.roll_survival(3, 3, opponent=club.alice)

    assert "Roll mine" in card.buttons
    assert "Still open: Experience, Shadow Market, Buy, Upkeep\n" in card


async def test_which_battle_names_only_opponent_once(club):
    await club.alice.roll_survival(4, 4, result="Won at Ruins", opponent=club.bob)

    await club.assert_rejected(club.bob("survive", result="Lost", scavengers=0), "v Hunters: they won at Ruins")


async def test_treasury_opens_second_retinue_and_counts_its_waiting_battles(club):
    await club.alice("retinue add", name="Guests", crowns=7)
    await club.bob.roll_survival(3, 3, opponent_retinue="Guests")

    guests = await (await club.alice("treasury")).press("Show Guests (1 battle waiting)")

    assert "Guests: 7 Crowns" in guests
    assert {"Roll mine", "Show Hunters"} <= set(guests.buttons)
    assert (await club.bob("treasury", retinue="Hunters")).buttons == []


async def test_first_roll_warns_of_imported_retinues_without_player(club):
    preview = await club.mod("retinue import", file=CLUB_FILE)
    assert "cannot tell which member “Nia” is" in preview
    await preview.press("Import")
    newcomer = club.add_member("Nia")
    notice = "Imported with no player yet: Crows and Rooks"

    assert notice in await newcomer("treasury")
    question = await club.assert_rejected(newcomer("survive", result="Lost", scavengers=0), notice)
    club.dice.queue_faces(3, 4)
    assert (await question.press("Roll anyway")).is_public
    assert (await club.alice("survive", result="Lost", scavengers=0, rolling=[3, 4])).is_public
