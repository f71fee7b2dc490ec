"""Already rolled, which merges two records of one game."""

import pytest

from tests.support.battles import (
    WON,
    decline_seat,
    fill_seat,
    get_pending_steps,
    move_roll,
    report_another_battle,
    report_battle,
    start_season,
)
from tests.support.club import WEEK

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.mark.parametrize("answer", ["roll", "decline"])
async def test_undoing_a_merge_leaves_a_later_answer_in_the_battle_that_seated_its_player(club, answer):
    cora = club.add_member("Cora")
    loss = await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)
    scheduled = await cora("battle", opponent=club.bob, location="Ruins")
    await move_roll(scheduled, club.bob, loss)
    await (fill_seat(scheduled, cora, WON) if answer == "roll" else decline_seat(cora))

    await club.bob("undo")

    expected = f"Bob: roll for #{scheduled.entry_number} v Cora" if answer == "roll" else ""
    assert await get_pending_steps(club) == expected


async def test_roll_is_not_offered_for_a_battle_scheduled_at_another_location(club):
    await fill_seat(await club.alice("battle", opponent=club.bob, location="Ruins"), club.bob)
    other = await club.mod("battle", opponent=club.bob, location="Chapel")

    assert (await other.press("Roll mine", by=club.bob)).modal


async def test_already_rolled_is_rejected_if_the_battles_have_come_to_disagree(club):
    report = await report_battle(club.alice, WON, club.bob)
    scheduled = await club.mod("battle", opponent=club.alice, location="Ruins")
    question = await scheduled.press("Roll mine", by=club.alice)
    await fill_seat(scheduled, club.mod, "Drew")

    await club.assert_rejected(question.press(f"Already rolled #{report.entry_number}"), "do not agree")


async def test_last_seasons_roll_cannot_fill_a_battle_scheduled_for_this_season(club):
    loss = await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)
    await start_season(club)
    scheduled = await club.mod("battle", opponent=club.bob, location="Ruins")
    question = await scheduled.press("Roll mine", by=club.bob)

    await club.assert_rejected(
        question.press(f"Already rolled #{loss.entry_number} (last season)"), "different seasons"
    )


@pytest.mark.parametrize("index", [0, 1])
async def test_roll_that_could_fill_two_battles_has_a_button_for_each(club, index):
    wins = [await report_battle(club.bob, "Won at Chapel")]
    await club.advance_time(WEEK)
    wins.append(await report_battle(club.bob, WON))
    loss = await report_battle(club.alice, "Lost")
    question = await report_battle(club.alice, "Lost", club.bob)

    await question.press(f"Already rolled #{loss.entry_number} for #{wins[index].entry_number}")

    assert f"Bob won (#{wins[index].entry_number})\nAlice lost (#{loss.entry_number})" in await club.alice("battles")


async def test_roll_that_prompts_the_question_is_offered_before_five_older_agreeing_rolls(club):
    report = await report_battle(club.alice, "Lost", club.bob)
    for _ in range(5):
        await club.advance_time(WEEK)
        await fill_seat(await report_battle(club.mod, "Lost", club.bob), club.bob, WON)
    await club.advance_time(WEEK)
    win = await report_another_battle(club.bob, WON)

    question = await report.press("Roll mine", by=club.bob)

    assert question.buttons[0] == f"Already rolled #{win.entry_number}"


async def test_typed_repeat_does_not_merge_an_identical_rematch(club):
    loss = await fill_seat(await report_battle(club.alice, WON, club.bob), club.bob)
    rematch = await report_another_battle(club.alice, WON, club.bob)

    await (await report_battle(club.bob, "Lost", club.alice)).press(f"Already rolled #{loss.entry_number}")

    assert await get_pending_steps(club) == f"Bob: roll for #{rematch.entry_number} v Alice"
    assert await club.get_review_queue() == []
