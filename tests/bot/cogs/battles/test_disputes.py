"""Disputes, declined seats, and their repairs."""

import pytest

from tests.support.battles import (
    WON,
    assert_nothing_pending,
    decline_seat,
    fill_seat,
    get_pending_steps,
    move_roll,
    report_another_battle,
    report_battle,
    report_multiplayer_battle,
    submit_result,
)
from tests.support.club import DAY, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def dispute_win(club):
    first = await report_battle(club.alice, WON, club.bob)
    return first, await (await fill_seat(first, club.bob, WON)).press("Same battle")


async def test_two_claims_of_one_win_are_not_counted_until_fixed(club):
    first = await report_battle(club.alice, WON, club.bob)
    question = await (await report_battle(club.bob, WON, club.alice)).press(f"#{first.entry_number} v Alice")
    assert "Alice won at Ruins, and you say that you won at Ruins" in question
    assert question.buttons == ["Change my report", "Same battle"]
    second = await question.press("Same battle")
    assert (await club.bob("standings")).text.count("0W 0D 0L · 1 disputed") == 2
    assert "disputed" in await club.bob("battles")
    assert await club.get_review_queue() == [second.entry_number]
    await club.mod("ledger fix", entry=second.entry_number, reason="Bob lost", result="Lost")
    assert "1W 0D 0L" in await club.bob("standings")
    await assert_nothing_pending(club)


async def test_change_my_report_fills_the_same_seat_once(club):
    report = await report_battle(club.alice, "Lost", club.bob)
    question = await club.assert_rejected(fill_seat(report, club.bob), "Who won?")
    assert "Same battle as" in await submit_result(await question.press("Change my report"), WON)
    await club.assert_rejected(question.press("Change my report"), "already rolled")


@pytest.mark.parametrize(
    ("results", "is_disputed"), [((WON, "Lost"), False), (("Lost", "Lost"), False), ((WON, WON), True)]
)
async def test_three_sided_battle_is_disputed_if_every_side_won(club, results, is_disputed):
    win = await report_multiplayer_battle(club.alice, WON, club.bob, club.mod)
    await fill_seat(win, club.bob, results[0])
    assert ("Same battle" in (await fill_seat(win, club.mod, results[1])).buttons) is is_disputed


async def test_battle_with_no_winner_is_listed_until_its_winner_joins(club):
    own = await (await fill_seat(await report_battle(club.alice, "Lost", club.bob), club.bob)).press("Same battle")
    assert "Nobody won" in await club.mod("audit")
    await move_roll(await report_battle(club.mod, WON, club.bob), club.bob, own)
    await assert_nothing_pending(club)


async def test_merging_two_battles_that_each_had_a_winner_is_listed(club):
    loss = await fill_seat(await report_battle(club.bob, WON, club.alice), club.alice)
    await club.advance_time(DAY)
    await move_roll(await report_battle(club.mod, WON, club.alice), club.alice, loss)
    assert "More winners than losers" in await club.mod("audit")


async def test_merging_two_reports_of_one_win_offers_to_void_the_second(club):
    first = await report_battle(club.alice, WON, club.bob)
    own = await fill_seat(first, club.bob)
    await club.advance_time(4 * DAY)
    second = await report_another_battle(club.alice, WON, club.bob)
    await move_roll(second, club.bob, own)
    details = await (await club.mod("audit")).press(f"#{second.entry_number}")
    assert "rolled twice" in details
    await details.press(f"Void #{second.entry_number}")
    await assert_nothing_pending(club)


async def test_disputed_roll_is_not_offered_for_another_seat(club):
    _, claim = await dispute_win(club)
    other = await report_battle(club.add_member("Cora"), "Lost", club.bob)
    assert (await other.press("Roll mine", by=club.bob)).modal
    assert await club.get_review_queue() == [claim.entry_number]


