"""Apply an entry's battle events to the season's battles.

An entry's original events say which battle it belongs to, and its amendments only change its result or void it. So
no repair moves any other roll.
"""

from msgspec.structs import replace

from rules.battles.seats import get_played_at
from rules.model import events
from rules.model.actions import EditRetinue, Side, Survive
from rules.model.battles import Battle, BattleIndex, BattleRoll, Seat
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import AnyEvent, get_last_event

_MAX_PREVIOUS_ROLLS = 4


def apply_entry_to_battles(battles: BattleIndex, record: EffectiveEntry) -> BattleIndex:
    entry = record.entry
    # The seats that are upcast from formats 1 and 2 already have the holders that those entries left them with.
    can_change_holder = entry.format >= 3 and (entry.founded or isinstance(record.action, EditRetinue))
    if can_change_holder and record.after and not record.after.retired:
        side = record.after.side
        # The retinue takes the seats that wait for its member, except in a battle where it has one.
        for battle in battles.get_waiting_battles(Side(member=side.member)):
            seats = tuple(seat for seat in battle.put_seat(Seat(side=side)).seats if seat.side.holder != side.member.id)
            battles = battles.put_battles([replace(battle, seats=seats)])
    for event in entry.upcast_events or entry.facts:
        if changed := _apply_event(battles, event, record):
            battles = battles.put_battles(changed)
    return battles


def _apply_event(battles: BattleIndex, event: AnyEvent, record: EffectiveEntry) -> list[Battle]:
    """Return the battles that `event` opens or changes."""
    entry = record.entry
    match event:
        case events.BattleOpened():
            battle = Battle(
                entry_ids=(entry.id,),
                seats=tuple(Seat(side=side) for side in event.sides),
                played_at=event.played_at,
                location=event.location,
                note=event.note,
                scenario=event.scenario,
                is_scheduled=event.is_scheduled and not record.is_void,
            )
            return [battle]
        case events.SeatFilled():
            return [_fill_seat(battles, event, record)]
        case events.SeatClosed() if not (record.is_void and event.is_declined):
            seat = Seat(side=event.side, is_closed=True, declined_in=entry.number if event.is_declined else None)
            return [battles.by_entry_id[event.battle].put_seat(seat)]
        case events.BattlesMerged() if not record.is_void:
            own_battle, target = battles.by_entry_id[event.roll], battles.by_entry_id[event.battle]
            return [] if own_battle is target else [replace(own_battle.merge(target), updated_in=entry.number)]
        case events.ScenarioReplaced():
            battle = battles.by_entry_id[event.battle]
            # Any other battle's location came from its previous scenario.
            location = event.location or (battle.location if battle.is_scheduled else None)
            return [replace(battle, scenario=event.scenario, location=location, updated_in=entry.number)]
        case events.OpponentReplaced():
            return _replace_opponent(battles.by_entry_id[event.roll], event)
    return []


def _fill_seat(battles: BattleIndex, filled: events.SeatFilled, record: EffectiveEntry) -> Battle:
    assert record.before and isinstance(record.action, Survive)
    entry = record.entry
    side = record.before.side
    battle = battles.by_entry_id[filled.battle]
    entry_ids = tuple(sorted({*battle.entry_ids, entry.id}))
    battle = replace(battle, entry_ids=entry_ids, played_at=get_played_at(battle, record.action.days_ago, entry.at))
    if record.is_void:
        seat = battle.find_seat(side)
        if seat and not seat.side.retinue_id:  # it stays with its member, whose retinue may since have retired
            side = seat.side
        return battle.put_seat(Seat(side=side, void_roll=entry.id))

    result = get_last_event(events.BattleFought, record.events).result
    roll = BattleRoll(
        id=entry.id,
        at=entry.at,
        result=result,
        row_name=get_last_event(events.Rolled, record.events).result,
        last_season=record.action.last_season,
        is_fixed=result != get_last_event(events.BattleFought, entry.facts).result,
        format=entry.format,
        scenario=record.action.scenario,
        opponent_ids=tuple(opponent.member.id for opponent in record.action.named_opponents),
        previous_rolls=battles.latest_rolls.get(side.member.id, ())[-_MAX_PREVIOUS_ROLLS:],
    )
    if roll.scenario and not battle.scenario:
        location = battle.location if battle.known_location or result.location else roll.scenario.location
        battle = replace(battle, scenario=roll.scenario, location=location)
    updated_in = max(battle.updated_in, record.amendments[-1].number if roll.is_fixed else entry.number)
    return replace(battle, updated_in=updated_in).put_seat(Seat(side=side, roll=roll)).add_sides(filled.added_sides)


def _replace_opponent(battle: Battle, replaced: events.OpponentReplaced) -> list[Battle]:
    """Drop the seats that hold no roll, and add the opponent's. If the one other side has rolled, leave its battle."""
    opponent_seat = battle.find_seat(replaced.side)
    seats = tuple(seat for seat in battle.seats if seat.roll or seat.void_roll or seat is opponent_seat)
    own_seats = tuple(seat for seat in seats if replaced.roll == (seat.roll.id if seat.roll else seat.void_roll))
    if opponent_seat or not own_seats or not len(battle.playing_seats) == len(seats) == 2:
        return [replace(battle, seats=seats).add_sides([replaced.side])]
    remainder = replace(
        battle,
        entry_ids=tuple(entry_id for entry_id in battle.entry_ids if entry_id != replaced.roll),
        seats=tuple(seat for seat in seats if seat not in own_seats),
    )
    detached = Battle(entry_ids=(replaced.roll,), seats=own_seats, played_at=battle.played_at, scenario=battle.scenario)
    return [remainder.add_sides([own_seats[0].side]), detached.add_sides([replaced.side])]
