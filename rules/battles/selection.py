"""Settle which battle a Survival Roll is for, or ask its player."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from rules.battles import candidates
from rules.battles.seats import get_played_at, validate_seat_count
from rules.battles.text import (
    format_battle_label,
    format_battle_summary,
    format_entry_id,
    format_results,
    format_roll_summary,
)
from rules.model.actions import MoveRoll, Side, Survive
from rules.model.battles import Battle, BattleRoll, Seat
from rules.model.campaign import Campaign
from rules.model.confirmation import ConfirmationChoice, Prompt, SurvivalModalRequest
from rules.model.ids import build_id
from rules.model.preconditions import ConfirmationTopic

_MAX_LISTED_BATTLES = 16
_MAX_LISTED_ROLLS = 5
_MAX_CHOICES = 21  # with those of the other prompts, the 25 buttons of a message


def find_implied_battle(campaign: Campaign, side: Side, roll: Survive, now: datetime) -> Battle | None:
    """Return the only battle that would be listed, if it has two sides, and `roll` names and agrees with the other."""
    listed = candidates.list_battles(campaign.battles, side, roll.opponents, now)
    if len(listed) != 1 or len(roll.opponents) != 1:
        return None
    if candidates.list_own_rolls(campaign.battles, side, roll.result, listed, now):
        return None
    [battle] = listed
    has_same_sides = set(map(battle.find_seat, (side, *roll.opponents))) == set(battle.playing_seats)
    # A week later, the same words could report a rematch.
    is_same_week = abs(get_played_at(None, roll.days_ago, now) - (battle.played_at or now)) < candidates.WEEK_DURATION
    preview = _preview_roll(campaign, side, roll, battle, now)
    is_agreeing = preview.is_consistent and not battle.has_other_scenario(roll.scenario)
    return battle if has_same_sides and is_same_week and is_agreeing else None


def assign_battle(campaign: Campaign, side: Side, roll: Survive, battle: Battle | None, now: datetime) -> Survive:
    """Return `roll` for `battle`: with its scenario, in its season, and at its location if the win has none."""
    last_season = campaign.season > 1 and get_played_at(battle, roll.days_ago, now) < campaign.opened_at
    if not battle:
        return replace(roll, last_season=last_season or roll.last_season)
    if battle.rolls:
        last_season = battle.rolls[0].season < campaign.season
    if roll.result.outcome == "won" and not roll.result.location:
        roll = replace(roll, result=replace(roll.result, location=battle.known_location))
    scenario = battle.scenario or roll.scenario
    return replace(roll, battle=battle.get_origin_id(side), scenario=scenario, last_season=last_season)


def ask_which_battle(campaign: Campaign, side: Side, roll: Survive, now: datetime) -> Prompt | None:
    """Return the question that lists what `roll` could be for, or None if there is nothing to list."""
    listed = candidates.list_battles(campaign.battles, side, roll.opponents, now)[-_MAX_LISTED_BATTLES:]
    lines = [f"▸ {format_battle_summary(campaign, battle, side, now)}" for battle in listed]
    choices = [
        ConfirmationChoice(format_battle_label(campaign, battle, side), replace(roll, battle=battle.id))
        for battle in listed
    ]
    for own_roll in candidates.list_own_rolls(campaign.battles, side, roll.result, listed, now)[:_MAX_LISTED_ROLLS]:
        is_unnamed = campaign.battles.by_entry_id[own_roll.id].has_open_seat and not roll.opponents
        named = [battle for battle in listed if is_unnamed or any(map(battle.find_seat, roll.opponents))]
        targets = [battle for battle in named if candidates.can_join_battle(campaign.battles, own_roll, battle, now)]
        numbers = [format_entry_id(campaign, target.id) for target in targets]
        line = f"▸ Yours: {format_roll_summary(campaign, own_roll, now)}"
        lines.append(f"{line}, which would fill {' or '.join(numbers)}" if targets else line)
        choices += _build_move_choices(campaign, own_roll, targets)
    if not choices:
        return None
    return Prompt(ConfirmationTopic.BATTLE, "\n".join(["Which battle?", *lines]), choices[:_MAX_CHOICES])


def ask_if_already_rolled(
    campaign: Campaign, side: Side, battle: Battle, now: datetime, *, is_declining: bool = False
) -> Prompt | None:
    """Return the question that offers the rolls of `side` for its seat in `battle`, or None if none is probable."""
    rolls = candidates.list_agreeing_rolls(campaign.battles, side, battle, now)
    probable = [roll for roll in rolls if candidates.is_probable_roll(campaign.battles, roll, battle, now)]
    if not (rolls if is_declining else probable):
        return None
    rolls.sort(key=lambda roll: roll not in probable)
    lines = ["Which battle? You may have rolled for this one already:"]
    lines.append(format_battle_summary(campaign, battle, side, now))
    choices = []
    for roll in rolls[:_MAX_LISTED_ROLLS]:
        lines.append(f"▸ Yours: {format_roll_summary(campaign, roll, now)}")
        choices += _build_move_choices(campaign, roll, [battle])
    return Prompt(ConfirmationTopic.BATTLE, "\n".join(lines), choices)


def ask_about_result(campaign: Campaign, side: Side, roll: Survive, battle: Battle, now: datetime) -> Prompt | None:
    """Return the question about a result that contradicts `battle`, or None if it does not."""
    preview = _preview_roll(campaign, side, roll, battle, now)
    validate_seat_count(preview)
    if not preview.is_disputed or battle.is_disputed:
        return None
    stated = format_results(campaign, battle) or f"it was at {battle.location}"
    text = f"{format_entry_id(campaign, battle.id)} says that {stated}, and you say that you {roll.result.description}."
    if preview.has_no_winner:
        text += " Who won?"
    text += "\nSame battle rolls, and sends it to the moderators as disputed."
    choice = ConfirmationChoice("Change my report", SurvivalModalRequest(roll))
    return Prompt(ConfirmationTopic.CONTRADICTION, text, [choice])


def _build_move_choices(campaign: Campaign, roll: BattleRoll, targets: Sequence[Battle]) -> list[ConfirmationChoice]:
    """Return an Already rolled choice for each of `targets` or, if there is none, one that leaves `roll` as it is."""
    label = f"Already rolled {format_entry_id(campaign, roll.id)}"
    choices = []
    for target in targets:
        suffix = f" for {format_entry_id(campaign, target.id)}" if len(targets) > 1 else ""
        choices.append(ConfirmationChoice(label + suffix, MoveRoll(roll=roll.id, battle=target.id)))
    return choices or [ConfirmationChoice(label, MoveRoll(roll=roll.id))]


def _preview_roll(campaign: Campaign, side: Side, roll: Survive, battle: Battle, now: datetime) -> Battle:
    """Return `battle` as it would be after `roll`."""
    roll = assign_battle(campaign, side, roll, battle, now)
    roll_id = build_id(campaign.season, campaign.last_entry_number + 1)
    seat = Seat(side=side, roll=BattleRoll(id=roll_id, at=now, result=roll.result, last_season=roll.last_season))
    return battle.put_seat(seat).add_sides(roll.opponents)
