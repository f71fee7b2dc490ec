"""Data from every released format must stay readable. The fixtures are never regenerated.

`format-1` has every kind of action and event. Its expected state was derived from its commands.
`format-1-club` is two seasons of nine players, late reports and repairs included. Its JSON file holds the state that
release 0.1.0 showed, and the messages and modals that `tests/bot/cogs/cards/test_legacy_cards.py` presses and submits.
`format-2` has every kind of action and event that release 0.2.0 writes. Its state, too, comes from its commands.
`format-2-late` has the fields that only late, duplicate and corrected reports set.
`format-3` has every kind of action and event that release 0.3.0 writes, in two seasons. Its expected state is derived
below from its commands and the rulebook. `tests/bot/cogs/cards/test_format_3_club.py` presses its buttons.
"""

import shutil
from contextlib import aclosing
from pathlib import Path

import pytest

from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from rules.model.actions import Fix, Void
from rules.model.effective_entry import FindingReason
from rules.model.gear import Gear, ListedItem
from rules.model.ids import build_id, parse_id
from rules.projections.review import get_review_queue
from rules.projections.standings import compute_standings
from tests.support.club import execute_sql
from tests.support.game import MOD, ScriptedDice, build_request
from tests.support.legacy_club import CAPTURED_STATE, FIXTURES_DIRECTORY

GUILD = 1456074443980800023
FORMAT_3_GUILD = 1456074443980800029
HEAD_HASH = "c98967c916023c21a3225ffb8559aa817bf65abcf1e66964d773b6da5353c552"


@pytest.fixture
def fixture_name():
    return "format-1"


@pytest.fixture(params=["database", "export"])
async def legacy_store(request, fixture_name, run_cli, store):
    if request.param == "export":
        assert (await run_cli("import", FIXTURES_DIRECTORY / f"{fixture_name}.jsonl.gz")).exit_code == 0
        yield store
        return
    async with aclosing(
        Store(DatabaseUrl.from_path(Path(shutil.copy(FIXTURES_DIRECTORY / f"{fixture_name}.db", "old.db"))))
    ) as copy:
        await migrate_database(copy)
        yield copy


async def test_format_1_loads_expected_state(legacy_store, run_cli):
    url = legacy_store.database_url.url.render_as_string(hide_password=False)
    assert (await run_cli("verify", database=url)).exit_code == 0
    assert await execute_sql(legacy_store, "SELECT hash FROM entries WHERE season = 2 AND number = 3") == [(HEAD_HASH,)]
    assert await execute_sql(legacy_store, """SELECT count(*) FROM entries WHERE body LIKE '{"format":1%'""") == [(39,)]

    ledger = LedgerService(legacy_store)
    campaign, first_season = await ledger.get_campaign(GUILD), await ledger.get_history(GUILD, 1)

    treasuries = await execute_sql(legacy_store, "SELECT retinue, crowns, relics FROM treasuries ORDER BY 1")
    assert treasuries == [("Ash Hunters", 125, 2), ("Bob", 0, 1)]
    hunters = campaign.find_retinue_by_name("Ash Hunters")
    fighters = [(fighter.name, fighter.experience, fighter.note) for fighter in hunters.fighters]
    assert fighters == [("Captain", 3, ""), ("Left Hand", 0, "Scarred"), ("Éowyn", 1, "")]
    assert hunters.roster_cost == 315
    assert [item.name for item in hunters.items] == ["Cellar Trap"]
    assert campaign.name == "Winter"
    assert campaign.settings.table_dice
    assert not campaign.settings.split_sales
    assert campaign.settings.over_eight
    assert [table.name for table in campaign.rules.house] == ["Millrace Table", "Omens"]
    assert {standing.retinue.name: standing.outcomes for standing in compute_standings(first_season)} == {
        "Ash Hunters": {"won": 3, "drew": 1}, "Bob": {"lost": 1}, "Old Guard": {},
    }  # fmt: skip
    assert first_season.campaign.find_retinue_by_name("Old Guard").owner.name == "Cora"
    assert [record.entry.number for record in first_season.records if record.is_void] == [17]


