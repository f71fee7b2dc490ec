"""Reporting a battle, and the "Which battle?" question."""

import pytest

from rules import limits
from tests.support.battles import (
    WON,
    assert_nothing_pending,
    fill_seat,
    get_pending_steps,
    move_roll,
    report_another_battle,
    report_battle,
    report_multiplayer_battle,
    submit_result,
)
from tests.support.club import DAY, HOUR, WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.mark.parametrize("days_late", [0, 2, 5])
async def test_weekly_report_and_roll_mine_ask_no_question(club, days_late):
    for result, opposite in [(WON, "Lost"), (WON, "Lost"), ("Drew", "Drew"), ("Lost", WON)]:
        card = await report_battle(club.alice, result, club.bob)
        assert card.is_public
        await club.advance_time(days_late * DAY)
        assert (await fill_seat(card, club.bob, opposite)).is_public
        await club.advance_time(WEEK - days_late * DAY)
    await assert_nothing_pending(club)
    assert "2W 1D 1L" in await club.alice("standings")


@pytest.mark.parametrize("route", ["Roll mine", "survive"])
@pytest.mark.parametrize("is_rotating", [False, True])
@pytest.mark.parametrize("days_ahead", [0, 7])
async def test_weekly_scheduled_battle_asks_no_question(club, days_ahead, is_rotating, route):
    second_opponent = club.add_member("Cora") if is_rotating else club.bob
    for opponent, location in (club.bob, "Ruins"), (second_opponent, "Chapel"), (club.bob, "Chapel"):
        await club.advance_time(WEEK - days_ahead * DAY)
        card = await club.alice("battle", opponent=opponent, location=location)
        await club.advance_time(days_ahead * DAY)
        loss = await (
            report_battle(club.alice, "Lost", opponent) if route == "survive" else fill_seat(card, club.alice)
        )
        assert loss.is_public
        assert (await fill_seat(card, opponent, f"Won at {location}")).is_public
    await assert_nothing_pending(club)


async def test_week_after_a_report_with_days_ago_asks_no_question(club):
    await fill_seat(await report_battle(club.alice, WON, club.bob, days_ago=2), club.bob)
    await club.advance_time(5 * DAY)
    report = await report_battle(club.mod, WON, club.bob)

    assert (await report.press("Roll mine", by=club.bob)).modal


async def test_first_roll_for_a_scheduled_battle_dates_it_with_days_ago(club):
    await club.alice("battle", opponent=club.bob, location="Ruins")
    await club.advance_time(WEEK)

    assert "Played 4 days earlier" in await report_battle(club.alice, WON, club.bob, days_ago=4)


@pytest.mark.parametrize(("delay", "days_ago"), [(HOUR, 0), (5 * DAY, 0), (5 * WEEK, 35)])
async def test_agreeing_report_that_names_the_reporter_fills_the_only_seat(club, delay, days_ago):
    first = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(delay)
    second = await report_battle(club.bob, "Lost", club.alice, days_ago=days_ago)
    assert f"Same battle as #{first.entry_number} by Alice" in second
    assert "Roll mine" not in second.buttons
    await club.assert_rejected(first.press("Roll mine", by=club.bob), "already rolled")
    await assert_nothing_pending(club)


@pytest.mark.parametrize(("delay", "days_ago"), [(WEEK, 0), (HOUR, 7)])
async def test_agreeing_report_dated_a_week_from_the_only_seat_lists_it(club, delay, days_ago):
    first = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(delay)

    question = await report_battle(club.bob, "Lost", club.alice, days_ago=days_ago)

    assert question.buttons == [f"#{first.entry_number} v Alice", "Another battle"]


@pytest.mark.parametrize("names_every_side", [True, False])
async def test_report_lists_the_only_waiting_battle_if_it_has_three_sides(club, names_every_side):
    await report_multiplayer_battle(club.alice, WON, club.bob, club.mod)
    opponents = [club.alice, club.mod] if names_every_side else [club.alice]

    assert "Which battle?" in await report_multiplayer_battle(club.bob, "Lost", *opponents)