async def test_cleared_dispute_stays_cleared_after_an_unrelated_fix(club):
    _, claim = await dispute_win(club)
    await (await (await club.mod("audit")).press(f"#{claim.entry_number}")).press("Looks fine")
    await club.mod("ledger fix", entry=claim.entry_number, reason="Reward", scenario_crowns=5)
    assert await club.get_review_queue() == []


async def test_second_roll_is_listed_once_its_opponent_has_had_3_days(club):
    await report_battle(club.alice, WON, club.bob)
    second = await report_another_battle(club.alice, WON, club.mod)
    assert await club.get_review_queue() == []
    await club.advance_time(4 * DAY)
    assert await club.get_review_queue() == [second.entry_number]
    await fill_seat(second, club.mod)
    assert await club.get_review_queue() == []


@pytest.mark.parametrize("retraction", ["undo", "Roll mine", "survive"])
async def test_declined_report_is_listed_until_the_decline_is_retracted(club, retraction):
    report = await report_battle(club.alice, WON, club.bob)
    await club.restart_bot()
    treasury = await club.bob("treasury")
    await treasury.press("Not my battle")
    await club.assert_rejected(treasury.press("Not my battle"), "no longer waits")
    assert await get_pending_steps(club) == ""
    assert await club.get_review_queue() == [report.entry_number]
    if retraction == "undo":
        await club.bob("undo")
    elif retraction == "Roll mine":
        await fill_seat(report, club.bob)
    else:
        await (await report_battle(club.bob, "Lost", club.alice)).press(f"#{report.entry_number} v Alice")
    assert await club.get_review_queue() == []


async def test_declined_report_typed_again_weeks_later_offers_already_rolled(club):
    report = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(5 * WEEK)
    await decline_seat(club.bob)

    question = await report_battle(club.alice, WON, club.mod)

    assert question.buttons == [f"Already rolled #{report.entry_number}", "Another battle"]


async def test_declined_report_is_cleared_by_the_true_opponent(club):
    report = await report_battle(club.alice, WON, club.bob)
    await decline_seat(club.bob)
    await (await report_battle(club.mod, "Lost", club.alice)).press(f"#{report.entry_number} v Alice")
    await assert_nothing_pending(club)


@pytest.mark.parametrize("is_scheduled", [True, False])
async def test_reporter_cannot_clear_a_decline_by_merging_with_a_later_battle(club, is_scheduled):
    report = await report_battle(club.alice, WON, club.bob)
    await decline_seat(club.bob)
    if is_scheduled:
        later = await club.alice("battle", opponent=club.bob, days_ago=0)
    else:
        later = await report_another_battle(club.bob, "Lost", club.alice)
    assert (await later.press("Roll mine", by=club.alice)).modal
    assert await club.get_review_queue() == [report.entry_number]


async def test_already_rolled_is_rejected_if_its_battle_was_declined_since(club):
    report = await report_battle(club.alice, WON, club.bob)
    treasury = await club.bob("treasury")
    question = await (await club.alice("battle", opponent=club.bob, days_ago=0)).press("Roll mine")
    await treasury.press("Not my battle")
    await club.assert_rejected(question.press(f"Already rolled #{report.entry_number}"), "was not their battle")


async def test_not_my_battle_first_offers_an_agreeing_roll(club):
    win = await report_battle(club.alice, WON, club.bob)
    await fill_seat(win, club.bob)
    await club.advance_time(WEEK)
    await report_battle(club.mod, "Lost", club.alice)
    assert (await decline_seat(club.alice)).buttons == [f"Already rolled #{win.entry_number}", "Not my battle"]


async def test_void_roll_reopens_its_seat_and_cannot_be_restored_once_replaced(club):
    report = await report_battle(club.alice, WON, club.bob)
    first = await fill_seat(report, club.bob)
    await club.mod("ledger void", entry=first.entry_number, reason="Wrong card")
    await club.advance_time(WEEK)
    assert await get_pending_steps(club) == f"Bob: roll for #{report.entry_number} v Alice"
    second = await fill_seat(report, club.bob)
    assert await club.get_review_queue() == [second.entry_number]
    await club.assert_rejected(
        club.mod("ledger restore", entry=first.entry_number, reason="x"), f"#{second.entry_number} has replaced"
    )


