"""`/battle` and `/battles`."""

import pytest

from tests.support.battles import (
    WON,
    assert_nothing_pending,
    decline_seat,
    fill_seat,
    get_pending_steps,
    report_battle,
    submit_result,
)

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def test_battle_rolls_only_the_location_and_seats_both_sides(club):
    card = await club.alice("battle", opponent=club.bob, note="Grudge match")
    assert card.is_public
    assert "Alice v Bob" in card
    assert "Grudge match" in card
    assert await club.alice.get_treasury() == (0, 0)
    number = card.entry_number
    assert await get_pending_steps(club) == f"Alice: roll for #{number} v Bob\nBob: roll for #{number} v Alice"
    location = card.text.partition("At ")[2].splitlines()[0]
    assert f"won at {location}" in await report_battle(club.alice, "Won", club.bob)


async def test_roll_mine_fills_in_the_location_and_then_the_result(club):
    card = await club.alice("battle", opponent=club.bob, location="Ruins")
    assert club.dice.roll_count == 0
    modal = await card.press("Roll mine", by=club.bob)
    labels = [option["label"] for option in modal.fields["result"]["options"]]
    assert labels[:3] == [WON, "Lost", "Drew"]
    other_locations = {"Chapel", "Abandoned Village", "Hidden Grove", "Ancient Road", "Graveyard"}
    assert set(labels[3:]) == {f"Won at {location}" for location in other_locations}
    assert modal.get_selected_labels("result") == []
    await submit_result(modal, "Lost")
    modal = await card.press("Roll mine")
    assert modal.get_selected_labels("result") == [WON]
    await submit_result(modal, WON)
    await assert_nothing_pending(club)


async def test_bare_won_with_the_battle_option_takes_its_location(club):
    card = await club.alice("battle", opponent=club.bob, location="Chapel")
    assert "won at Chapel" in await report_battle(club.bob, "Won", battle=f"#{card.entry_number}")


async def test_bare_won_with_no_battle_opens_the_modal(club):
    assert (await report_battle(club.bob, "Won")).modal


async def test_win_at_another_location_than_scheduled_requires_confirmation(club):
    card = await club.alice("battle", opponent=club.bob, location="Chapel")
    await club.assert_rejected(report_battle(club.bob, WON, battle=str(card.entry_number)), "it was at Chapel")


async def test_battle_with_days_ago_rolls_no_location(club):
    card = await club.alice("battle", opponent=club.bob, days_ago=3)
    assert club.dice.roll_count == 0
    assert "Played 3 days earlier" in await fill_seat(card, club.bob)


async def test_battle_rejects_no_opponent_and_self_as_opponent(club):
    await club.assert_rejected(club.alice("battle"), "opponent or opponent_retinue")
    await club.assert_rejected(club.alice("battle", opponent=club.alice), "cannot fight itself")


async def test_only_a_moderator_pairs_two_other_players(club):
    await club.alice("retinue setup", name="Hunters")
    await club.assert_rejected(club.bob("battle", retinue="Hunters", opponent=club.mod), "Only a moderator")
    assert "Hunters v Bob" in await club.mod("battle", retinue="Hunters", opponent=club.bob)
    assert await club.mod.get_treasury() is None


@pytest.mark.parametrize("is_undone", [True, False])
async def test_scheduled_battle_ends_when_undone_or_declined(club, is_undone):
    card = await club.alice("battle", opponent=club.bob, location="Ruins")
    await (club.alice("undo") if is_undone else decline_seat(club.bob))
    await assert_nothing_pending(club)
    assert "No battle is recorded" in await club.alice("battles")
    await club.assert_rejected(card.press("Roll mine"), "No roll is owed")


async def test_undo_rejects_a_battle_whose_location_was_rolled(club):
    await club.alice("battle", opponent=club.bob)
    await club.assert_rejected(club.alice("undo"))


async def test_battles_shows_location_results_note_and_waiting_sides(club):
    card = await club.alice("battle", opponent=club.bob, location="Ruins", note="Grudge match")
    assert "not played yet · Ruins" in await club.bob("battles")
    roll = await fill_seat(card, club.alice, WON)
    await report_battle(club.mod, "Drew")
    listing = await club.bob("battles")
    assert listing.is_private
    assert f"Ruins\nAlice won (#{roll.entry_number})\n⏳ Bob has yet to roll\nGrudge match" in listing
    assert "Opponent not named" in listing
    assert "Mod" not in await club.bob("battles", retinue="Alice")


async def test_battles_is_paged_by_date_of_play(club):
    rolls = [await club.alice.roll_survival(4, 4) for _ in range(6)]
    oldest = await report_battle(club.bob, "Drew", days_ago=100)
    first_page = await club.bob("battles")
    assert first_page.text.index(f"(#{rolls[-1].entry_number})") < first_page.text.index(f"(#{rolls[0].entry_number})")
    assert "Bob drew" not in first_page
    assert f"Bob drew (#{oldest.entry_number})" in await first_page.press(first_page.buttons[-1])