async def test_format_1_can_be_amended(legacy_store):
    ledger = LedgerService(legacy_store, ScriptedDice())
    await ledger.submit(build_request(Void(3, "Not bought"), MOD, GUILD))

    fixed = await ledger.submit(build_request(Fix(2, "A win", result="Ruins"), MOD, GUILD))

    assert fixed.record.after.crowns == 120
    assert fixed.record.after.relics == 2


def serialize_standing(standing):
    retinue = standing.retinue
    return {
        "name": retinue.name,
        "player": retinue.owner.name,
        "retired": retinue.retired,
        "results": [standing.outcomes[outcome] for outcome in ("won", "drew", "lost")],
        "crowns": retinue.crowns,
        "relics": retinue.relics,
        "roster_cost": retinue.roster_cost,
        "fighters": [
            {
                "name": fighter.name,
                "experience": fighter.experience,
                "note": fighter.note,
                "conditions": list(fighter.conditions),
            }
            for fighter in retinue.fighters
        ],
        "open": [[item.name, item.fighter.name if item.fighter else None] for item in retinue.items],
    }


@pytest.mark.parametrize("fixture_name", ["format-1-club"])
async def test_format_1_club_seasons_match_captured_state(legacy_store, run_cli):
    url = legacy_store.database_url.url.render_as_string(hide_password=False)
    assert (await run_cli("verify", database=url)).exit_code == 0

    for season, captured in enumerate(CAPTURED_STATE["seasons"], 1):
        history = await LedgerService(legacy_store).get_history(GUILD, season)

        assert history.campaign.name == captured["name"]
        assert history.get_record(captured["entries"]).entry.hash == captured["head"]
        assert [serialize_standing(standing) for standing in compute_standings(history)] == captured["standings"]
        assert [record.entry.number for record in history.records if record.is_void] == captured["void"]
    active = [standing for standing in CAPTURED_STATE["seasons"][-1]["standings"] if not standing["retired"]]
    treasuries = await execute_sql(legacy_store, "SELECT retinue, crowns, relics FROM treasuries")
    assert sorted(treasuries) == sorted(
        (standing["name"], standing["crowns"], standing["relics"]) for standing in active
    )


@pytest.mark.parametrize("fixture_name", ["format-2"])
async def test_format_2_loads_expected_state(legacy_store, run_cli):
    url = legacy_store.database_url.url.render_as_string(hide_password=False)
    assert (await run_cli("verify", database=url)).exit_code == 0

    ledger = LedgerService(legacy_store)
    campaign, first_season = await ledger.get_campaign(GUILD), await ledger.get_history(GUILD, 1)

    treasuries = await execute_sql(legacy_store, "SELECT retinue, crowns, relics FROM treasuries ORDER BY 1")
    assert treasuries == [("Ash Hunters", 55, 0), ("Bob's Wardens", 18, 1), ("Forgotten 1", 9, 0)]
    fighters = [
        (fighter.name, fighter.experience, fighter.note)
        for fighter in campaign.find_retinue_by_name("Ash Hunters").fighters
    ]
    assert fighters == [("Captain", 4, ""), ("Hand", 1, "Limps"), ("Tallow", 0, "Laid Up")]
    assert {standing.retinue.name: standing.outcomes for standing in compute_standings(first_season)} == {
        "Ash Hunters": {"won": 3, "lost": 1}, "Bob's Wardens": {"lost": 2}, "Forgotten 1": {},
    }  # fmt: skip
    battles = first_season.campaign.battles
    rolls = [battles.by_entry_id[build_id(1, number)].rolls for number in (5, 24)]
    assert [[roll.entry_number for roll in battle_rolls] for battle_rolls in rolls] == [[5, 12], [24, 29]]
    waiting = sorted(battle_ids for battle_ids in battles.waiting.values() if battle_ids)
    assert waiting == [(build_id(1, 24),), (build_id(1, 39),)]
    assert get_review_queue(first_season, first_season.campaign.updated_at) == {}


