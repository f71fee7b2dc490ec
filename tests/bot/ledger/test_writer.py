import asyncio

import pytest

from bot.ledger.requests import DuplicateInteractionError
from bot.ledger.service import LedgerService, roll_fair_die
from bot.ledger.verify import verify_guild
from bot.storage.errors import CommitOutcomeUnknownError, DatabaseUnavailableError, StorageError
from rules.errors import ActionRejectedError
from rules.model.actions import Gain, Sell, Spend, Undo
from tests.support.club import execute_sql
from tests.support.game import build_request

GAIN_ACTION = Gain("loot", crowns=10)


async def submit_concurrently(ledger, *requests):
    return await asyncio.gather(*map(ledger.submit, requests), return_exceptions=True)


def intercept_commits(monkeypatch, store, on_commit=lambda rows, commit_count: None, *, after_save=False):
    """Return a list that collects each commit. `on_commit` may raise before the save, or after it if `after_save`."""
    commits, append_batches = [], store.append_batches

    async def append_with_hook(batches):
        rows = [row for batch in batches for row in batch.rows]
        commits.append(rows)
        if after_save:
            await append_batches(batches)
        on_commit(rows, len(commits))
        if not after_save:
            await append_batches(batches)

    monkeypatch.setattr(store, "append_batches", append_with_hook)
    return commits


def build_unknown_outcome_error():
    return CommitOutcomeUnknownError("the connection was lost during COMMIT")


async def test_queued_requests_share_one_commit_despite_rejection(ledger, store, monkeypatch):
    await submit_concurrently(ledger, build_request(GAIN_ACTION, guild_id=1), build_request(GAIN_ACTION, guild_id=2))
    commits = intercept_commits(monkeypatch, store)

    outcomes = await submit_concurrently(
        ledger,
        *(build_request(action, guild_id=guild) for guild in (1, 2) for action in (GAIN_ACTION, Sell(1), GAIN_ACTION)),
    )

    assert len(commits) == 1
    assert [isinstance(outcome, ActionRejectedError) for outcome in outcomes] == [False, True, False] * 2
    assert await execute_sql(store, "SELECT crowns FROM treasuries") == [(30,), (30,)]


async def test_amendment_runs_in_submission_order(ledger, store):
    await submit_concurrently(
        ledger,
        *map(build_request, (GAIN_ACTION, Spend("x", crowns=10), Undo(), Spend("y", crowns=4), Undo(), GAIN_ACTION)),
    )

    assert await execute_sql(store, "SELECT crowns FROM treasuries") == [(20,)]
    assert (await verify_guild(store, 1)).problems == []


async def test_commit_failure_of_one_guild_does_not_affect_another(ledger, store, monkeypatch):
    def fail_first_guild(rows, _):
        if any(row.guild_id == 1 for row in rows):
            raise StorageError("malformed page")

    await submit_concurrently(ledger, build_request(GAIN_ACTION, guild_id=1), build_request(GAIN_ACTION, guild_id=2))
    intercept_commits(monkeypatch, store, fail_first_guild)

    error, dependent_error, other_result = await submit_concurrently(
        ledger, build_request(GAIN_ACTION), build_request(Spend("x", crowns=99)), build_request(GAIN_ACTION, guild_id=2)
    )

    assert type(error) is StorageError
    assert type(dependent_error) is StorageError
    assert not error.is_outcome_unknown
    assert other_result.record.after.crowns == 20
    assert (await ledger.get_campaign(1)).last_entry_number == 2


async def test_commit_with_lost_response_is_not_repeated(ledger, store, monkeypatch):
    def drop_first_response(_, commit_count):
        if commit_count == 1:
            raise build_unknown_outcome_error()

    await ledger.submit(build_request(GAIN_ACTION))
    intercept_commits(monkeypatch, store, drop_first_response, after_save=True)

    result = await ledger.submit(build_request(GAIN_ACTION))

    assert await execute_sql(store, "SELECT hash FROM entries WHERE number > 2") == [(result.record.entry.hash,)]


async def test_unconfirmable_commit_reports_unknown_outcome(ledger, store, monkeypatch):
    def simulate_outage(_, commit_count):
        raise build_unknown_outcome_error() if commit_count == 1 else DatabaseUnavailableError("connection refused")

    await ledger.submit(build_request(GAIN_ACTION))
    intercept_commits(monkeypatch, store, simulate_outage)

    [error] = await submit_concurrently(ledger, build_request(GAIN_ACTION))

    assert error.is_outcome_unknown


async def test_stale_writer_reloads_instead_of_forking(ledger, store):
    other_ledger, duplicate_request = LedgerService(store), build_request(GAIN_ACTION)
    await ledger.submit(build_request(GAIN_ACTION))
    await other_ledger.submit(build_request(Spend("first", crowns=10)))
    with pytest.raises(ActionRejectedError, match="has 0 Crowns"):
        await ledger.submit(build_request(Spend("second", crowns=10)))

    await other_ledger.submit(duplicate_request)
    with pytest.raises(DuplicateInteractionError):
        await ledger.submit(duplicate_request)
    assert (await verify_guild(store, 1)).entry_count == 4


async def test_rolled_back_shared_database_gets_no_gap(ledger, store):
    if store.database_url.sqlite_path:
        pytest.skip("only for PostgreSQL; a SQLite file is locked against restoring")
    await submit_concurrently(ledger, build_request(GAIN_ACTION), build_request(GAIN_ACTION))
    await execute_sql(store, "DELETE FROM entries WHERE number = 3")

    assert (await ledger.submit(build_request(GAIN_ACTION))).record.entry.number == 3
    assert (await verify_guild(store, 1)).problems == []


async def test_empty_guild_shows_later_import(ledger, store):
    assert (await ledger.get_campaign(1)).season == 0
    with pytest.raises(ActionRejectedError):
        await ledger.submit(build_request(Spend("x", crowns=1)))

    await LedgerService(store).submit(build_request(GAIN_ACTION))

    assert (await ledger.get_campaign(1)).last_entry_number == 2


async def test_failed_commit_with_unknown_outcome_is_retried_once(ledger, store, monkeypatch):
    def fail_first_commit(_, commit_count):
        if commit_count == 1:
            raise build_unknown_outcome_error()

    await ledger.submit(build_request(GAIN_ACTION))
    intercept_commits(monkeypatch, store, fail_first_commit)

    await ledger.submit(build_request(GAIN_ACTION))

    assert await execute_sql(store, "SELECT crowns FROM treasuries") == [(20,)]


async def test_cancelled_submit_leaves_ledger_valid(ledger, store):
    submit_task = asyncio.create_task(ledger.submit(build_request(GAIN_ACTION)))
    await asyncio.sleep(0)
    submit_task.cancel()

    assert (await ledger.submit(build_request(GAIN_ACTION))).record.after.crowns == 20


def test_die_returns_exactly_its_faces():
    assert {roll_fair_die(6) for _ in range(1000)} == {1, 2, 3, 4, 5, 6}
