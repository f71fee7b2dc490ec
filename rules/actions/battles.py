"""The actions that schedule a battle, and that answer a seat without dice."""

from collections.abc import Iterator

from rules import limits
from rules.actions.scenarios import settle_location
from rules.battles.candidates import find_merge_conflict
from rules.battles.seats import get_joinable_battle, get_played_at, validate_opponents, validate_seat_count
from rules.battles.text import format_entry_id
from rules.errors import ActionRejectedError
from rules.model.actions import DeclineBattle, MoveRoll, ScheduleBattle
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, BattleOpened, BattlesMerged, SeatClosed
from rules.model.ids import parse_id


def schedule_battle(action: ScheduleBattle, context: RuleContext) -> Iterator[AnyEvent]:
    """Open a battle with no roll. Its location is rolled, unless it is given or the game has been played."""
    validate_opponents(context.retinue.side, action.opponents)
    if not action.opponents:
        raise ActionRejectedError("Say who the battle is against, with opponent or opponent_retinue.")
    note = limits.validate_note(action.note)
    played_at = None if action.days_ago is None else get_played_at(None, action.days_ago, context.now)
    location = action.location
    scenario = action.scenario
    if not location and (not played_at or (scenario and scenario.location)):
        location, location_rolls = settle_location(scenario, context)
        yield from location_rolls
    sides = (context.retinue.side, *action.opponents)
    yield BattleOpened(
        sides=sides, played_at=played_at, location=location, note=note, is_scheduled=True, scenario=scenario
    )


def move_roll(move: MoveRoll, context: RuleContext) -> Iterator[AnyEvent]:
    """Fill a seat with an earlier roll, whose battle becomes part of that seat's. Nothing is rolled or paid."""
    campaign = context.campaign
    side = context.retinue.side
    label = format_entry_id(campaign, move.roll)
    own_battles = {roll.id: battle for roll, battle in campaign.battles.get_latest_rolls(side.holder)}
    if move.roll not in own_battles:
        raise ActionRejectedError(f"{label} is not a standing roll of {side.retinue_name}. Use /survive again.")
    if move.battle is None:
        season, number = parse_id(move.roll)
        message = f"{label} stands as your roll for that battle, and no dice were rolled."
        raise ActionRejectedError(message, related_entry_number=number if season == campaign.season else None)
    battle = get_joinable_battle(campaign, move.battle, side)
    own_battle = own_battles[move.roll]
    conflict = find_merge_conflict(own_battle, battle, side)
    # Other sides' rolls would follow the first one out of this season's standings.
    is_new_game = not battle.rolls and (battle.played_at or context.now) >= campaign.opened_at
    if is_new_game and own_battle.rolls[0].season < campaign.season:
        conflict = "they were played in different seasons"
    if conflict:
        raise ActionRejectedError(
            f"{label} cannot fill {format_entry_id(campaign, battle.id)}: {conflict}. Ask a moderator to settle that."
        )
    validate_seat_count(battle.merge(own_battle))
    yield BattlesMerged(roll=move.roll, battle=battle.get_origin_id(side))


def decline_battle(decline: DeclineBattle, context: RuleContext) -> Iterator[AnyEvent]:
    battle = get_joinable_battle(context.campaign, decline.battle, decline.side)
    seat = battle.find_seat(decline.side)
    if not seat or seat.is_closed:
        raise ActionRejectedError(f"{format_entry_id(context.campaign, battle.id)} no longer waits for that roll.")
    yield SeatClosed(battle=battle.get_origin_id(decline.side), side=decline.side, is_declined=True)
