"""A seat belongs to a retinue, through transfers and retirement, and a member can have several retinues."""

import pytest

from tests.support.battles import (
    WON,
    assert_nothing_pending,
    fill_seat,
    get_pending_steps,
    report_battle,
    report_multiplayer_battle,
    submit_result,
)
from tests.support.club import DAY

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def report_against_wardens(club):
    await club.bob("retinue setup", name="Wardens")
    return await report_battle(club.alice, WON, club.bob)


async def test_waiting_seat_follows_its_retinue(club):
    cora = club.add_member("Cora")
    report = await report_against_wardens(club)
    for owner in club.add_member("Dan"), cora:
        await club.mod("retinue edit", retinue="Wardens", owner=owner)
    assert await get_pending_steps(club) == f"Wardens: roll for #{report.entry_number} v Alice"
    await club.assert_rejected(report.press("Roll mine", by=club.bob), "for the opponent")
    await fill_seat(report, cora)
    assert await cora.get_treasury() == (15, 0)
    await assert_nothing_pending(club)


async def test_new_owners_other_retinues_roll_is_not_listed(club):
    cora = club.add_member("Cora")
    report = await report_against_wardens(club)
    await report_battle(cora, "Lost")
    await club.mod("retinue edit", retinue="Wardens", owner=cora)
    assert "Wardens lost" in await fill_seat(report, cora)


async def test_owner_with_a_seat_of_their_own_rolls_once_for_a_received_retinue(club):
    cora = club.add_member("Cora")
    await club.bob("retinue setup", name="Wardens")
    report = await report_multiplayer_battle(club.alice, WON, club.bob, cora)
    await club.mod("retinue edit", retinue="Wardens", owner=cora)
    await fill_seat(report, cora)
    assert await get_pending_steps(club) == ""
    await club.assert_rejected(report.press("Roll mine", by=cora), "already rolled")


async def test_retired_retinue_has_no_pending_roll_until_that_is_undone(club):
    report = await report_against_wardens(club)
    question = await club.assert_rejected(club.bob("retinue edit", retired=True), f"#{report.entry_number}")
    await question.press("Retire anyway")
    assert await get_pending_steps(club) == ""
    await club.bob("undo")
    assert await get_pending_steps(club) == f"Wardens: roll for #{report.entry_number} v Alice"


async def test_retired_retinues_seat_and_buttons_do_not_apply_to_its_successor(club):
    report = await report_against_wardens(club)
    question = await club.bob("retinue edit", retired=True)
    await question.press("Retire anyway")
    await club.bob("retinue setup", name="Foxes")
    await club.assert_rejected(question.press("Retire anyway"))
    await club.assert_rejected(report.press("Roll mine", by=club.bob), "Wardens", "retired")
    await club.mod("retinue edit", retinue="Wardens", owner=club.mod)
    assert "Wardens lost" in await fill_seat(report, club.mod)


async def test_void_rolls_seat_waits_for_the_new_owner(club):
    cora = club.add_member("Cora")
    report = await report_against_wardens(club)
    first = await fill_seat(report, club.bob)
    await club.mod("retinue edit", retinue="Wardens", owner=cora)
    await club.mod("ledger void", entry=first.entry_number, reason="Wrong dice")
    second = await fill_seat(report, cora)
    await club.assert_rejected(
        club.mod("ledger restore", entry=first.entry_number, reason="x"), f"#{second.entry_number} has replaced"
    )


async def test_modal_is_rejected_after_its_retinue_retires(club):
    await club.bob("retinue setup", name="Wardens")
    modal = await club.bob("survive")
    await club.bob("retinue edit", retired=True)
    await club.bob("retinue setup", name="Foxes")
    await club.assert_rejected(submit_result(modal, "Lost"), "Wardens", "retired")


async def test_modal_opened_with_no_retinue_is_rejected_after_a_transfer(club):
    await club.alice("retinue setup", name="Hunters")
    modal = await club.bob("survive")
    await club.mod("retinue edit", retinue="Hunters", owner=club.bob)
    await club.assert_rejected(submit_result(modal, "Lost"), "handed on")


async def test_modal_keeps_its_retinue_when_the_default_changes(club):
    await club.bob("retinue setup", name="Wardens")
    await club.bob("retinue add", name="Cubs")
    modal = await club.bob("survive")
    await club.bob("retinue use", retinue="Cubs")
    assert "Wardens lost" in await submit_result(modal, "Lost")
    assert "Cubs drew" in await report_battle(club.bob, "Drew", club.alice)


async def test_one_members_two_retinues_fight_each_other(club):
    await club.bob("retinue setup", name="Wardens")
    await club.bob("retinue add", name="Cubs")
    card = await club.bob("battle", opponent_retinue="Cubs", location="Ruins")
    await submit_result(await (await card.press("Roll mine")).press("Roll for Cubs"), WON)
    assert "Wardens lost" in await fill_seat(card, club.bob)
    await assert_nothing_pending(club)


async def test_one_members_two_winners_who_named_each_other_are_listed(club):
    await club.bob("retinue setup", name="Wardens")
    await club.bob("retinue add", name="Cubs")
    card = await report_battle(club.bob, WON, club.alice, opponent_retinue="Cubs")
    await fill_seat(card, club.alice)
    await club.advance_time(DAY)

    await fill_seat(card, club.bob, WON)

    assert "More winners than losers" in await club.mod("audit")


async def test_open_battle_is_listed_once_if_both_its_retinue_and_its_former_player_are_named(club):
    await club.bob("retinue setup", name="Wardens")
    win = await report_battle(club.bob, WON)
    await club.mod("retinue edit", retinue="Wardens", owner=club.add_member("Cora"))

    question = await report_battle(club.alice, "Lost", club.bob, opponent_retinue="Wardens")

    assert question.buttons == [f"#{win.entry_number} v Wardens", "Another battle"]


async def test_guest_is_named_with_opponent_retinue_and_played_by_its_host(club):
    await club.bob("retinue setup", name="Wardens")
    await club.bob("retinue add", name="Guests")
    await report_battle(club.alice, WON, opponent_retinue="Guests")
    assert "Same battle as" in await report_battle(club.bob, "Lost", club.alice, retinue="Guests")
    await assert_nothing_pending(club)


async def test_setup_asks_before_renaming_a_retinue_that_has_played(club):
    await report_battle(club.bob, "Lost")
    question = await club.assert_rejected(club.bob("retinue setup", name="Cubs"))
    assert question.buttons == ["Rename Bob", "Add a second retinue"]
    await question.press("Add a second retinue")
    assert "15 Crowns" in await club.bob("treasury", retinue="Bob")
    assert "Played by Bob" in await club.bob("treasury", retinue="Cubs")
