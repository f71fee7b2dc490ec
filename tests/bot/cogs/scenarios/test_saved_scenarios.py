"""`/scenario add`, `list` and `remove`."""

import pytest


async def test_list_shows_location_rewards_and_experience(scenario_club):
    listing = await scenario_club.alice("scenario list")

    assert "Location: d6, 1-3 Ruins, 4-5 Chapel, 6 Graveyard" in listing
    assert "Every side gets 5 Crowns" in listing
    assert "+3 Experience: Carried the idol off" in listing
    assert "Vigil\nLocation: Chapel" in listing
    assert "Skirmish\nLocation: rolled" in listing


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"location": "1-2 Ruins, 4-6 Chapel"}, "no row covers 3"),
        ({"location": "1-4 Ruins, 4-6 Chapel"}, "overlap"),
        ({"location": "1-3 Ruins, 4-6 Swamp"}, "Swamp"),
        ({"location": "Ruins, Swamp"}, "Swamp"),
        ({"location": "Swamp"}, "“Swamp”, which has no Survival table"),
        ({"experience_for": "Won a duel"}, "experience is 0"),
        ({"crowns": 100_000, "winner_crowns": 1}, "winner_crowns"),
        ({"name": "None"}, "means no scenario"),
    ],
)
async def test_add_rejects_invalid_option(club, options, cause):
    await club.assert_rejected(club.mod("scenario add", **{"name": "Raid", **options}), cause)


@pytest.mark.parametrize("table", ["1–3 Ruins; 4—5 Chapel; 6 Graveyard", "1 to 3: Ruins | 4-5: Chapel | 6: Graveyard"])
async def test_battle_reads_each_face_on_printed_table(club, table):
    await club.mod("scenario add", name="Raid", location=table)

    for face, location in enumerate(["Ruins", "Ruins", "Ruins", "Chapel", "Chapel", "Graveyard"], 1):
        assert f"At {location}" in await club.alice("battle", opponent=club.bob, scenario="Raid", rolling=[face])


async def test_unknown_scenario_gets_suggestion(scenario_club):
    club = scenario_club

    await club.assert_rejected(club.alice("survive", scenario="Ambsh"), "“Ambsh”", "Did you mean Ambush?")
    assert await club.alice.get_suggestions("battle", "scenario", "vi") == ["Vigil"]


async def test_add_rejects_26th_scenario_and_list_has_pages(club):
    for index in range(25):
        await club.mod("scenario add", name=f"Raid {index:02}")

    await club.assert_rejected(club.mod("scenario add", name="Extra"), "25 scenarios")
    assert "Raid 08" in await (await club.alice("scenario list")).press("More (17)")
    assert len((await club.alice("survive")).fields["scenario"]["options"]) == 25


@pytest.mark.parametrize(("command", "options"), [("scenario add", {"crowns": 99}), ("scenario remove", {})])
async def test_changed_scenario_leaves_existing_battle_unchanged(scenario_club, command, options):
    club = scenario_club
    battle = await club.alice("battle", opponent=club.bob, scenario="Vigil")
    await club.mod(command, name="vigil", **options)
    await club.restart_bot()

    form = await battle.press("Roll mine", by=club.bob)
    club.dice.queue_faces(1, 2)
    await form.submit(result="Lost", scavengers="0")

    assert await club.bob.get_treasury() == (7, 0)
    assert "Vigil" in await club.bob("battles")
    assert "Every side gets 7" not in await club.bob("scenario list")


@pytest.mark.parametrize("carry", [True, False])
async def test_new_season_keeps_scenarios(scenario_club, carry):
    question = await scenario_club.mod("campaign season", name="Winter", carry=carry)
    await question.press(question.buttons[0])

    assert "Ambush" in await scenario_club.alice("scenario list")
