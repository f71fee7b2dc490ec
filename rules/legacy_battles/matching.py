"""Find the reports that a roll matches or contradicts, by their players, results and times."""

from collections.abc import Sequence
from datetime import timedelta

from rules.base import MemberId
from rules.legacy_battles.model import LegacyBattle, LegacyIndex, Report

SESSION_DURATION = timedelta(hours=6)  # two rolls this close may be one command, sent twice
ONE_DAY = timedelta(days=1)
MAX_REPORT_GAP = timedelta(days=3)  # two reports this close may be of one battle, regardless of their results
WEEK_DURATION = timedelta(days=6)  # a club that plays weekly makes no two prompt reports this close
MAX_REPORT_DELAY = timedelta(
    days=12
)  # two agreeing reports this close may be of one game; two weeks apart they are not


def are_mutually_named(one: Report, other: Report) -> bool:
    return one.has_named(other.player.id) and other.has_named(one.player.id)


def are_consistent(reports: Sequence[Report]) -> bool:
    """Return whether `reports` could be different players' reports of one game."""
    battle = LegacyBattle(reports=tuple(reports))
    if len({report.player.id for report in reports}) < len(reports) or battle.is_contradictory:
        return False
    outcomes = {report.result.outcome for report in reports}
    if "drew" in outcomes:
        return outcomes == {"drew"}
    return "won" in outcomes or len(reports) == 1 or bool(battle.players_without_roll)


def find_waiting_seat(battles: LegacyIndex, roll: Report) -> LegacyBattle | None:
    """Return the battle that waits for the player of `roll` and is consistent with it."""
    consistent_battles = [
        battle for battle in _list_eligible_battles(battles, roll) if are_consistent([*battle.active_reports, roll])
    ]
    if not consistent_battles:
        return None
    # A roll that names an opponent takes the oldest seat, and any other roll takes the newest.
    return consistent_battles[0] if roll.named_opponents else consistent_battles[-1]


def find_contradicted_report(battles: LegacyIndex, roll: Report) -> Report | None:
    """Return the newest waiting report that `roll` contradicts, unless `roll` matches a waiting seat."""
    if find_waiting_seat(battles, roll):
        return None
    for battle in reversed(_list_eligible_battles(battles, roll)):
        seat_report = battle.get_seat_report(roll.player.id)
        if roll.named_opponents or roll.at - seat_report.at <= MAX_REPORT_DELAY:
            return seat_report
    return None


def _list_eligible_battles(battles: LegacyIndex, roll: Report) -> list[LegacyBattle]:
    """Return the battles that wait for the player of `roll`, and include one of its opponents if it names any."""
    seats = []
    for battle in battles.get_waiting_battles(roll.player.id):
        has_opponent = not roll.named_opponents or any(roll.has_named(player.id) for player in battle.players)
        # A roll that is paired again after a fix cannot take a seat that opened much later.
        if has_opponent and battle.get_seat_report(roll.player.id).at - roll.at <= MAX_REPORT_GAP:
            seats.append(battle)
    return seats


def find_opponent_report(battles: LegacyIndex, roll: Report, opponent: MemberId) -> Report | None:
    """Return a recent report by `opponent` that is consistent with the battle of `roll` and adds no player."""
    battle = battles.by_entry[roll.entry]
    if battle.find_player_report(opponent):
        return None
    players = {player.id for player in battle.players}
    # Repeats sort last, so that a report confirms the first roll for its game.
    for opponent_report in sorted(battles.get_active_rolls(opponent), key=lambda report: report.is_repeat):
        opponent_battle = battles.by_entry[opponent_report.entry]
        if get_time_gap(roll, opponent_report) > MAX_REPORT_GAP or opponent_battle.declines:
            continue
        # A rematch is not confirmed by a roll that names nobody.
        if not opponent_report.named_opponents and _is_rematch(battles, roll, opponent):
            continue
        same_players = all(player.id in players for player in opponent_battle.players)
        if same_players and are_consistent([*battle.active_reports, *opponent_battle.active_reports]):
            return opponent_report
    return None


def _is_rematch(battles: LegacyIndex, roll: Report, opponent: MemberId) -> bool:
    for earlier in battles.get_active_rolls(roll.player.id):
        has_opponent = battles.by_entry[earlier.entry].find_seated_player(opponent)
        if has_opponent and earlier.entry != roll.entry and get_time_gap(roll, earlier) <= MAX_REPORT_GAP:
            return True
    return False


def find_report_cycle(battles: LegacyIndex, roll: Report) -> list[Report]:
    """Return the other reports of a cycle that `roll` completes, in which each names only the next player."""
    cycle = [roll]
    while True:
        battle = battles.by_entry[cycle[-1].entry]
        if len(battle.reports) > 1 or len(battle.waiting_players) != 1:
            return []
        [named] = battle.waiting_players
        if named.id == roll.player.id:
            return cycle[1:] if len(cycle) > 2 and are_consistent(cycle) else []
        opponent_report = battles.get_active_rolls(named.id)
        if (
            not opponent_report
            or opponent_report[0] in cycle
            or get_time_gap(roll, opponent_report[0]) > MAX_REPORT_GAP
        ):
            return []
        cycle.append(opponent_report[0])


def get_time_gap(one: Report, other: Report) -> timedelta:
    return abs(one.at - other.at)
