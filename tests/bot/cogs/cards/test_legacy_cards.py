"""Every kind of button and modal that release 0.1.0 posted still works.

Alice has 140 Crowns and 5 Relics, after a win over Bob that he has yet to roll for. Cora has 50 Crowns, a Mishap to
roll for and a market offer. The amounts are the rulebook's.
"""

import pytest

from bot.ledger.service import LedgerService
from rules.projections.standings import compute_standings
from tests.support.legacy_club import LegacyClub, open_legacy_store

pytestmark = pytest.mark.simcord(settle_timeout=30)


@pytest.fixture
async def store(tmp_path):
    async with open_legacy_store(tmp_path) as store:
        yield store


@pytest.fixture
async def club(simcord_env, store, dice):
    return await LegacyClub.create_from_fixture(simcord_env, store, dice)


async def load_campaign(club):
    return await LedgerService(club.store).get_campaign(club.guild.id)


async def get_experience_by_fighter(club, retinue):
    return {
        fighter.name: fighter.experience
        for fighter in (await load_campaign(club)).find_retinue_by_name(retinue).fighters
    }


async def get_open_item_names(club, retinue):
    return [item.name for item in (await load_campaign(club)).find_retinue_by_name(retinue).items]


@pytest.mark.parametrize(
    ("message", "label", "by", "expected_text"),
    [
        ("roll", "Choose fighter", "Alice", "Éowyn"),
        ("roll", "Experience", "Alice", "Éowyn"),
        ("roll", "Sell Relics", "Alice", "70 Crowns"),
        ("roll", "Roll mine", "Bob", "Lost"),
        ("fighter chosen", "Resolve", "Cora", "Through the Floor"),
    ],
)
async def test_legacy_input_button_opens_modal_or_prompt(club, message, label, by, expected_text):
    reply = await club.press(message, label, by=club.members[by])

    assert expected_text in str(reply.modal or reply.buttons)


async def test_legacy_erase_button_rejects_its_outdated_export(club):
    reply = await club.press("erase", "Erase everything", by=club.members["Mod"])

    assert "The ledger has changed since that export" in reply


@pytest.mark.parametrize(
    ("message", "label", "expected_text"),
    [
        ("treasury", "More (2)", "Brand"),
        ("history", "Older", "Cloak"),
        ("standings", "More (1)", "Dan"),
        ("audit", "More (1)", "Dan"),
        ("another battle", "Post it again", "Noble Tomb"),
    ],
)
async def test_legacy_display_button_shows_content(club, message, label, expected_text):
    assert expected_text in await club.press(message, label)


async def test_price_button_pressed_twice_sells_once(club):
    for _ in range(2):
        await club.press("prices", "3 for 40 Crowns")
        assert await club.alice.get_treasury() == (180, 2)


async def test_shadow_market_button_rolls(club):
    club.dice.queue_faces(1, 1, 3)  # Swindled of 5 Crowns a pip

    await club.press("roll", "Shadow Market")

    assert await club.alice.get_treasury() == (125, 5)


async def test_market_offer_button_buys_item(club):
    await club.press("market", "Buy 1 for 15 Crowns")

    assert await club.cora.get_treasury() == (35, 0)


async def test_roll_on_button_resolves_mishap(club):
    modal = await club.press("fighter chosen", "Roll on Millrace Table")
    await modal.submit(dice="")

    assert club.dice.roll_count == 1
    assert await get_open_item_names(club, "Old Guard") == ["Broken Goods"] * 4


async def test_another_battle_button_preserves_options(club):
    await club.press("another battle", "Another battle")

    # Table dice 6 5 1 with −1 make 10 at the Ruins: a Relic and 15 Crowns. The scenario gave 7.
    assert await club.alice.get_treasury() == (162, 6)
    assert club.dice.roll_count == 0


async def test_start_season_button_starts_requested_season(club):
    await club.press("season", "Start season")

    campaign = await load_campaign(club)
    assert campaign.season == 3
    assert campaign.name == "Spring"
    assert await club.alice.get_treasury() == (140, 5)


async def test_survival_modal_applies_modifier(club):
    club.dice.queue_faces(4, 4)

    await club.submit("survival", result="Won at Chapel", scavengers="0", scenario_crowns="3")

    assert await club.dan.get_treasury() == (18, 1)


async def test_roll_mine_modal_rolls_for_opponent(club):
    crowns, relics = await club.bob.get_treasury()
    club.dice.queue_faces(5, 1, 6)

    await club.submit("roll mine", result="Lost", scavengers="1", opponent=club.alice)

    assert await club.bob.get_treasury() == (crowns + 10, relics + 1)
    standings = compute_standings(await LedgerService(club.store).get_history(club.guild.id))
    assert next(standing.outcomes["lost"] for standing in standings if standing.retinue.name == "Wardens") == 2


async def test_fighter_modal_applies_bonus(club):
    await club.submit("choose fighter", fighter="Zoe")

    assert await get_experience_by_fighter(club, "Ash Hunters") == {
        "Captain": 3,
        "Hand": 2,
        "Éowyn": 1,
        "Zoë": 1,
        "Zoe": 1,
    }


async def test_experience_modals_award_experience(club):
    await club.submit("experience", absent=["Zoe"], down=["Hand"], felled=["Éowyn"], unlisted="Moth")
    await club.submit("experience by name", unlisted="Ash, Elm, Oak", unlisted_down="Elm", unlisted_felled="Oak")

    assert await get_experience_by_fighter(club, "Ash Hunters") == {
        "Captain": 4,
        "Hand": 2,
        "Éowyn": 4,
        "Zoë": 2,
        "Zoe": 0,
        "Moth": 1,
    }
    assert await get_experience_by_fighter(club, "Dan") == {"Ash": 1, "Elm": 0, "Oak": 3}


async def test_resolve_modal_closes_item(club):
    await club.submit("resolve", note="Swam out")

    assert await get_open_item_names(club, "Old Guard") == ["Broken Goods"] * 4


async def test_erase_modal_is_stale_after_upgrade_appends_dice_entry(club):
    await club.assert_rejected(club.submit("erase", confirm="ERASE"), "changed since that export")


async def test_die_from_rejected_legacy_fix_is_reused(club):
    await club.mod("ledger void", entry=26, reason="Not spent")

    await club.mod("ledger fix", entry=25, reason="One scavenger", scavengers=1)

    # Dan rolled 3 and 4, and the rejected fix a 6, which makes 10: a Relic in place of 15 Crowns.
    assert await club.dan.get_treasury() == (0, 1)
    assert club.dice.roll_count == 0
