"""The cost of long or many seasons, measured in replayed entries and retained bytes instead of time."""

import gc
import tracemalloc

import pytest

from bot.ledger import hash_chain
from bot.ledger.repository import estimate_state_kilobytes
from bot.ledger.service import LedgerService
from bot.storage.schema import EntryRow
from rules.model.actions import Gain, Undo
from rules.projections import history as history_module
from rules.projections.history import History
from rules.tables.results import Result
from tests.bench.campaigns import generate_campaign
from tests.support.club import execute_sql
from tests.support.game import build_request

GAIN_ACTION = Gain("loot", crowns=1)


async def save_rows(store, rows):
    async with store.begin_transaction() as transaction:
        await transaction.save_rows(rows)


@pytest.fixture
def replayed_entries(monkeypatch):
    """Return a list that collects every entry that a projection applies."""
    entries, apply_entry = [], history_module.apply_entry

    def record_and_apply_entry(campaign, entry, amendments):
        entries.append(entry)
        return apply_entry(campaign, entry, amendments)

    monkeypatch.setattr(history_module, "apply_entry", record_and_apply_entry)
    return entries


def measure_kilobytes(factory):
    """Return the result of `factory` and the kilobytes that remain allocated for it."""
    tracemalloc.start()
    try:
        result = factory()
        gc.collect()
        return result, tracemalloc.get_traced_memory()[0] / 1000
    finally:
        tracemalloc.stop()


def build_history(rows):
    return hash_chain.project_rows(
        History.create_empty(), [row for row in rows if isinstance(row, EntryRow)], previous_hash=""
    )


@pytest.mark.parametrize("new_entry_count", [1, 127, 128, 200])
async def test_undo_replays_bounded_entry_count(ledger, store, replayed_entries, new_entry_count):
    await save_rows(store, generate_campaign(1, guild=1, entries=500).rows)
    await ledger.get_campaign(1)
    for _ in range(new_entry_count):
        await ledger.submit(build_request(GAIN_ACTION))
    replayed_entries.clear()

    await ledger.submit(build_request(Undo()))

    assert len(replayed_entries) <= 2 * 8
    assert await ledger.get_history(1) == await LedgerService(store).get_history(1)


async def test_season_audit_replays_no_other_season(ledger, store, replayed_entries):
    await save_rows(store, generate_campaign(1, guild=1, entries=50, seasons=10).rows)

    assert not (await ledger.verify_ledger(1, season=10)).problems
    assert {entry.season for entry in replayed_entries} == {10}
    assert not (await ledger.verify_ledger(1, season=3)).problems
    assert {entry.season for entry in replayed_entries} == {3, 10}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("DELETE FROM entries WHERE season = 2 AND number = 50", "Season 3, #1 does not follow from the season before"),
        ("DELETE FROM entries WHERE season = 2", "Season 2 is missing"),
        ("DELETE FROM entries WHERE season = 3 AND number = 50", "Season 3, #50 is missing from the end"),
        ("UPDATE balances SET crowns = crowns + 1 WHERE season = 3", "Season 3 has a stored balance"),
        ("UPDATE entries SET body = body || ' ' WHERE number = 7", "Season 1, #7 was edited"),
    ],
)
async def test_season_audit_reports_corruption_in_any_season(ledger, store, statement, expected):
    await save_rows(store, generate_campaign(1, guild=1, entries=50, seasons=3).rows)
    await ledger.get_campaign(1)
    await execute_sql(store, statement)

    audit = await ledger.verify_ledger(1, season=3)

    assert any(str(problem).startswith(expected) for problem in audit.problems), audit.problems


@pytest.mark.parametrize(
    ("entries", "players", "entry_kilobytes"), [(1000, 10, 2), pytest.param(5000, 500, 5, marks=pytest.mark.slow)]
)
def test_cache_size_estimates_match_measured_memory(entries, players, entry_kilobytes):
    rows = generate_campaign(1, guild=1, entries=entries, players=players).rows

    _, history_kilobytes = measure_kilobytes(lambda: build_history(rows))
    state, state_kilobytes = measure_kilobytes(lambda: build_history(rows).campaign)

    assert 2 / 3 < entries * entry_kilobytes / history_kilobytes < 3 / 2
    assert 2 / 3 < estimate_state_kilobytes(state) / state_kilobytes < 3 / 2


def test_rolls_with_open_items_use_linear_memory(game):
    for _ in range(1200):
        game.roll_survival(6, 6, result=Result("won", "Chapel"))
    assert game.retinue.items

    _, quarter_kilobytes = measure_kilobytes(lambda: build_history(game.rows[:300]))
    _, total_kilobytes = measure_kilobytes(lambda: build_history(game.rows[:1200]))

    assert total_kilobytes < 4.4 * quarter_kilobytes
