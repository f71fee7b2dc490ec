"""A seat that release 0.2.0 showed to a member stays open for them after their retinue is retired or transferred."""

import pytest
from msgspec.structs import replace

from rules.base import Member
from rules.model.actions import EditRetinue, Side, Void
from rules.model.events import BattleOpened, SeatFilled
from rules.projections.history import History
from rules.tables.results import Result
from tests.support.game import ALICE, BOB, MOD

WON = Result("won", "Ruins")


def list_legacy_waiting_sides(game):
    """Return the sides whose seats wait, when the entries of `game` are read as format 2."""
    entries = []
    for record in game.history.records:
        events = tuple(event for event in record.entry.facts if not isinstance(event, BattleOpened | SeatFilled))
        entries.append(replace(record.entry, format=2, facts=events))
    battles = History.create_empty().apply_entries(entries).campaign.battles
    return [seat.side for battle in battles.iter_battles() for seat in battle.waiting_seats]


def roll_against(game, opponent, **options):
    return game.roll_survival(3, 4, opponents=(game.campaign.get_member_side(opponent.member),), **options)


def test_seat_reopened_after_retirement_waits_for_the_member(game):
    win = roll_against(game, BOB, result=WON)
    loss = roll_against(game, ALICE, by=BOB, battle=win.entry.id)
    game.submit_action(EditRetinue(retired=True), BOB)
    game.submit_amendment(Void(entry=loss.entry.number, reason="Wrong dice"))

    assert list_legacy_waiting_sides(game) == [Side(member=BOB.member)]


@pytest.mark.parametrize("edit", [EditRetinue(retired=True), EditRetinue(owner=Member("104", "Cora"))])
def test_member_named_after_retirement_or_transfer_keeps_their_seat(game, edit):
    win = roll_against(game, BOB, result=WON)
    game.submit_action(EditRetinue(name="Wardens"), MOD)
    game.submit_action(edit, MOD, retinue="Wardens")
    roll_against(game, MOD, by=BOB, battle=win.entry.id, answers=win.entry.number)

    assert list_legacy_waiting_sides(game) == [Side(member=MOD.member)]