async def test_voiding_the_only_report_ends_its_battle_until_it_is_restored(club):
    report = await report_battle(club.alice, WON, club.bob)
    await club.mod("ledger void", entry=report.entry_number, reason="Never played")
    assert await get_pending_steps(club) == ""
    await club.assert_rejected(report.press("Roll mine", by=club.bob), "No roll is owed")
    await club.mod("ledger restore", entry=report.entry_number, reason="It was")
    assert await get_pending_steps(club) == f"Bob: roll for #{report.entry_number} v Alice"


async def test_sale_stays_in_the_post_game_of_its_void_roll(club):
    await club.alice("retinue setup", name="Hunters", relics=3)
    older = await club.alice.roll_survival(4, 4)
    roll = await club.alice.roll_survival(4, 4)
    sale = await club.alice("sell", relics=1)
    await club.mod("ledger void", entry=roll.entry_number, reason="Mistake")
    assert f"#{older.entry_number}" not in await club.alice("history", entry=sale.entry_number)


async def test_fix_opponent_replaces_waiting_seats_and_keeps_filled_ones(club):
    report = await report_multiplayer_battle(club.alice, WON, club.bob, club.add_member("Cora"))
    await fill_seat(report, club.bob)
    await club.mod("ledger fix", entry=report.entry_number, reason="It was Dan", opponent=club.add_member("Dan"))
    assert await get_pending_steps(club) == f"Dan: roll for #{report.entry_number} v Alice and Bob"


async def test_fix_opponent_moves_a_roll_out_of_a_two_sided_battle(club):
    report = await report_battle(club.alice, WON, club.bob)
    own = await fill_seat(report, club.bob)
    await club.mod("ledger fix", entry=own.entry_number, reason="It was Dan", opponent=club.add_member("Dan"))
    assert (await get_pending_steps(club)).splitlines() == [
        f"Bob: roll for #{report.entry_number} v Alice",
        f"Dan: roll for #{own.entry_number} v Bob",
    ]
    assert "2 battles" in await club.bob("battles")


async def test_roll_moved_by_fix_opponent_is_voided_and_restored_beside_its_former_seats_new_roll(club):
    report = await report_battle(club.alice, WON, club.bob)
    moved = await fill_seat(report, club.bob)
    await club.mod("ledger fix", entry=moved.entry_number, reason="It was Dan", opponent=club.add_member("Dan"))
    await submit_result(await (await report.press("Roll mine", by=club.bob)).press("Another battle"), "Lost")
    await club.mod("ledger void", entry=moved.entry_number, reason="Mistake")

    assert (await club.mod("ledger restore", entry=moved.entry_number, reason="Valid")).is_public


async def test_restoring_a_replacement_after_fix_opponent_keeps_the_ledger_readable(club):
    report = await report_battle(club.alice, WON, club.bob)
    first = await fill_seat(report, club.bob)
    await club.mod("ledger void", entry=first.entry_number, reason="x")
    second = await fill_seat(report, club.bob)
    await club.mod("ledger void", entry=second.entry_number, reason="x")
    await club.mod("ledger restore", entry=first.entry_number, reason="x")
    await club.mod("ledger fix", entry=first.entry_number, reason="x", opponent=club.add_member("Dan"))
    await club.mod("ledger void", entry=first.entry_number, reason="x")
    assert (await club.mod("ledger restore", entry=second.entry_number, reason="x")).is_public
    assert f"Bob lost (#{second.entry_number})" in await club.bob("battles")
    assert (await club.bob("survive")).modal


async def test_two_losses_are_listed_once_their_named_winner_has_had_three_days(club):
    cora = club.add_member("Cora")
    card = await report_multiplayer_battle(club.alice, "Lost", club.bob, cora)
    second_loss = await fill_seat(card, club.bob)
    assert await club.get_review_queue() == []

    await club.advance_time(4 * DAY)

    assert await club.get_review_queue() == [second_loss.entry_number]


