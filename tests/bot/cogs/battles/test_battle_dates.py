"""Mishaps, Experience and allowances follow the battles' dates, not the order of the rolls."""

import pytest

from tests.support.battles import (
    WON,
    fill_seat,
    report_another_battle,
    report_battle,
    submit_result,
)
from tests.support.club import DAY, HOUR, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def fill_earlier_seat(card, member):
    """Fill the seat on `card`, rejecting the later loss that Roll mine offers for it."""
    return await submit_result(await (await card.press("Roll mine", by=member)).press("Another battle"), "Lost")


async def roll_mishap(club):
    """Give Bob a Mishap in a new battle, so that Edda misses the next one."""
    question = await report_battle(club.bob, "Lost", club.mod, rolling=[1, 1])
    card = await question.press("Another battle") if question.is_private else question
    await (await card.press("Choose fighter")).submit(fighter="Edda")


@pytest.mark.parametrize("route", ["Roll mine", "survive", "days_ago"])
async def test_catch_up_roll_ends_no_later_mishap_and_skips_a_later_recruit(club, route):
    await club.bob("retinue setup", name="Wardens", crowns=50)
    await club.bob("fighter add", names="Edda, Finn")
    if route != "days_ago":
        earlier = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(WEEK)
    await roll_mishap(club)
    await club.bob("fighter recruit", name="Buck", cost=20)
    await club.advance_time(7 * HOUR)

    if route == "Roll mine":
        card = await fill_earlier_seat(earlier, club.bob)
    elif route == "survive":
        card = await (await report_battle(club.bob, "Lost")).press(f"#{earlier.entry_number} v Alice")
    else:
        card = await report_battle(club.bob, "Drew", club.alice, days_ago=7)

    assert "Edda still misses the next battle" in card
    assert "Experience: Edda +1, Finn +1; Did not fight: Buck" in await (await card.press("Experience")).submit()
    assert "Edda sat this battle out" in await club.bob.roll_survival(3, 4)


async def test_fighter_misses_the_earlier_battle_when_the_later_is_rolled_first(club):
    await club.bob("fighter add", names="Edda, Finn")
    await roll_mishap(club)
    await club.advance_time(WEEK)
    earlier = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(WEEK)
    assert "Edda sat this battle out" not in await report_another_battle(club.bob, "Drew", club.add_member("Cora"))
    assert "Edda sat this battle out" in await fill_earlier_seat(earlier, club.bob)


async def test_catch_up_roll_leaves_a_later_mishap_open(club):
    earlier = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(WEEK)
    later = await report_another_battle(club.bob, "Lost", club.mod, rolling=[1, 1])
    assert (await fill_earlier_seat(earlier, club.bob)).is_public
    assert await club.get_review_queue() == []
    assert "Edda misses the next battle" in await (await later.press("Choose fighter")).submit(name="Edda")


@pytest.mark.parametrize("is_cleared", [True, False])
async def test_misses_battle_option_sets_and_clears_an_absence(club, is_cleared):
    await club.bob("fighter add", names="Edda")
    assert "Now misses the next battle" in await club.bob("fighter edit", fighter="Edda", misses_battle=True)
    if is_cleared:
        await (await club.bob("fighter edit", fighter="Edda", misses_battle=False)).press("Clear it anyway")
    assert ("Edda sat this battle out" in await club.bob.roll_survival(3, 4)) is not is_cleared


async def test_roll_mine_warns_before_ending_an_allowance(club):
    report = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(WEEK)
    await club.bob("market", rolling=[6, 6])
    question = await club.assert_rejected(fill_seat(report, club.bob), "Rolling ends your Shadow Market roll")
    assert "Same battle as" in await question.press("Roll anyway")


async def test_allowance_warning_shares_the_reply_of_which_battle(club):
    report = await report_battle(club.alice, WON, club.bob)
    await club.bob("market", rolling=[6, 6])
    question = await club.assert_rejected(report_battle(club.bob, "Lost"), "Which battle?", "Rolling ends")
    assert (await question.press(f"#{report.entry_number} v Alice")).is_public


@pytest.mark.parametrize(("days", "is_warned"), [(5, True), (7, False)])
async def test_allowance_warning_ends_6_days_after_a_purchase(club, days, is_warned):
    await club.bob("retinue setup", name="Wardens", crowns=50)
    await club.bob("market", rolling=[6, 6])
    await club.bob("buy", item="Pistol", price=5, shadow_market=True)
    await club.advance_time(days * DAY)
    assert ("Rolling ends" in await report_battle(club.bob, "Lost")) is is_warned
