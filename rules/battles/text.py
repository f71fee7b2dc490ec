"""One-line descriptions of battles, by which a player can recognize them."""

from datetime import datetime

from rules.model.actions import Side
from rules.model.battles import Battle, BattleRoll, Seat
from rules.model.campaign import Campaign
from rules.model.ids import parse_id
from rules.text import format_age, format_list, truncate_text

# In characters. A question lists up to 21 battles and rolls in one embed.
_MAX_OPPONENTS_LENGTH = 50
_MAX_SCENARIO_LENGTH = 25
_MAX_RESULTS_LENGTH = 80


def format_entry_id(campaign: Campaign, entry_id: int) -> str:
    season, number = parse_id(entry_id)
    return f"#{number}" if season == campaign.season else f"#{number} (last season)"


def format_battle_label(campaign: Campaign, battle: Battle, side: Side) -> str:
    """Return a label such as `#12 v Wardens`, for the player of `side`."""
    return f"{format_entry_id(campaign, battle.id)} v {_format_opponents(campaign, battle, side)}"


def format_battle_summary(campaign: Campaign, battle: Battle, side: Side, now: datetime) -> str:
    results = format_results(campaign, battle)
    match battle.get_opponent_seats(side):
        case [Seat(roll=BattleRoll() as roll)] if len(battle.rolls) == 1:
            results = f"they {roll.result.description}"  # the label already names the only opponent
    details = [truncate_text(results, _MAX_RESULTS_LENGTH) or "nobody has rolled"]
    if battle.scenario:
        details.append(truncate_text(battle.scenario.name, _MAX_SCENARIO_LENGTH))
    if battle.location and not battle.rolls:
        details.append(f"at {battle.location}")
    if battle.played_at:
        details.append(format_age(now - battle.played_at))
    return f"{format_battle_label(campaign, battle, side)}: {', '.join(details)}"


def format_results(campaign: Campaign, battle: Battle) -> str:
    """Return each side's report, such as `Wardens won at Ruins and Hunters lost`."""
    reports = [
        f"{campaign.get_side_name(seat.side)} {seat.roll.result.description}" for seat in battle.seats if seat.roll
    ]
    return format_list(reports) if reports else ""


def format_roll_summary(campaign: Campaign, roll: BattleRoll, now: datetime) -> str:
    summary = f"{format_entry_id(campaign, roll.id)}, {format_age(now - roll.at)}, {roll.result.description}"
    if opponents := format_roll_opponents(campaign, roll):
        summary += f" against {opponents}"
    return f"{summary} ({roll.row_name})"


def format_roll_opponents(campaign: Campaign, roll: BattleRoll) -> str:
    """Return the names of the other sides in the battle of `roll`, or "" if it has none."""
    battle = campaign.battles.by_entry_id[roll.id]
    return "" if battle.has_open_seat else _format_opponents(campaign, battle, battle.get_seat(roll).side)


def _format_opponents(campaign: Campaign, battle: Battle, side: Side) -> str:
    names = [campaign.get_side_name(seat.side) for seat in battle.get_opponent_seats(side)]
    return truncate_text(format_list(names or ["nobody"]), _MAX_OPPONENTS_LENGTH)
