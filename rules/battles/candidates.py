"""List the battles and earlier rolls that a new roll could be for. The time limits never pair two reports."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rules.model.actions import Side
from rules.model.battles import Battle, BattleIndex, BattleRoll
from rules.tables.results import Result

SESSION_DURATION = timedelta(hours=6)
WEEK_DURATION = timedelta(days=6)  # a club that plays weekly makes no two prompt reports this close
MAX_REPORT_DELAY = timedelta(days=14)


def list_battles(battles: BattleIndex, side: Side, opponents: Sequence[Side], now: datetime) -> list[Battle]:
    """Return the battles that wait for `side`, then the recent ones of `opponents` that have an open seat."""
    listed = battles.get_waiting_battles(side)
    for opponent in opponents:
        for roll, battle in reversed(battles.get_latest_rolls(opponent.holder)):
            if battle.has_open_seat and now - roll.at <= MAX_REPORT_DELAY and battle not in listed:
                listed.append(battle)
    return listed


def list_own_rolls(
    battles: BattleIndex, side: Side, result: Result, listed: Sequence[Battle], now: datetime
) -> list[BattleRoll]:
    """Return the rolls of `side` that a report of `result` could repeat, or that could be for one of `listed`."""
    rolls = []
    for roll, own_battle in battles.get_latest_rolls(side.holder):
        is_joinable = any(can_join_battle(battles, roll, battle, now) for battle in listed)
        # A win with no location could be any win.
        if result.outcome == roll.result.outcome and result.location in (None, roll.result.location):
            is_declined = own_battle.has_open_seat and any(seat.declined_in for seat in own_battle.seats)
            is_candidate = now - roll.at < WEEK_DURATION or is_joinable or is_declined
        else:
            is_candidate = now - roll.at < SESSION_DURATION or (is_joinable and not own_battle.is_confirmed(roll))
        if is_candidate:
            rolls.append(roll)
    return rolls


def list_agreeing_rolls(battles: BattleIndex, side: Side, battle: Battle, now: datetime) -> list[BattleRoll]:
    """Return the rolls of `side` that could fill its seat in `battle`, the nearest to its date first."""
    rolls = [roll for roll, _ in battles.get_latest_rolls(side.holder) if _can_fill_seat(battles, roll, battle, now)]
    return sorted(rolls, key=lambda roll: abs(roll.at - (battle.played_at or now)))


def is_probable_roll(battles: BattleIndex, roll: BattleRoll, battle: Battle, now: datetime) -> bool:
    """Return whether to ask about `roll`, which agrees with `battle`. Last week's confirmed roll often agrees too."""
    own_battle = battles.by_entry_id[roll.id]
    gap = abs((own_battle.played_at or now) - (battle.played_at or now))
    return now - roll.at < SESSION_DURATION or gap < WEEK_DURATION or not own_battle.is_confirmed(roll)


def can_join_battle(battles: BattleIndex, roll: BattleRoll, battle: Battle, now: datetime) -> bool:
    """Return whether `battle` could be a further player's record of the game that `roll` is for."""
    own_battle = battles.by_entry_id[roll.id]
    if not _can_fill_seat(battles, roll, battle, now) or (not battle.rolls and own_battle.is_confirmed(roll)):
        return False
    return not own_battle.merge(battle).has_repeated_side


def find_merge_conflict(own_battle: Battle, battle: Battle, side: Side) -> str | None:
    """Return why `side` may not merge the battles: they are not one game, or a merge would hide an audit finding."""
    for first, second in (own_battle, battle), (battle, own_battle):
        if first.is_disputed and not first.has_no_winner:
            return "one of them is disputed"
        shared_seats = (first.find_seat(seat.side) for seat in second.playing_seats)
        if any(seat and seat.declined_in and seat is not first.find_seat(side) for seat in shared_seats):
            return "a player in one of them says that the other was not their battle"
    merged = own_battle.merge(battle)
    locations = {own_battle.known_location, battle.known_location} - {None}
    is_one_game = len(locations) < 2 and (merged.is_consistent or merged.has_no_winner)  # a winner may yet report
    return None if is_one_game else "their reports do not agree"


def _can_fill_seat(battles: BattleIndex, roll: BattleRoll, battle: Battle, now: datetime) -> bool:
    own_battle = battles.by_entry_id[roll.id]
    if battle.played_at:
        is_in_time = battle.played_at - roll.at < MAX_REPORT_DELAY
    else:  # a battle with no date was set up before its game
        is_in_time = roll.id > battle.id or now - roll.at < SESSION_DURATION
    return is_in_time and not find_merge_conflict(own_battle, battle, own_battle.get_seat(roll).side)