@pytest.mark.parametrize("fixture_name", ["format-2-late"])
async def test_format_2_late_reports_load_expected_state(legacy_store):
    history = await LedgerService(legacy_store).get_history(GUILD)

    # Each has one roll for last season, which pays and is not in the standings.
    assert await execute_sql(legacy_store, "SELECT retinue, crowns, relics FROM treasuries ORDER BY 1") == [
        ("Alice", 15, 3),
        ("Bob", 30, 0),
    ]
    assert {standing.retinue.name: standing.outcomes for standing in compute_standings(history)} == {
        "Alice": {"won": 2}, "Bob": {"won": 2, "lost": 1},
    }  # fmt: skip
    fighters = [
        (fighter.name, fighter.note, fighter.conditions)
        for fighter in history.campaign.find_retinue_by_name("Bob").fighters
    ]
    assert fighters == [("Edda", "", ()), ("Finn", "Lame", ("misses battle",))]
    assert [finding.reason for finding in get_review_queue(history, history.campaign.updated_at)[4]] == [
        FindingReason.DECLINED,
        FindingReason.REPEAT,
    ]


@pytest.mark.parametrize(("fixture_name", "price_paid"), [("format-1", 30), ("format-2", 20)])
async def test_legacy_purchase_is_in_stash_at_price_paid(legacy_store, price_paid):
    campaign = (await LedgerService(legacy_store).get_history(GUILD, 1)).campaign

    assert [gear for retinue in campaign.retinues.values() for gear in retinue.stash] == [Gear("Charm", 1, price_paid)]


def get_treasuries(campaign):
    return {retinue.name: (retinue.crowns, retinue.relics) for retinue in campaign.retinues.values()}


def get_gear_by_holder(campaign):
    gear_by_holder = {}
    for retinue in campaign.retinues.values():
        gear_by_holder[retinue.name, "stash"] = set(retinue.stash)
        gear_by_holder[retinue.name, "unclaimed"] = set(retinue.unclaimed_gear)
        for fighter in retinue.fighters:
            gear_by_holder[retinue.name, fighter.name] = set(fighter.gear)
    return {holder: gear for holder, gear in gear_by_holder.items() if gear}


def get_outcomes(history):
    """Return the nonzero counts of wins, draws and losses, by retinue name."""
    return {row.retinue.name: +row.outcomes for row in compute_standings(history) if row.outcomes.total()}


def get_seats(campaign):
    """Return each retinue's roll number or seat state, by the season and entry number that opened the battle."""
    seats_by_battle = {}
    for battle in campaign.battles.iter_battles():
        seats = seats_by_battle[parse_id(battle.id)] = {}
        for seat in battle.seats:
            if seat.roll:
                seats[seat.side.retinue_name] = seat.roll.entry_number
            elif seat.declined_in:
                seats[seat.side.retinue_name] = "declined"
            elif not seat.is_closed:
                seats[seat.side.retinue_name] = "waiting"
    return seats_by_battle