async def test_report_that_names_more_sides_than_the_only_waiting_battle_lists_it(club):
    first = await report_battle(club.alice, WON, club.bob)

    question = await report_multiplayer_battle(club.bob, "Lost", club.alice, club.mod)

    assert question.buttons == [f"#{first.entry_number} v Alice", "Another battle"]


async def test_unnamed_report_lists_every_waiting_seat_before_any_dice(club):
    first = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(5 * WEEK)
    second = await report_battle(club.mod, "Drew", club.bob)
    labels = [f"#{first.entry_number} v Alice", f"#{second.entry_number} v Mod"]
    question = await club.assert_rejected(report_battle(club.bob, "Lost"), "Which battle?", "won at Ruins, 35 days ago")
    assert question.buttons == [*labels, "Another battle"]
    assert club.dice.roll_count == 4
    await question.press(labels[0])
    assert await get_pending_steps(club) == f"Bob: roll for {labels[1]}"
    for label in question.buttons:
        await club.assert_rejected(question.press(label), "already rolled")


@pytest.mark.parametrize(("days", "is_listed"), [(4, True), (13, True), (15, False)])
async def test_named_opponents_open_seat_is_listed_for_14_days(club, days, is_listed):
    win = await report_battle(club.alice, WON)
    await club.advance_time(days * DAY)
    response = await report_battle(club.bob, "Lost", club.alice)
    assert (f"#{win.entry_number} v Alice" in response.buttons) is is_listed


@pytest.mark.parametrize("takes_open_seat", [True, False])
async def test_win_repeated_after_the_opponents_late_report_pays_once(club, takes_open_seat):
    win = await report_battle(club.alice, WON)
    await club.advance_time(4 * DAY)
    question = await report_battle(club.bob, "Lost", club.alice)
    await question.press(f"#{win.entry_number} v Alice" if takes_open_seat else "Another battle")
    await club.advance_time(DAY if takes_open_seat else 3 * DAY)
    await (await report_battle(club.alice, WON, club.bob)).press(f"Already rolled #{win.entry_number}")
    assert club.dice.roll_count == 4
    await assert_nothing_pending(club)


@pytest.mark.parametrize(
    ("delay", "result", "is_listed"),
    [
        (5 * HOUR, "Lost", True),
        (7 * HOUR, "Lost", False),
        (DAY, "Won at Chapel", False),
        (5 * DAY, WON, True),
        (5 * DAY, "Won (roll the location)", True),
        (WEEK, WON, False),
    ],
)
async def test_own_roll_is_listed_for_6_hours_or_with_the_same_result_for_6_days(club, delay, result, is_listed):
    win = await report_battle(club.alice, WON, club.bob)
    await club.advance_time(delay)
    response = await report_battle(club.alice, result, club.bob)
    assert (f"Already rolled #{win.entry_number}" in response.buttons) is is_listed


@pytest.mark.parametrize(("result", "days", "is_listed"), [("Lost", 13, True), ("Lost", 15, False), ("Drew", 0, False)])
async def test_roll_mine_lists_only_agreeing_rolls_within_14_days(club, result, days, is_listed):
    await report_battle(club.bob, result)
    await club.advance_time(days * DAY)
    report = await report_battle(club.alice, WON, club.bob)
    if report.is_private:
        report = await report.press("Another battle")
    assert (await report.press("Roll mine", by=club.bob)).is_private is is_listed


async def test_already_rolled_fills_the_seat_until_it_is_undone(club):
    report = await report_battle(club.bob, "Lost", club.alice)
    own = await report_another_battle(club.alice, WON)
    assert "No new dice" in await move_roll(report, club.alice, own)
    await club.assert_rejected(report.press("Roll mine", by=club.alice), "already rolled")
    await club.alice("undo")
    assert await get_pending_steps(club) == f"Alice: roll for #{report.entry_number} v Bob"


