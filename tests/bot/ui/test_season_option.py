"""The `season` option takes a number, a suggestion's label or a name, however long."""

import pytest


@pytest.fixture
async def seasons(club):
    await club.alice("gain", note="x", crowns=1)
    for name in "Winter", "2031", "1", "Thaw", "thaw":
        prompt = await club.mod("campaign season", name=name, carry=True)
        await prompt.press("Start season")
    return club


async def test_season_resolves_by_number_label_or_name(seasons):
    expected_names = {
        "2": "Winter",
        "2: Winter": "Winter",
        " WINTER ": "Winter",
        "2031": "2031",
        "1": "Season 1",
        "6: thaw": "thaw",
    }

    for option_value, name in expected_names.items():
        assert f"History of {name}" in await seasons.alice("history", season=option_value)


async def test_unknown_or_ambiguous_season_is_rejected(seasons):
    for command in "history", "standings", "audit", "export":
        await seasons.assert_rejected(seasons.alice(command, season="Spring"), "There is no season Spring.")
    for option_value in "0", "7", "-1", "3: Winter":
        await seasons.assert_rejected(seasons.alice("history", season=option_value), "The current one is season 6.")
    await seasons.assert_rejected(seasons.alice("history", season="9" * 6000), "There is no season 999")
    await seasons.assert_rejected(seasons.alice("history", season="Thaw"), "2 seasons are called")


async def test_suggestions_filter_by_number_or_name(seasons):
    assert await seasons.alice.get_suggestions("history", "season", "win") == ["2: Winter"]
    assert await seasons.alice.get_suggestions("history", "season", "2") == ["3: 2031", "2: Winter"]


async def test_maximum_length_name_is_stored_and_resolves(club):
    name = "😀" * 60
    prompt = await club.mod("campaign season", name=name, carry=False)

    assert f"{name} begins" in await prompt.press("Start season")
    assert f"History of {name}" in await club.alice("history", season=name)