def assert_format_3_first_season(history):
    campaign = history.campaign
    assert get_treasuries(campaign) == {
        # Hidden Alms and Ambush's winner; 3 Relics sold; Poison, Sword, a Dagger sold, a recruit, upkeep and a gift;
        # Found Relic.
        "Hunters": (100 + 15 + 25 + 40 - 20 - 15 + 2 - 30 - 7 - 10, 1 + 1 + 1 - 3 + 1),
        # Useful Salvage, Ambush's loser, the gift, and Buried Relic.
        "Wardens": (80 + 15 + 5 + 10, 1 + 1),
        # Skirmish by a fix, a restored payment, an adjustment, and Bone Scraps.
        "Reavers": (50 + 3 - 4 + 6 + 10, 0),
        "Guests": (10, 0),
        # Loose Supplies, Skirmish by a fix, a gain, a payment, another gain, and the settled void of the first gain.
        "Pilgrims": (20 + 10 + 3 + 40 - 60 + 50 - 40, 0),
        "Forgotten 1": (9, 0),
    }
    # The Hunters opened with a win, and the Wardens with a draw and a loss. The disputed battle counts for nobody.
    assert get_outcomes(history) == {
        "Hunters": {"won": 2, "lost": 1},
        "Wardens": {"drew": 1, "lost": 2},
        "Reavers": {"won": 1},
        "Pilgrims": {"won": 1, "lost": 1},
    }
    assert {row.retinue.name for row in compute_standings(history) if row.disputed_count} == {"Wardens", "Reavers"}
    assert get_seats(campaign) == {
        (1, 18): {"Hunters": 19, "Wardens": 20},
        (1, 41): {"Reavers": 41, "Pilgrims": 44},
        (1, 49): {"Pilgrims": 49, "Hunters": "declined"},
        (1, 62): {"Wardens": 62, "Reavers": 63},
        (1, 64): {"Hunters": 64, "Pilgrims": "waiting"},
    }
    assert [record.entry.number for record in history.records if record.is_void] == [34, 54]
    # Each fighter who stayed in the battle gained 1. The Captain felled a Leader and spent 2, and the Scout earned
    # Ambush's 3 and spent 1.
    fighters = campaign.find_retinue_by_name("Hunters").fighters
    assert {fighter.name: fighter.experience for fighter in fighters} == {
        "Captain": 1 + 2 - 2, "Hand": 0, "Scout": 1 + 3 - 1, "Tallow": 0,
    }  # fmt: skip
    assert [fighter.note for fighter in fighters] == ["Melee +1", "Scarred", "Tough", ""]


def assert_format_3_second_season(history):
    campaign = history.campaign
    assert get_treasuries(campaign) == {
        "Hunters": (100, 1),
        # Votive Goods, Vigil's winner, a Sword, and a Relic given to the Guests.
        "Wardens": (110 + 15 + 17 - 15, 2 - 1),
        # Useful Salvage.
        "Reavers": (65 + 15, 0),
        "Guests": (10, 1),
        "Pilgrims": (23, 0),
        "Forgotten 1": (9, 0),
    }
    assert get_gear_by_holder(campaign) == {
        ("Hunters", "Captain"): {Gear("Sword", price=15)},
        ("Hunters", "unclaimed"): {Gear("Dagger"), Gear("Poison", price=20)},
        ("Wardens", "Pike"): {Gear("Spear", price=5), Gear("Sword", price=15)},
        ("Wardens", "stash"): {Gear("Rope"), Gear("Bow", price=10), Gear("Club")},
        ("Pilgrims", "stash"): {Gear("Axe", price=0)},  # free, from Broken Goods
    }
    assert get_outcomes(history) == {"Wardens": {"won": 1}, "Reavers": {"lost": 1}}
    seats = get_seats(campaign)
    assert seats[1, 64] == {"Hunters": 64, "Pilgrims": "waiting"}
    assert seats[2, 3] == {"Hunters": "waiting", "Wardens": 4}
    assert seats[2, 8] == {"Reavers": 8, "Pilgrims": "waiting"}
    assert list(campaign.price_list.values()) == [
        ListedItem("Sword", 15),
        ListedItem("Poison", 20, is_shadow_market=True),
    ]
    assert [scenario.name for scenario in campaign.scenarios] == ["Ambush", "Vigil"]


@pytest.mark.parametrize("fixture_name", ["format-3"])
async def test_format_3_loads_expected_state(legacy_store, run_cli):
    url = legacy_store.database_url.url.render_as_string(hide_password=False)
    assert (await run_cli("verify", database=url)).exit_code == 0
    assert await execute_sql(legacy_store, """SELECT count(*) FROM entries WHERE body LIKE '{"format":3%'""") == [(76,)]

    ledger = LedgerService(legacy_store)
    second_season = await ledger.get_history(FORMAT_3_GUILD, 2)

    assert_format_3_first_season(await ledger.get_history(FORMAT_3_GUILD, 1))
    assert_format_3_second_season(second_season)
    rows = await execute_sql(legacy_store, "SELECT retinue, crowns, relics FROM treasuries")
    assert {name: (crowns, relics) for name, crowns, relics in rows} == get_treasuries(second_season.campaign)
