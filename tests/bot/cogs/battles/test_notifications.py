"""Mentions of seated members, Remind, and the `pings` setting."""

import pytest

from tests.support.battles import (
    WON,
    fill_seat,
    report_battle,
    report_multiplayer_battle,
)

pytestmark = pytest.mark.simcord(settle_timeout=30)


def get_pinged_ids(response):
    """Return the ids of the members that the one message of `response` notifies."""
    [request] = response.requests
    message = request.json["data"]
    allowed = message["allowed_mentions"]
    assert allowed["parse"] == []
    assert not allowed.get("roles")
    return {int(user_id) for user_id in allowed.get("users", ()) if f"<@{user_id}>" in message["content"]}


async def test_card_pings_only_the_members_whom_it_seats(club):
    report = await report_multiplayer_battle(club.alice, WON, club.bob, club.mod)
    assert get_pinged_ids(report) == {club.bob.id, club.mod.id}
    assert get_pinged_ids(await fill_seat(report, club.bob)) == set()


async def test_pairing_pings_both_players(club):
    await club.alice("retinue setup", name="Hunters")
    card = await club.mod("battle", retinue="Hunters", opponent=club.bob)
    assert get_pinged_ids(card) == {club.alice.id, club.bob.id}


async def test_fix_opponent_pings_the_new_opponent_and_other_fixes_ping_nobody(club):
    cora = club.add_member("Cora")
    number = (await report_battle(club.alice, WON, club.bob)).entry_number
    assert get_pinged_ids(await club.mod("ledger fix", entry=number, reason="x", opponent=cora)) == {cora.id}
    assert get_pinged_ids(await club.mod("ledger fix", entry=number, reason="x", scenario_crowns=5)) == set()


async def test_typed_mentions_ping_nobody(club):
    await club.alice("retinue setup", name=f"<@{club.mod.id}>")
    card = await club.alice("battle", opponent=club.bob, note=f"@everyone <@{club.mod.id}>")
    assert get_pinged_ids(card) == {club.bob.id}


async def test_remind_pings_the_members_with_pending_rolls(club):
    report = await report_battle(club.alice, WON, club.bob)
    assert "Remind" not in (await club.alice("standings")).buttons
    standings = await club.mod("standings", public=True)
    await club.assert_rejected(standings.press("Remind", by=club.alice), "Only a moderator")
    reminder = await standings.press("Remind")
    assert reminder.is_public
    assert get_pinged_ids(reminder) == {club.bob.id}
    await fill_seat(report, club.bob)
    await club.assert_rejected(standings.press("Remind"), "Nobody is behind")


async def test_pings_false_disables_mentions_and_remind(club):
    await report_battle(club.alice, WON, club.bob)
    standings = await club.mod("standings")
    await club.mod("campaign settings", pings=False)
    assert get_pinged_ids(await club.mod("battle", opponent=club.bob)) == set()
    assert "Remind" not in (await club.mod("standings")).buttons
    await club.assert_rejected(standings.press("Remind"), "Pings are off")