async def test_already_rolled_with_a_void_roll_is_rejected(club):
    report = await report_battle(club.bob, "Lost", club.alice)
    own = await report_another_battle(club.alice, WON)
    question = await report.press("Roll mine", by=club.alice)
    await club.mod("ledger void", entry=own.entry_number, reason="Mistake")
    await club.assert_rejected(question.press(f"Already rolled #{own.entry_number}"), "not a standing roll")


async def test_late_third_player_joins_through_already_rolled(club):
    win = await report_battle(club.alice, WON, club.bob)
    await fill_seat(win, club.bob)
    await club.advance_time(12 * HOUR)
    await move_roll(await report_battle(club.add_member("Cora"), "Lost", club.alice), club.alice, win)
    await assert_nothing_pending(club)
    assert (await club.bob("battles")).embeds[0].footer.text == "1 battle"


async def test_two_games_in_one_session_are_two_battles(club):
    await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)
    await fill_seat(await report_another_battle(club.bob, WON, club.alice), club.alice)
    await assert_nothing_pending(club)
    assert (await club.bob("standings")).text.count("1W 0D 1L") == 2


async def test_five_opponents_each_get_a_seat_with_the_result_filled_in(club):
    opponents = [club.bob, *map(club.add_member, ["Cora", "Dan", "Eve", "Finn"])]
    win = await report_multiplayer_battle(club.alice, WON, *opponents)
    assert "Against Bob, Cora, Dan, Eve and Finn" in win
    for opponent in opponents:
        modal = await win.press("Roll mine", by=opponent)
        assert modal.get_selected_labels("result") == ["Lost"]
        await submit_result(modal, "Lost")
    await assert_nothing_pending(club)


async def test_seventh_seat_is_rejected(club):
    win = await report_multiplayer_battle(club.alice, WON, club.bob, *map(club.add_member, ["C", "D", "E", "F"]))
    late = await report_battle(club.mod, "Lost", club.alice)
    await club.assert_rejected(report_battle(club.bob, "Lost", club.mod, battle=str(win.entry_number)), "6 seats")
    question = await late.press("Roll mine", by=club.alice)
    await club.assert_rejected(question.press(f"Already rolled #{win.entry_number}"), "6 seats")


async def test_battle_option_suggests_waiting_seats_and_fills_the_chosen_one(club):
    first = await report_battle(club.alice, WON, club.bob)
    second = await report_battle(club.mod, WON, club.bob)
    suggestions = await club.bob.get_suggestions("survive", "battle")
    assert len(suggestions) == 2
    [suggestion] = [each for each in suggestions if each.startswith(f"#{first.entry_number} v Alice")]
    assert (await report_battle(club.bob, "Lost", battle=suggestion)).is_public
    assert await get_pending_steps(club) == f"Bob: roll for #{second.entry_number} v Mod"


@pytest.mark.parametrize(("battle", "cause"), [("soon", "battle is “soon”"), ("99", "#99"), ("2", "no seat for Mod")])
async def test_battle_option_rejects_a_battle_with_no_seat(club, battle, cause):
    await report_battle(club.alice, WON, club.bob)
    await club.assert_rejected(report_battle(club.mod, "Lost", battle=battle), cause)


async def test_unnamed_second_roll_offers_name_opponent(club):
    await report_battle(club.alice, "Lost")
    modal = await (await report_battle(club.alice, WON, scenario_crowns=5)).press("Name opponent")
    assert modal.get_selected_labels("result") == [WON]
    assert modal.fields["scenario_crowns"]["value"] == "5"
    question = await modal.submit(result=WON, scavengers="0", opponent=club.bob)
    assert "Roll mine" in (await question.press("Another battle")).buttons


