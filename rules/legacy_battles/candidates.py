"""List a player's rolls that could be for a waiting report. A pairing is explicit only if there is no other."""

from collections.abc import Sequence

from rules.base import MemberId
from rules.legacy_battles.matching import (
    MAX_REPORT_DELAY,
    MAX_REPORT_GAP,
    ONE_DAY,
    WEEK_DURATION,
    are_consistent,
    are_mutually_named,
    get_time_gap,
)
from rules.legacy_battles.model import LegacyBattle, LegacyIndex, Report


def list_candidate_rolls(battles: LegacyIndex, seat_report: Report, player: MemberId) -> list[Report]:
    """Return the rolls of `player` that could be for the battle of `seat_report`."""
    return [roll for roll in battles.get_active_rolls(player) if _is_candidate(battles, roll, seat_report)]


def _is_candidate(battles: LegacyIndex, roll: Report, seat_report: Report) -> bool:
    battle = battles.by_entry[seat_report.entry]
    own_battle = battles.by_entry[roll.entry]
    if own_battle is battle:
        return True
    if get_time_gap(roll, seat_report) > MAX_REPORT_DELAY or seat_report.entry in (
        roll.contradicted_entry,
        roll.unpaired_entry,
    ):
        return False

    reporter_roll = own_battle.find_player_report(seat_report.player.id)
    if reporter_roll and (roll.is_pairing_explicit or are_mutually_named(roll, reporter_roll)):
        return are_consistent([seat_report, roll]) and _is_pairing_ambiguous(battles, roll, reporter_roll, seat_report)
    if (
        roll.is_pairing_explicit
        and get_time_gap(roll, seat_report) > MAX_REPORT_GAP
        and _have_common_explicit_reporter(battle, own_battle)
    ):
        return False
    known_battle = own_battle  # without its inferred pairings
    if not roll.is_pairing_explicit:
        known_battle = LegacyBattle(reports=(roll,))
    declined_ids = {decline.player.id for decline in own_battle.declines}
    opponents = {each.id for each in known_battle.players} - {roll.player.id, *declined_ids}
    if opponents and not any(map(battle.find_seated_player, opponents)):
        return _is_candidate_with_other_opponents(known_battle, roll, seat_report)
    if get_time_gap(roll, seat_report) > MAX_REPORT_GAP:
        return are_consistent([seat_report, *known_battle.active_reports])
    # Reports of one game can differ, so a recent unconfirmed roll need not be consistent.
    return _are_compatible([seat_report, *known_battle.active_reports]) or not own_battle.is_report_confirmed(roll)


def _have_common_explicit_reporter(one: LegacyBattle, other: LegacyBattle) -> bool:
    """Return whether a reporter of `one` is explicitly paired in `other`, which makes them two games."""
    reporters = {report.player.id for report in one.active_reports}
    return any(report.is_pairing_explicit and report.player.id in reporters for report in other.active_reports)


def _is_candidate_with_other_opponents(known_battle: LegacyBattle, roll: Report, seat_report: Report) -> bool:
    """Return whether `roll`, whose opponents are not in the battle of `seat_report`, could still be for it."""
    is_compatible = _are_compatible([seat_report, *known_battle.active_reports])
    if len(known_battle.active_reports) == 1:
        return is_compatible and seat_report.at - roll.at <= MAX_REPORT_GAP  # a single roll may be late
    if is_compatible and any(
        get_time_gap(report, seat_report) <= MAX_REPORT_GAP for report in known_battle.active_reports
    ):
        return True
    # The roll may have taken a seat that was given by mistake.
    return are_consistent([seat_report, roll]) and get_time_gap(roll, seat_report) <= ONE_DAY


def _is_pairing_ambiguous(battles: LegacyIndex, roll: Report, paired: Report, other: Report) -> bool:
    """Return whether `roll`, which is paired with `paired`, could be for the same opponent's `other` report."""
    # For two players who meet only each other, a late report resembles both cases below.
    own_battles = [battles.by_entry[each.entry] for each in battles.get_active_rolls(roll.player.id)]
    has_other_opponents = not all(battle.find_seated_player(other.player.id) for battle in own_battles)

    # The opponent may have reported one game twice.
    if get_time_gap(paired, other) <= (WEEK_DURATION if has_other_opponents else MAX_REPORT_GAP):
        return True
    # The seat that the roll filled may have been given by mistake, or be for a game that its player has forgotten.
    is_chosen_late = roll.is_pairing_explicit and get_time_gap(roll, paired) > MAX_REPORT_GAP  # by a button
    if is_chosen_late or get_time_gap(roll, paired) < get_time_gap(roll, other):
        return False
    return has_other_opponents or get_time_gap(roll, other) <= ONE_DAY


def _are_compatible(reports: Sequence[Report]) -> bool:
    """Return whether `reports` are consistent, or are all losses of a game whose winner has not reported."""
    return are_consistent(reports) or all(report.result.outcome == "lost" for report in reports)
