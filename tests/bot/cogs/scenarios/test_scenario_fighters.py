"""Scavengers selected from the roster, and a scenario's additional Experience."""

import pytest

from tests.support.club import DAY, WEEK


@pytest.fixture
async def alice(scenario_club):
    await scenario_club.alice("fighter add", names="Pike, Scout, Hound")
    return scenario_club.alice


def get_option_labels(form, field):
    return [option["label"] for option in form.fields[field]["options"]]


async def test_selected_scavengers_add_dice(alice):
    form = await alice("survive")
    alice.club.dice.queue_faces(1, 2, 3, 4)

    card = await form.submit(result="Lost", scavenger_ids=["Pike", "Hound"])

    assert "2 scavengers: 1 2 [3] [4] = 7" in card
    assert "Scavenged: Pike and Hound" in card


async def test_no_selected_scavenger_rolls_two_dice(alice):
    assert "No scavengers" in await (await alice("survive")).submit(result="Lost")


async def test_typed_count_gets_number_field(alice):
    assert (await alice("survive", scavengers=2)).fields["scavengers"]["value"] == "2"


@pytest.mark.parametrize("selected", [[], ["Pike"]])
async def test_table_dice_work_with_checkboxes(alice, selected):
    club = alice.club
    await club.mod("campaign settings", table_dice=True)
    battle = await club.bob("battle", opponent=alice, scenario="Vigil")
    form = await battle.press("Roll mine", by=alice)

    assert "1 scavenger: [6] [4] 1" in await form.submit(result="Lost", dice="6 4 1", scavenger_ids=selected)


async def test_form_omits_fighters_by_battle_date(alice):
    club = alice.club
    await club.advance_time(WEEK)
    await alice("fighter edit", fighter="Pike", misses_battle=True)
    await alice("fighter recruit", name="Newcomer", cost=0)
    await club.advance_time(DAY)

    assert get_option_labels(await alice("survive"), "scavenger_ids") == ["Scout", "Hound", "Newcomer"]
    assert get_option_labels(await alice("survive", days_ago=3), "scavenger_ids") == ["Pike", "Scout", "Hound"]


async def test_scavenger_who_missed_battle_chosen_later_is_rejected(alice):
    club = alice.club
    await club.bob("battle", opponent=alice, days_ago=3)
    await alice("fighter recruit", name="Newcomer", cost=0)
    await club.bob("battle", opponent=alice)
    question = await (await alice("survive")).submit(result="Lost", scavenger_ids=["Pike", "Newcomer"])

    rejection = await club.assert_rejected(question.press(question.buttons[0]), "Newcomer missed that battle")

    assert (await rejection.press("Change the scavengers")).get_selected_labels("scavenger_ids") == ["Pike"]


async def test_experience_asks_before_scavenger_goes_out_of_action(alice):
    await (await alice("survive")).submit(result="Lost", scavenger_ids=["Pike"])
    form = await alice("experience")

    question = await alice.club.assert_rejected(form.submit(down=["Pike", "Scout"]), "Pike scavenged")

    assert "Out of Action: Pike, Scout" in await question.press("Award anyway")


async def test_fix_of_count_drops_selected_scavengers(alice):
    card = await (await alice("survive")).submit(result="Lost", scavenger_ids=["Pike"])
    await alice.club.mod("ledger fix", entry=card.entry_number, reason="Pike was down", scavengers=0)

    assert (await (await alice("experience")).submit(down=["Pike"])).is_public


async def test_scenario_experience_reaches_selected_fighters(alice):
    await alice.roll_survival(1, 2, scenario="Ambush")
    form = await alice("experience")

    card = await form.submit(scenario=["Pike", "Scout"], down=["Scout"])

    assert "Carried the idol off" in [label["label"] for label in form.modal["components"]]
    assert "+4: Pike\n+3: Scout\n+1: Hound" in card


async def test_scenario_without_experience_adds_no_field(alice):
    await alice.roll_survival(1, 2, scenario="Vigil")

    assert "scenario" not in (await alice("experience")).fields


async def test_scenario_experience_reaches_typed_names(scenario_club):
    await scenario_club.bob.roll_survival(1, 2, scenario="Ambush")

    card = await (await scenario_club.bob("experience")).submit(unlisted="Pike, Scout", unlisted_scenario="Pike")

    assert "+4: Pike\n+1: Scout" in card


async def test_scenario_experience_is_awarded_after_later_battle(alice):
    card = await alice.roll_survival(1, 2, scenario="Ambush")
    await alice.roll_survival(1, 2, scenario="Vigil")
    await alice.club.mod("scenario remove", name="Ambush")

    await (await card.press("Experience")).submit(scenario=["Pike"])

    assert "+4: Pike" in await alice("history", kind="experience")


async def test_scenario_experience_is_awarded_in_carried_season(alice):
    await alice.roll_survival(1, 2, scenario="Ambush")
    question = await alice.club.mod("campaign season", name="Winter", carry=True)
    await question.press(question.buttons[0])
    await alice.club.restart_bot()

    assert "+4: Pike" in await (await alice("experience")).submit(scenario=["Pike"])


async def test_absent_fighter_cannot_earn_scenario_experience(alice):
    await alice.roll_survival(1, 2, scenario="Ambush")
    form = await alice("experience")

    await alice.club.assert_rejected(form.submit(scenario=["Pike"], absent=["Pike"]), "Pike did not fight")


async def test_fix_of_scenario_offers_to_void_its_experience(alice):
    card = await alice.roll_survival(1, 2, scenario="Ambush")
    award = await (await alice("experience")).submit(scenario=["Pike"])

    prompt = await alice.club.mod("ledger fix", entry=card.entry_number, reason="wrong", scenario="Vigil")

    assert f"Void #{award.entry_number}" in prompt.buttons


async def test_late_scenario_form_keeps_skip_and_explains_missing_fighters(alice):
    card = await alice.roll_survival(1, 2, scenario="Ambush")
    await alice.roll_survival(1, 2)

    form = await card.press("Experience")

    assert list(form.fields) == ["down", "felled", "scenario", "absent", "skip"]
    assert "/fighter add" in form.modal["components"][0]["description"]
