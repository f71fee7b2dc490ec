"""Battles that are reported on either side of a season's close."""

import pytest

from tests.support.battles import (
    WON,
    assert_nothing_pending,
    decline_seat,
    fill_seat,
    get_pending_steps,
    report_another_battle,
    report_battle,
    start_season,
)
from tests.support.club import DAY, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.mark.parametrize("route", ["Roll mine", "treasury", "unnamed", "named", "option"])
async def test_seat_filled_after_the_close_pays_once_outside_the_standings(club, route):
    report = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(4 * WEEK)
    await start_season(club)
    await club.restart_bot()
    match route:
        case "Roll mine":
            await fill_seat(report, club.bob)
        case "treasury":
            await fill_seat(await club.bob("treasury"), club.bob)
        case "unnamed" | "named":
            question = await report_battle(club.bob, "Lost", club.alice if route == "named" else None)
            await question.press(f"#{report.entry_number} (last season) v Alice")
        case "option":
            [suggestion] = await club.bob.get_suggestions("survive", "battle")
            await report_battle(club.bob, "Lost", battle=suggestion)
    assert await club.bob.get_treasury() == (15, 0)
    assert (await club.bob("standings")).text.count("0W 0D 0L") == 2
    await club.assert_rejected(report.press("Roll mine", by=club.bob), "already rolled")
    await assert_nothing_pending(club)


async def test_game_reported_again_after_the_close_offers_already_rolled(club):
    win = await report_battle(club.alice, WON)
    await report_battle(club.bob, "Lost")
    await start_season(club)
    await club.advance_time(WEEK)
    question = await report_battle(club.alice, WON, club.bob)
    assert (await question.press(f"Already rolled #{win.entry_number} (last season)")).is_public
    assert club.dice.roll_count == 4
    assert "Which battle?" not in await report_battle(club.mod, WON, club.bob)


async def test_last_seasons_roll_is_offered_for_a_seat_in_this_season(club):
    win = await report_battle(club.alice, WON)
    await start_season(club)
    await club.advance_time(DAY)
    report = await report_another_battle(club.bob, "Lost", club.alice)
    question = await report.press("Roll mine", by=club.alice)
    await question.press(f"Already rolled #{win.entry_number} (last season)")
    details = await (await club.mod("audit")).press(f"#{report.entry_number}")
    await details.press(f"Move #{report.entry_number} to last season")
    await assert_nothing_pending(club)


async def test_another_battle_counts_in_the_new_season(club):
    await report_battle(club.alice, WON, club.bob)
    await start_season(club)
    await report_another_battle(club.bob, "Lost")
    assert "0W 0D 1L" in await club.bob("standings")


async def test_rematch_in_the_new_season_is_not_filed_under_last_seasons_seat(club):
    report = await report_battle(club.alice, WON, club.bob)
    await start_season(club)
    await club.advance_time(WEEK)

    await report_another_battle(club.bob, "Lost", club.alice)

    assert "0W 0D 1L" in await club.bob("standings")
    assert f"Bob: roll for #{report.entry_number} (last season) v Alice" in await get_pending_steps(club)


async def test_days_ago_before_the_season_opened_is_outside_the_standings(club):
    await club.alice("location")
    await start_season(club)
    await fill_seat(await report_battle(club.alice, WON, club.bob, days_ago=2), club.bob)
    assert (await club.bob("standings")).text.count("0W 0D 0L") == 2
    await assert_nothing_pending(club)


async def test_last_seasons_seat_can_be_declined(club):
    await report_battle(club.alice, WON, club.bob)
    await start_season(club)
    assert (await decline_seat(club.bob)).is_public
    await assert_nothing_pending(club)


async def test_void_roll_for_last_season_cannot_be_restored_once_replaced(club):
    report = await report_battle(club.alice, WON, club.bob)
    await start_season(club)
    first = await fill_seat(report, club.bob)
    await club.mod("ledger void", entry=first.entry_number, reason="Mistake")
    await club.advance_time(DAY)
    second = await fill_seat(report, club.bob)
    await club.assert_rejected(
        club.mod("ledger restore", entry=first.entry_number, reason="x"), f"#{second.entry_number} has replaced"
    )


async def test_fix_last_season_moves_a_roll_in_both_directions(club):
    await club.alice("location")
    await start_season(club)
    number = (await report_battle(club.bob, "Lost")).entry_number
    await club.mod("ledger fix", entry=number, reason="Autumn", last_season=True)
    assert "0W 0D 1L" not in await club.bob("standings")
    await club.mod("ledger fix", entry=number, reason="Winter", last_season=False)
    assert "0W 0D 1L" in await club.bob("standings")


async def test_fix_last_season_is_rejected_in_the_first_season(club):
    number = (await report_battle(club.bob, "Lost")).entry_number
    await club.assert_rejected(club.mod("ledger fix", entry=number, reason="x", last_season=True), "first season")


async def test_moving_one_side_to_last_season_lists_the_other(club):
    await club.alice("location")
    await start_season(club)
    first = await report_battle(club.alice, WON, club.bob)
    second = await fill_seat(first, club.bob)
    fix = await club.mod("ledger fix", entry=first.entry_number, reason="Autumn", last_season=True)
    label = f"Move #{second.entry_number} to last season"
    await club.assert_rejected(fix.press(label, by=club.bob), "Only a moderator")
    await (await (await club.mod("audit")).press(f"#{second.entry_number}")).press(label)
    await assert_nothing_pending(club)
    assert (await club.bob("standings")).text.count("0W 0D 0L") == 2


async def test_closing_a_season_shows_pending_rolls_findings_and_final_standings(club):
    report = await report_battle(club.alice, WON, club.bob)
    await report_another_battle(club.alice, "Drew")
    question = await club.mod("campaign season", name="Winter", carry=True)
    assert f"Still to do\nBob: roll for #{report.entry_number} v Alice" in question
    assert "/audit still lists 1 entry" in question
    assert "Final standings of Season 1\n1 · Alice\n1W 1D 0L" in await question.press("Start season")
    assert await get_pending_steps(club) == f"Bob: roll for #{report.entry_number} (last season) v Alice"
    assert "2 battles" in await club.bob("battles", season="1")


async def test_start_season_is_rejected_after_later_play(club):
    question = await club.mod("campaign season", name="Spring", carry=False)
    await club.alice("retinue setup", name="Hunters", crowns=50)
    await club.assert_rejected(question.press("Start season"), "Season 1 has begun since")
