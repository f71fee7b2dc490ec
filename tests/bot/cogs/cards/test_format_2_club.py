"""A database that release 0.2.0 wrote opens with the same state, and every kind of its buttons and modals works.

`format-2-club.json` holds what that release computed from the database, and how it answered each button and modal.
The first season was played by late players who sometimes named the wrong opponent, so its pairings are guesses.
"""

import pytest

from bot.ledger.service import LedgerService
from rules.projections.standings import compute_standings
from tests.support.legacy_club import LegacyClub, load_captured_state, open_legacy_store

pytestmark = pytest.mark.simcord(settle_timeout=30)

CAPTURED_STATE = load_captured_state("format-2-club")
# Release 0.2.0 answered these with a question that no longer exists.
CHANGED_RESPONSES = {
    "already rolled: Already rolled": {"response": "public", "is_recorded": True, "treasuries": {}},
    "roll for: Roll for Max": {"response": "modal", "is_recorded": False, "treasuries": {}},
}


@pytest.fixture
async def store(tmp_path):
    async with open_legacy_store(tmp_path, "format-2-club") as store:
        yield store


@pytest.fixture
async def club(simcord_env, store, dice):
    dice.default_face = 4
    return await LegacyClub.create_from_fixture(simcord_env, store, dice, CAPTURED_STATE)


@pytest.mark.parametrize("season", [1, 2])
async def test_season_opens_with_state_computed_by_previous_release(store, season):
    expected = CAPTURED_STATE["seasons"][season - 1]

    history = await LedgerService(store).get_history(int(CAPTURED_STATE["guild"]), season)

    campaign = history.campaign
    retinues = campaign.retinues.values()
    assert {each.name: [each.owner.id, each.crowns, each.relics] for each in retinues} == expected["treasuries"]
    fighters = {
        retinue.name: [[each.name, each.experience, list(each.conditions)] for each in retinue.fighters]
        for retinue in retinues
    }
    assert fighters == expected["fighters"]
    standings = {
        row.retinue.name: [row.position, row.total_income, *(row.outcomes[key] for key in ("won", "drew", "lost"))]
        for row in compute_standings(history)
    }
    assert standings == expected["standings"]
    battles = list(campaign.battles.iter_battles())
    assert sorted([roll.entry_number for roll in battle.rolls] for battle in battles) == expected["pairings"]
    waiting_seats = [
        [battle.rolls[0].entry_number, campaign.get_current_side(seat.side).member.id]
        for battle in battles
        for seat in battle.waiting_seats
    ]
    assert sorted(waiting_seats) == expected["waiting"]


async def capture_effects(club, interaction):
    """Await `interaction`, and return its response type, whether it added an entry, and the changed treasuries."""
    treasuries_query = "SELECT retinue, crowns, relics FROM treasuries"
    count_query = "SELECT count(*) FROM entries"
    treasuries_before = await club.execute_sql(treasuries_query)
    count_before = await club.execute_sql(count_query)
    response = await interaction
    response_type = "public" if response.is_public else "private"
    changed_rows = [row for row in await club.execute_sql(treasuries_query) if row not in treasuries_before]
    assert "not one that this Warchest knows" not in response
    assert "expired" not in response
    return {
        "response": "modal" if response.modal else response_type,
        "is_recorded": await club.execute_sql(count_query) != count_before,
        "treasuries": {name: [crowns, relics] for name, crowns, relics in changed_rows},
    }


def format_button_name(button):
    return f"{button['message']}: {button['label']}"


@pytest.mark.parametrize("button", CAPTURED_STATE["buttons"], ids=format_button_name)
async def test_posted_button_has_same_effects_as_in_previous_release(club, button):
    press = club.press(button["message"], button["label"], by=club.members[button["by"]])

    assert await capture_effects(club, press) == CHANGED_RESPONSES.get(format_button_name(button), button["expected"])


@pytest.mark.parametrize("name", CAPTURED_STATE["forms"])
async def test_open_modal_has_same_effects_as_in_previous_release(club, name):
    modal = CAPTURED_STATE["forms"][name]

    assert await capture_effects(club, club.submit(name, **modal["answers"])) == modal["expected"]


@pytest.mark.parametrize(("label", "is_last_season"), [("Last season's", True), ("This season's", False)])
async def test_season_button_counts_the_roll_in_the_season_that_it_names(club, label, is_last_season):
    card = await club.press("which season", label)

    history = await club.env.bot.ledger.get_history(club.guild.id)
    assert history.get_record(card.entry_number).action.last_season == is_last_season
