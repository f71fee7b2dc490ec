import pytest


@pytest.fixture
async def scenario_club(club):
    """Return `club` with three scenarios, one for each location method."""
    await club.mod(
        "scenario add",
        name="Ambush",
        location="1-3 Ruins, 4-5 Chapel, 6 Graveyard",
        crowns=5,
        winner_crowns=20,
        winner_relics=1,
        experience=3,
        experience_for="Carried the idol off",
    )
    await club.mod("scenario add", name="Vigil", location="chapel", crowns=7, winner_crowns=200)
    await club.mod("scenario add", name="Skirmish")
    return club
