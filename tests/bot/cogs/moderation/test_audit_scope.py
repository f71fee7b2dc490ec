"""`/audit` verifies the current season and the requested one, and reports only on those."""

import pytest


@pytest.mark.logs_errors
async def test_closed_season_edit_is_detected_when_that_season_is_audited(club):
    await club.alice("gain", note="loot", crowns=10)
    for name in "Second", "Third":
        await club.alice("gain", note="more", crowns=1)
        await (await club.mod("campaign season", name=name, carry=True)).press("Start season")
    await club.execute_sql("UPDATE entries SET body = replace(body, 'loot', 'lute')")

    current = await club.alice("audit")

    assert "Third is intact\nChecked 1 entry" in current
    assert "Other closed seasons were not checked now" in current
    assert "Season 1, #2 was edited" in await club.alice("audit", season="1")
    assert "Season 1, #2 was edited" in await club.alice("audit")
    await club.assert_rejected(club.alice("gain", note="more", crowns=1), "ledger is damaged")


@pytest.mark.logs_errors
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("UPDATE entries SET body = replace(body, 'loot', 'lute') WHERE number = 2", "#2 was edited"),
        ("UPDATE entries SET body = replace(body, 'more', 'mere') WHERE number = 3", "#3 was edited"),
        ("DELETE FROM entries WHERE number = 2", "#2 is missing"),
        ("UPDATE balances SET crowns = 99", "has a stored balance for Alice"),
    ],
)
async def test_audit_detects_corruption_while_state_is_cached(club, statement, expected):
    await club.alice("gain", note="loot", crowns=10)
    await club.alice("gain", note="more", crowns=1)
    assert "The ledger is intact" in await club.alice("audit")

    await club.execute_sql(statement)

    assert expected in await club.alice("audit")