async def test_two_warnings_that_open_the_modal_share_one_reply(club):
    await club.alice("fighter add", names="Edda")
    await report_battle(club.alice, "Lost")
    question = await club.assert_rejected(club.alice("survive", result=WON, scavengers=5), "really scavenge")
    assert (await question.press("Name opponent")).modal


async def test_unseated_member_gets_a_button_for_their_own_report(club):
    report = await report_battle(club.alice, WON, club.bob)
    assert (await report.press("Roll mine")).buttons == []
    rejection = await club.assert_rejected(report.press("Roll mine", by=club.add_member("Cora")), "card: Bob")
    assert "Against Alice" in await submit_result(await rejection.press("I played Alice"), "Lost")


async def test_i_played_lists_a_seat_that_waits_in_another_battle_with_the_reporter(club):
    earlier = await report_battle(club.alice, WON, club.bob)
    later = await report_another_battle(club.alice, "Won at Chapel", club.mod)
    modal = await (await later.press("Roll mine", by=club.bob)).press("I played Alice")

    question = await submit_result(modal, "Lost")

    assert question.buttons == [f"#{earlier.entry_number} v Alice", "Another battle"]


async def test_moderator_rolls_for_an_absent_member_with_table_dice(club):
    report = await report_battle(club.alice, WON, club.bob)
    modal = await report.press("Roll mine", by=club.mod)
    assert modal.modal["title"] == "Survival Roll: Bob"
    assert "By Mod" in await modal.submit(result="Lost", dice="5 2 6")
    assert await club.bob.get_treasury() == (10, 1)
    assert await club.mod.get_treasury() is None


async def test_moderator_chooses_among_several_waiting_seats(club):
    report = await report_multiplayer_battle(club.mod, WON, club.alice, club.bob)
    await submit_result(await (await report.press("Roll mine")).press("Roll for Bob"), "Lost")
    assert await get_pending_steps(club) == f"Alice: roll for #{report.entry_number} v Mod and Bob"


async def test_roll_mine_has_a_dice_field_only_with_table_dice_on(club):
    report = await report_battle(club.alice, WON, club.bob)
    assert "dice" not in (await report.press("Roll mine", by=club.bob)).fields
    await club.mod("campaign settings", table_dice=True)
    await (await report.press("Roll mine", by=club.bob)).submit(result="Lost", dice="6 6")
    assert await club.bob.get_treasury() == (0, 2)


@pytest.mark.slow
async def test_longest_names_and_21_waiting_seats_fit_discord_limits(club):
    members = [club.add_member(f"Player {number}") for number in range(5)]
    for number, member in enumerate(members):
        await member("retinue setup", name=f"{number}".ljust(limits.MAX_NAME_LENGTH, "W"))
    for _ in range(21):
        await club.advance_time(WEEK)
        report = await report_multiplayer_battle(members[0], "Won at Abandoned Village", club.bob, *members[1:])
        for member in members[1:]:
            await fill_seat(report, member)
    assert await get_pending_steps(club) == "Bob: roll for 20 battles"
    assert "and 17 earlier battles" in await club.bob("treasury")
    assert await club.bob.get_suggestions("survive", "battle")
    assert "21 battles" in await club.bob("battles")
    assert (await report.press("Roll mine", by=club.bob)).modal
    question = await report_battle(club.bob, "Lost")
    assert all(label.split()[0] + " v" in question for label in question.buttons[:-1])


async def test_standings_of_25_retinues_fit_one_reply(club):
    for number in range(25):
        member = club.add_member(f"A player with a long name {number}")
        await member("retinue setup", name=f"The Most Honourable Company no. {number}", crowns=1000 + number, relics=12)
        await member("retinue edit", roster_cost=1315)
        await report_battle(member, WON if number == 7 else "Lost")
    standings = await club.alice("standings")
    assert standings.buttons == []
    assert "1W 0D 0L · 1,007 Crowns · 13 Relics · Cost 1,315" in standings
    assert standings.text.count("0W 0D 1L") == 24
