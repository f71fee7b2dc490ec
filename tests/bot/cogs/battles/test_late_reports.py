"""A report that is filed more than a week after its game, whose other players have confirmed each other's rolls."""

import pytest

from rules import limits
from tests.support.battles import (
    WON,
    assert_nothing_pending,
    decline_seat,
    fill_seat,
    get_result_hint,
    report_another_battle,
    report_battle,
)
from tests.support.club import DAY, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


async def play_game_with_late_player(club, days_late=9):
    """Return the cards of Alice's win and Cora's late loss in a game with Bob, who has since drawn with Alice."""
    win = await report_battle(club.alice, WON, club.bob)
    await fill_seat(win, club.bob)
    await club.advance_time(WEEK)
    await fill_seat(await report_battle(club.alice, "Drew", club.bob), club.bob, "Drew")
    await club.advance_time(days_late * DAY - WEEK)
    return win, await report_battle(club.add_member("Cora"), "Lost", club.alice)


@pytest.mark.parametrize(("days_late", "is_shown"), [(9, True), (13, True), (15, False)])
async def test_roll_mine_modal_shows_confirmed_roll_for_14_days(club, days_late, is_shown):
    win, late = await play_game_with_late_player(club, days_late)

    modal = await late.press("Roll mine", by=club.alice)

    assert (f"#{win.entry_number}, {days_late} days ago, v Bob" in get_result_hint(modal)) is is_shown


async def test_not_my_battle_moves_confirmed_roll_to_late_report(club):
    win, _ = await play_game_with_late_player(club)

    await (await decline_seat(club.alice)).press(f"Already rolled #{win.entry_number}")

    await assert_nothing_pending(club)


async def test_roll_mine_question_about_newer_roll_offers_confirmed_roll(club):
    win, late = await play_game_with_late_player(club)
    await report_another_battle(club.alice, "Won at Chapel", club.mod)

    question = await late.press("Roll mine", by=club.alice)

    assert "No new dice" in await question.press(f"Already rolled #{win.entry_number}")


async def test_unnamed_repeat_of_confirmed_win_is_offered_already_rolled(club):
    win, _ = await play_game_with_late_player(club)

    question = await report_battle(club.alice, WON)

    assert f"Already rolled #{win.entry_number}" in question.buttons


async def test_repeat_of_confirmed_win_that_names_late_reporter_fills_their_battle(club):
    win, late = await play_game_with_late_player(club)

    await (await report_battle(club.alice, WON, late.member)).press(f"Already rolled #{win.entry_number}")

    await assert_nothing_pending(club)


async def test_repeat_of_confirmed_loss_that_names_a_late_winner_is_offered_already_rolled(club):
    loss = await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)
    await club.advance_time(9 * DAY)
    ally = await report_battle(club.add_member("Cora"), WON, club.bob)

    question = await report_battle(club.bob, "Lost", ally.member)

    assert f"Already rolled #{loss.entry_number}" in question.buttons


async def test_win_at_another_location_that_names_reporter_asks_no_question(club):
    _, late = await play_game_with_late_player(club)

    assert (await report_battle(club.alice, "Won at Chapel", late.member)).is_public


async def test_identical_rematch_reported_a_week_late_gives_each_player_two_rolls(club):
    first = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(6 * DAY)
    await fill_seat(first, club.bob)
    await club.advance_time(DAY)

    await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)

    assert "2W 0D 0L" in await club.alice("standings")
    assert "0W 0D 2L" in await club.alice("standings")
    await assert_nothing_pending(club)


async def test_roll_mine_without_seat_shows_confirmed_roll(club):
    win = await report_battle(club.alice, WON, club.bob)
    loss = await fill_seat(win, club.bob)
    await club.advance_time(9 * DAY)
    late = await report_battle(club.add_member("Cora"), "Lost", club.alice)

    reply = await late.press("Roll mine", by=club.bob)

    assert f"You may have rolled for it already: #{loss.entry_number}, 9 days ago, lost against Alice" in reply


async def test_roll_mine_modal_shows_loss_stored_in_another_battle_with_the_winner(club):
    await report_battle(club.alice, WON, club.bob)
    loss = await report_battle(club.bob, "Lost", club.alice)
    rematch = await report_another_battle(club.alice, "Won at Chapel", club.bob)
    await report_another_battle(club.bob, "Drew", club.mod)

    modal = await rematch.press("Roll mine", by=club.bob)

    assert f"#{loss.entry_number}, within the hour, v Alice" in get_result_hint(modal)


async def test_modal_identifies_five_rolls_against_longest_name(club):
    await club.alice("retinue setup", name="W" * limits.MAX_NAME_LENGTH)
    losses = [await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)]
    for _ in range(4):
        card = await report_another_battle(club.alice, WON, club.bob)
        modal = await (await card.press("Roll mine", by=club.bob)).press("Another battle")
        losses.append(await modal.submit(result="Lost", scavengers="0"))
    await club.advance_time(WEEK)
    card = await report_battle(club.alice, WON, club.bob)

    hint = get_result_hint(await card.press("Roll mine", by=club.bob))

    for loss in losses:
        assert f"#{loss.entry_number}, 7 days" in hint
