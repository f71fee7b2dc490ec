"""The custom ids that release 0.3.0 posted decode to the same values, and its buttons and modals work.

`format-3.json` holds messages and open modals of the second season in `format-3.db`, and the fields of each custom id.
`tests/bot/cli/test_stored_formats.py` derives that season's state. The page buttons are of longer lists than it has.
"""

import pytest

from bot.ledger.service import LedgerService
from rules.model.gear import Gear
from rules.model.ids import build_id
from tests.support.club import execute_sql
from tests.support.legacy_club import LegacyClub, decode_custom_id, load_captured_state, open_legacy_store

pytestmark = pytest.mark.simcord(settle_timeout=30)

CAPTURED = load_captured_state("format-3")
GUILD_ID = int(CAPTURED["guild"])


@pytest.fixture
async def store(tmp_path):
    async with open_legacy_store(tmp_path, "format-3") as store:
        yield store


@pytest.fixture
async def club(simcord_env, store, dice):
    return await LegacyClub.create_from_fixture(simcord_env, store, dice, CAPTURED)


async def get_retinue(club, name):
    return (await club.env.bot.ledger.get_campaign(GUILD_ID)).get_retinue(name)


async def get_battle(club, season, entry_number):
    return (await club.env.bot.ledger.get_campaign(GUILD_ID)).battles.by_entry_id[build_id(season, entry_number)]


async def test_custom_ids_decode_to_captured_fields(store):
    ledger = LedgerService(store)

    for custom_id, expected_fields in CAPTURED["payloads"].items():
        fields = await decode_custom_id(ledger, GUILD_ID, custom_id)

        # A later release may add fields with defaults.
        assert {path: fields[path] for path in expected_fields} == expected_fields


async def test_migrated_database_keeps_delivered_cards(store):
    # Two of the 76 entries have no card: the first season's opening, and the redaction.
    assert await execute_sql(store, "SELECT count(*) FROM cards WHERE is_shown AND NOT is_pending") == [(74,)]
    # Seven steps were shown only on their post-game's card.
    assert await execute_sql(store, "SELECT count(message_id) FROM cards") == [(67,)]


async def test_roll_mine_fills_seat_and_pays_scenario_reward(club):
    prompt = await club.press("battle", "Roll mine")
    modal = await prompt.press("Another battle")
    club.dice.queue_faces(2, 3)

    card = await modal.submit(result="Lost")

    # Loose Supplies, and Vigil's 7 Crowns.
    assert await club.alice.get_treasury() == (100 + 10 + 7, 1)
    assert [roll.entry_number for roll in (await get_battle(club, 2, 3)).rolls] == [4, card.entry_number]


async def test_not_my_battle_declines_seat(club):
    prompt = await club.press("treasury", "Not my battle")

    card = await prompt.press("Not my battle")

    seat = (await get_battle(club, 2, 3)).find_seat((await get_retinue(club, "Hunters")).side)
    assert seat.declined_in == card.entry_number


async def test_which_battle_answer_fills_last_seasons_seat(club):
    club.dice.queue_faces(6, 6)

    card = await club.press("which battle", "#64 (last season) v Hunters")

    # Deep Vault.
    assert await club.dan.get_treasury() == (23 + 30, 2)
    assert [roll.entry_number for roll in (await get_battle(club, 1, 64)).rolls] == [64, card.entry_number]


async def test_import_records_previewed_retinue(club):
    await club.press("import", "Import")

    retinue = await get_retinue(club, "Lamplighters")
    assert await club.members["Finn"].get_treasury() == (60, 2)
    assert retinue.fighters[0].gear == (Gear("Mace", price=12), Gear("Torch", quantity=2))
    assert retinue.stash == (Gear("Oil", price=3),)


async def test_claim_gear_reopens_captured_modal_which_stashes_selected_item(club):
    modal = await club.press("removal", "Claim gear")
    assert [option["label"] for option in modal.fields["kept"]["options"]] == ["Dagger", "Poison"]

    await club.submit("claim gear", kept=["Poison"])

    retinue = await get_retinue(club, "Hunters")
    assert retinue.stash == (Gear("Poison", price=20),)
    assert retinue.unclaimed_gear == ()


async def test_next_steps_shows_post_game_buttons(club):
    response = await club.press("purchase", "Next steps")

    assert "Wardens" in response
    assert {"Experience", "Sell Relics", "Shadow Market", "Buy", "Upkeep"} <= set(response.buttons)
