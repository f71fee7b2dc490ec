"""Find the battle and the seat that an action refers to, and validate them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rules import limits
from rules.battles.text import format_entry_id
from rules.errors import ActionRejectedError
from rules.model.actions import Side
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.ids import parse_id


def get_battle(campaign: Campaign, entry_id: int) -> Battle:
    battle = campaign.battles.by_entry_id.get(entry_id)
    if not battle or not battle.is_active:
        raise ActionRejectedError(
            f"No roll is owed for {format_entry_id(campaign, entry_id)}: it is void, closed or not a battle."
            "\nFor a battle of your own, use /survive."
        )
    return battle


def get_joinable_battle(campaign: Campaign, entry_id: int, side: Side) -> Battle:
    """Return the battle of `entry_id`. Reject it unless it has an empty seat for `side`."""
    battle = get_battle(campaign, entry_id)
    seat = battle.find_seat(side)
    if seat and seat.roll:
        season, number = parse_id(seat.roll.id)
        message = "That battle is already rolled. For another one, use /survive."
        raise ActionRejectedError(message, related_entry_number=number if season == campaign.season else None)
    if not seat and not battle.has_open_seat:
        label = format_entry_id(campaign, battle.id)
        raise ActionRejectedError(
            f"{label} has no seat for {campaign.get_side_name(side)}.\nUse /survive and opponent."
        )
    return battle


def validate_opponents(side: Side, opponents: Sequence[Side]) -> None:
    limits.validate_range("The number of opponents", len(opponents), 0, limits.MAX_OPPONENTS)
    if any(opponent.holder in (side.holder, side.member.id) for opponent in opponents):
        raise ActionRejectedError(
            "A retinue cannot fight itself. Name the opponent, or for another retinue of yours use opponent_retinue."
        )


def validate_seat_count(battle: Battle) -> None:
    seat_count = len(battle.playing_seats)
    if seat_count > limits.MAX_OPPONENTS + 1:
        raise ActionRejectedError(
            f"A battle has {limits.MAX_OPPONENTS + 1} seats at most, and this makes {seat_count}."
        )


def get_played_at(battle: Battle | None, days_ago: int, now: datetime) -> datetime:
    """Return the date of `battle` or, if it has none, the time `days_ago` days before `now`."""
    if battle and battle.played_at:
        return battle.played_at
    return now - timedelta(days=limits.validate_range("days_ago", days_ago, 0, limits.MAX_DAYS_AGO))
