"""Assign a roll to a battle, by inference or by its player's choice."""

from rules.legacy_battles import matching, operations
from rules.legacy_battles.candidates import list_candidate_rolls
from rules.legacy_battles.model import LegacyIndex, Report


def infer_pairing(battles: LegacyIndex, roll: int) -> LegacyIndex:
    """Merge `roll` with a waiting seat, then with its opponents' recent reports."""
    report = battles.get_report(roll)
    if report.last_season:
        return battles
    player = report.player.id
    seat = matching.find_waiting_seat(battles, report)
    if seat:
        seat_report = seat.get_seat_report(player)
        is_only_candidate = all(each.entry == roll for each in list_candidate_rolls(battles, seat_report, player))
        # A roll more than `MAX_REPORT_GAP` after the seat opened may be for a later game.
        is_prompt = report.at - seat_report.at <= matching.MAX_REPORT_GAP
        is_explicit = matching.are_mutually_named(report, seat_report) and is_only_candidate and is_prompt
        battles = operations.merge_battles(battles, roll, seat_report.entry, is_explicit=is_explicit)
    battles = merge_opponent_reports(battles, report)
    for opponent_report in matching.find_report_cycle(battles, report):
        battles = operations.merge_battles(battles, roll, opponent_report.entry, is_explicit=False)
    return battles


def merge_opponent_reports(battles: LegacyIndex, roll: Report) -> LegacyIndex:
    """Merge `roll` with the recent, consistent reports of the opponents whom it names."""
    for opponent in roll.named_opponents:
        opponent_report = matching.find_opponent_report(battles, roll, opponent.id)
        if opponent_report:
            battles = operations.merge_battles(
                battles, roll.entry, opponent_report.entry, is_explicit=opponent_report.has_named(roll.player.id)
            )
    return battles


def assign_seat(battles: LegacyIndex, roll: int, answers: int) -> LegacyIndex:
    """Put `roll` in its player's seat in the battle of `answers`. A roll already in that seat is paired again."""
    player = battles.get_report(roll).player.id
    displaced = battles.by_entry[answers].find_player_report(player)
    if displaced and displaced.entry == roll:
        return operations.merge_battles(battles, roll, answers, is_explicit=True)
    if displaced:
        battles = operations.detach_roll(battles, displaced.entry)
    battles = operations.merge_battles(battles, roll, answers, is_explicit=True)
    if displaced:
        battles = infer_pairing(battles, displaced.entry)
    return battles