async def test_fix_of_opponent_rejects_a_seventh_seat(club):
    opponents = [club.add_member(f"Player {number}") for number in range(5)]
    card = await report_multiplayer_battle(club.alice, WON, *opponents)
    for opponent in opponents:
        await fill_seat(card, opponent)

    fix = club.mod("ledger fix", entry=card.entry_number, reason="Wrong name", opponent=club.bob)

    await club.assert_rejected(fix, "6 seats at most")


async def test_two_winners_whom_the_loser_named_are_not_listed(club):
    loss = await report_multiplayer_battle(club.alice, "Lost", club.bob, club.mod)
    await fill_seat(loss, club.bob, WON)
    await club.advance_time(DAY)
    await fill_seat(loss, club.mod, WON)
    await assert_nothing_pending(club)


async def test_two_winners_whom_the_loser_named_are_not_listed_after_a_merge(club):
    win = await report_battle(club.mod, WON)
    await club.advance_time(DAY)
    question = await report_multiplayer_battle(club.alice, "Lost", club.bob, club.mod)
    loss = await question.press("Another battle")
    await fill_seat(loss, club.bob, WON)
    await move_roll(loss, club.mod, win)
    await assert_nothing_pending(club)


async def test_winner_who_rolls_after_the_losers_merge_is_not_listed(club):
    loss = await report_battle(club.alice, "Lost", club.bob)
    await move_roll(await report_battle(club.mod, WON, club.alice), club.alice, loss)
    await club.advance_time(DAY)
    await fill_seat(loss, club.bob, WON)
    await assert_nothing_pending(club)


async def test_merged_wins_of_one_session_are_not_listed(club):
    loss = await fill_seat(await report_battle(club.bob, WON, club.alice), club.alice)
    await move_roll(await report_battle(club.mod, WON, club.alice), club.alice, loss)
    await assert_nothing_pending(club)


async def test_later_win_by_an_opponent_whom_the_winner_named_is_listed(club):
    win = await report_multiplayer_battle(club.alice, WON, club.bob, club.mod)
    await fill_seat(win, club.bob)
    await club.advance_time(DAY)
    await fill_seat(win, club.mod, WON)
    assert "More winners than losers" in await club.mod("audit")


async def test_win_past_a_contradicting_seat_is_listed_after_three_days_until_that_seat_is_filled(club):
    report = await report_battle(club.alice, WON, club.bob)
    win = await report_another_battle(club.bob, "Won at Chapel")
    await club.advance_time(2 * DAY)
    assert await club.get_review_queue() == []
    await club.advance_time(2 * DAY)
    assert await club.get_review_queue() == [win.entry_number]
    assert f"has not answered #{report.entry_number}" in await club.mod("audit")
    await fill_seat(report, club.bob)
    await assert_nothing_pending(club)


@pytest.mark.parametrize(("reported", "result"), [("Lost", WON), ("Drew", "Drew"), ("Drew", "Lost")])
async def test_loss_or_agreeing_roll_past_a_waiting_seat_is_not_listed(club, reported, result):
    await report_battle(club.alice, reported, club.bob)
    await report_another_battle(club.bob, result)
    await club.advance_time(WEEK)
    assert await club.get_review_queue() == []


async def test_merge_drops_a_members_seat_if_their_retinue_is_seated(club):
    own_roll = await report_battle(club.alice, "Lost", club.bob)
    first = await fill_seat(own_roll, club.bob, WON)
    await club.bob("retinue edit", retired=True)
    second = await report_multiplayer_battle(club.mod, "Lost", club.alice, club.bob)
    await move_roll(second, club.alice, own_roll)
    listing = await club.alice("battles")
    assert f"Bob won (#{first.entry_number})" in listing
    assert "has yet to roll" not in listing
