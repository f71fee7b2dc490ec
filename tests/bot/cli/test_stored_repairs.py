"""Every entry that a release stored can still be replayed and amended by the current rules."""

import shutil
import sqlite3
from contextlib import aclosing, closing
from pathlib import Path

import pytest

from bot.ledger.service import LedgerService
from bot.storage.database_url import DatabaseUrl
from bot.storage.migrate import migrate_database
from bot.storage.store import Store
from rules.errors import ActionRejectedError
from rules.model.actions import ActionKind, Restore, Void
from tests.support.game import MOD, build_request
from tests.support.legacy_club import CAPTURED_STATE, FIXTURES_DIRECTORY

GUILD = int(CAPTURED_STATE["guild"])  # every fixture uses this guild
TABLES_WITH_SEASONS = """
    SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.name = 'season'
"""

# For each season, maps an entry to its first dependent entry. Only amendments of these entries may be rejected.
FIRST_DEPENDENT_ENTRIES = {
    ("format-1.db", 1): {
        5: 13,  # the fighters who then gained Experience
        6: 9,  # the Relics that were sold
        7: 8,  # the Mishap that a fighter was chosen for
        11: 12,  # the market that was bought from
        14: 16,  # the recruit who was removed
        20: 23,  # the Crowns that a swindle took
        28: 29,  # another Mishap
        29: 30,  # the fighter who was rolled for
        31: 32,  # the weapon that was claimed
    },
    ("format-1.db", 2): {
        2: 3,  # the Crowns that were spent
    },
    ("format-1-club.db", 1): {
        2: 17,  # the Crowns that bought swords
        3: 13,  # the fighter who was scarred
        5: 12,  # the fighter who was chosen
        10: 14,  # the Relics that were sold
        11: 12,  # the Mishap that a fighter was chosen for
        12: 27,  # the fighter who missed the battle, and so gained nothing
        15: 16,  # the market that was bought from
        22: 23,  # the weapon that was claimed
        25: 27,  # the battle that Experience was awarded for
        26: 43,  # the Crowns that were spent
        27: 51,  # the newcomer who was removed
        35: 36,  # the Relic that was sold
        53: 54,  # another Mishap
        54: 55,  # the fighter who was rolled for
        57: 58,  # the transfer that left its player free to found another retinue
    },
    ("format-1-club.db", 2): {
        6: 7,  # the sale that set the next one's price
        17: 19,  # the void roll that has been replaced
        25: 26,  # the Crowns that were spent
        27: 28,  # the Mishap that a fighter was chosen for
    },
    ("format-2.db", 1): {
        4: 6,  # the fighters who then gained Experience
        5: 6,  # the battle that Experience was awarded for
        6: 7,  # the fighter who went Out of Action
        7: 21,  # the note that was removed
        9: 10,  # the market that was bought from
        12: 15,  # the roll whose difference was settled
        19: 27,  # the recruit who went Out of Action
        24: 25,  # the Mishap that a fighter was chosen for
        25: 26,  # the fighter who was rolled for
        27: 28,  # the fighter whose Casualty was rolled
        39: 40,  # the weapon that was claimed
    },
}


def open_fixture_at_season(fixture, season):
    """Return a store on a copy of `fixture`, without the seasons after `season`."""
    path = Path(shutil.copy(FIXTURES_DIRECTORY / fixture, "old.db"))
    with closing(sqlite3.connect(path)) as database, database:
        for (table,) in database.execute(TABLES_WITH_SEASONS).fetchall():
            database.execute(f"DELETE FROM {table} WHERE season > ?", [season])
    return Store(DatabaseUrl.from_path(path))


def get_retinue_states(campaign):
    return [
        (
            retinue.name,
            retinue.owner.id,
            retinue.retired,
            retinue.crowns,
            retinue.relics,
            retinue.fighters,
            retinue.items,
        )
        for retinue in campaign.retinues.values()
    ]


@pytest.mark.parametrize(("fixture", "season"), FIRST_DEPENDENT_ENTRIES)
async def test_void_and_restore_round_trip_unless_entry_has_dependents(fixture, season, dice):
    async with aclosing(open_fixture_at_season(fixture, season)) as store:
        await migrate_database(store)
        ledger = LedgerService(store, dice)
        history = await ledger.get_history(GUILD)
        targets = [
            record
            for record in history.records
            if record.action.kind not in (ActionKind.AMENDMENT, ActionKind.CAMPAIGN)
        ]
        rejections = {}

        for target in targets:
            number = target.entry.number
            amendment, inverse_amendment = (Restore, Void) if target.is_void else (Void, Restore)
            try:
                await ledger.submit(build_request(amendment(number, "A trial"), MOD, GUILD))
            except ActionRejectedError as error:
                rejections[number] = str(error)
                continue
            assert (await ledger.get_history(GUILD)).get_record(number).is_void != target.is_void
            await ledger.submit(build_request(inverse_amendment(number, "As it was"), MOD, GUILD))
            assert get_retinue_states(await ledger.get_campaign(GUILD)) == get_retinue_states(history.campaign), number

    first_dependents = FIRST_DEPENDENT_ENTRIES[fixture, season]
    assert {
        number: message for number, message in rejections.items() if f"#{first_dependents.get(number)}" not in message
    } == {}
    assert len(targets) > len(rejections)
    assert dice.roll_count == 0
