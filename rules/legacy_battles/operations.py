"""The operations that change battles. Each keeps the indexes of `LegacyIndex` consistent."""

from collections.abc import Sequence

from msgspec.structs import replace

from rules.base import Member, MemberId
from rules.legacy_battles.model import LegacyBattle, LegacyIndex

_MAX_WAITING_SEATS = 20  # for each player


def merge_battles(battles: LegacyIndex, roll: int, other: int, *, is_explicit: bool) -> LegacyIndex:
    """Merge the battles of reports `roll` and `other`, unless a player has an active report in both."""
    old = [battles.by_entry[roll]]
    if battles.by_entry[other] is not old[0]:
        old.append(battles.by_entry[other])
        if any(old[0].find_player_report(report.player.id) for report in old[1].active_reports):
            return battles
    reports = []
    for report in sorted((report for battle in old for report in battle.reports), key=lambda each: each.entry):
        if is_explicit and report.entry in (roll, other):
            report = replace(report, is_pairing_explicit=True)
        reports.append(report)
    declines = [decline for battle in old for decline in battle.declines]
    if is_explicit:
        # An explicit pairing cancels the declines of the roll's player.
        declines = [decline for decline in declines if decline.player.id != battles.get_report(roll).player.id]
    merged = LegacyBattle(
        reports=tuple(reports),
        declines=tuple(declines),
        closed_seats=tuple(player for battle in old for player in battle.closed_seats),
        seat_transfers={named: new_holder for battle in old for named, new_holder in battle.seat_transfers.items()},
        is_disputed=any(battle.is_disputed for battle in old),
    )
    if not merged.is_disputed:  # a merge never clears a dispute
        merged = update_dispute(merged)
    return replace_battles(battles, old=old, new=[merged])


def detach_roll(battles: LegacyIndex, roll: int) -> LegacyIndex:
    """Move `roll` to a battle of its own, with the seats that it opened."""
    battle = battles.by_entry[roll]
    report = replace(battle.get_report(roll), is_pairing_explicit=False)
    own_declines = tuple(decline for decline in battle.declines if decline.report == roll)
    remainder = replace(
        battle,
        reports=tuple(each for each in battle.reports if each.entry != roll),
        declines=tuple(decline for decline in battle.declines if decline not in own_declines),
    )
    transfers = {named: new_holder for named, new_holder in battle.seat_transfers.items() if report.has_named(named)}
    seated = {transfers.get(opponent.id, opponent).id for opponent in report.named_opponents}
    detached = LegacyBattle(
        reports=(report,),
        declines=own_declines,
        closed_seats=tuple(player for player in battle.closed_seats if player in seated),
        seat_transfers=transfers,
    )
    return replace_battles(battles, old=[battle], new=[update_dispute(remainder), detached])


def update_dispute(battle: LegacyBattle) -> LegacyBattle:
    """Return `battle` with `is_disputed` recomputed from its reports."""
    return replace(battle, is_disputed=battle.is_contradictory)


def replace_battles(battles: LegacyIndex, *, old: Sequence[LegacyBattle], new: Sequence[LegacyBattle]) -> LegacyIndex:
    """Return `battles` with `new` instead of `old` in every index. `new` must hold every report of `old`."""
    by_entry = battles.by_entry
    seats = dict(battles.seats)
    for battle in old:
        for player in battle.waiting_players:
            closed = battle.get_seat_report(player.id).entry
            seats[player.id] = tuple(entry for entry in seats[player.id] if entry != closed)
    for battle in new:
        for report in battle.reports:
            by_entry = by_entry.insert(report.entry, battle)
        for player in battle.waiting_players:
            seats[player.id] = tuple(sorted((*seats.get(player.id, ()), battle.get_seat_report(player.id).entry)))
    battles = replace(battles, by_entry=by_entry, seats=seats)

    for battle in new:
        for player in battle.waiting_players:
            if len(battles.seats[player.id]) > _MAX_WAITING_SEATS:
                battles = close_seat(battles, battles.seats[player.id][0], player.id)
    return battles


def close_seat(battles: LegacyIndex, report: int, player: MemberId) -> LegacyIndex:
    """Stop the seat of `player` in the battle of `report` from waiting. It can still be filled."""
    battle = battles.by_entry[report]
    return replace_battles(battles, old=[battle], new=[replace(battle, closed_seats=(*battle.closed_seats, player))])


def reopen_seat(battles: LegacyIndex, report: int, player: MemberId) -> LegacyIndex:
    """Make the closed seat of `player` in the battle of `report` wait again."""
    battle = battles.by_entry[report]
    closed_seats = tuple(each for each in battle.closed_seats if each != player)
    return replace_battles(battles, old=[battle], new=[replace(battle, closed_seats=closed_seats)])


def transfer_seat(battles: LegacyIndex, battle: LegacyBattle, player: MemberId, new_holder: Member) -> LegacyIndex:
    """Give the seat of `player` to `new_holder`, or close it if `new_holder` already has a seat in `battle`."""
    if battle.find_seated_player(new_holder.id):
        return close_seat(battles, battle.reports[0].entry, player)
    transfers = {player: new_holder}
    for first, holder in battle.seat_transfers.items():
        transfers[first] = new_holder if holder.id == player else holder
    transfers.pop(new_holder.id, None)  # the seat has returned to its original holder
    return replace_battles(battles, old=[battle], new=[replace(battle, seat_transfers=transfers)])
