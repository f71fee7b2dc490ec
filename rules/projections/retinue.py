"""The retinue projection, which applies each event type to a retinue.

After a settled amendment, a later event can refer to something that no longer exists, such as a fighter. That event is
then a no-op.
"""

from datetime import UTC, datetime
from typing import assert_never

from msgspec.structs import replace

from rules import limits
from rules.model import events
from rules.model.actions import AddFighters, AddRetinue, ImportRetinue, Recruit, Survive
from rules.model.campaign import Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import AnyEvent
from rules.model.gear import UNCLAIMED_ID
from rules.model.ids import parse_id
from rules.model.inventory import apply_gear_event, put_gear
from rules.model.post_game import SurvivalRoll
from rules.model.roster import EARLIEST_DATE, ConditionSpan, Effect, Fighter, FighterRef, OpenItem
from rules.projections import post_game as post_games
from rules.projections.gear import apply_legacy_purchase
from rules.text import normalize_name

_LATEST_DATE = datetime.max.replace(tzinfo=UTC)


def apply_entry_to_retinue(retinue: Retinue, record: EffectiveEntry, season_token: int) -> Retinue:
    """Return `retinue` with `record` applied."""
    retinue = post_games.append_step(retinue, record)
    if not record.is_void:
        for event in record.events:
            retinue = _apply_event(retinue, event, record, season_token)
        retinue = apply_legacy_purchase(retinue, record)
        if isinstance(record.action, ImportRetinue):
            retinue = _add_import_keys(retinue, record.action)
    elif isinstance(record.action, AddRetinue):
        retinue = replace(retinue, retired=True)  # its founding cannot be taken back
    net = record.net_change
    return replace(retinue, crowns=retinue.crowns + net.crowns, relics=retinue.relics + net.relics)


def _add_import_keys(retinue: Retinue, action: ImportRetinue) -> Retinue:
    fighter_keys = {*retinue.imported_fighter_keys, *(normalize_name(row.name) for row in action.fighters)}
    stash_keys = {*retinue.imported_stash_keys, *(normalize_name(gear.name) for gear in action.stash)}
    return replace(
        retinue, imported_fighter_keys=tuple(sorted(fighter_keys)), imported_stash_keys=tuple(sorted(stash_keys))
    )


def _apply_event(retinue: Retinue, event: AnyEvent, record: EffectiveEntry, season_token: int) -> Retinue:
    entry = record.entry
    match event:
        case events.Settled():
            return post_games.add_to_sales(retinue, relics_sold=event.relics_sold, unpaid=event.unpaid)
        case events.Banked():
            return retinue  # an entry's amounts are banked together
        case events.Rolled() | events.DiceKept():
            return retinue  # the effects of a roll are separate events
        case events.BattleFought():
            return _apply_battle(retinue, event, record, season_token)
        case events.RelicsSold():
            return post_games.add_to_sales(retinue, relics_sold=event.relics, unpaid=-event.withheld)
        case events.MarketOpened():
            return post_games.apply_market_roll(retinue, event, entry)
        case events.BoughtAtMarket():
            return post_games.apply_market_purchase(retinue, event, record)
        case events.ExperienceAwarded():
            # The modal asks for every fighter who fought, so the roster is now complete.
            return replace(post_games.apply_experience(retinue, event, entry), partial_roster=False)
        case events.CasualtiesSettled():
            return post_games.clear_casualties(retinue, {fighter.id for fighter in event.fighters}, event.post_game)
        case events.StepSkipped():
            return post_games.update_post_game(retinue, event.post_game, experience_due=False, casualties=())
        case events.GearRemoved():
            return post_games.add_to_sales(apply_gear_event(retinue, event), relics_sold=0, unpaid=-event.withheld)
        case events.GearAdded() | events.GearMoved() | events.Transferred():
            return apply_gear_event(retinue, event)
        case events.PricesLoaded():
            return retinue  # a campaign-level event
        case events.ItemOpened():
            return _add_open_item(retinue, event.item, record)
        case events.FighterChosen():
            return _apply_fighter_choice(retinue, event.item)
        case events.ItemClosed():
            return replace(
                retinue, items=tuple(item for item in retinue.items if not item.has_same_id_and_effect(event.item))
            )
        case events.FighterListed():
            return _add_fighter(retinue, event, record)
        case events.FighterEdited():
            return _apply_fighter_edit(retinue, event, _get_condition_date(record))
        case events.FighterRemoved():
            return _remove_fighter(retinue, event.fighter.id)
        case events.RetinueEdited():
            if event.owner or event.retired is False:
                retinue = replace(retinue, acquired_in=entry.number, preferred_in=0)
            return retinue.apply_edit(event)
        case events.RetinuePreferred():
            return replace(retinue, preferred_in=entry.number)
        case (
            events.BattleOpened()
            | events.SeatFilled()
            | events.SeatClosed()
            | events.BattlesMerged()
            | events.OpponentReplaced()
            | events.ScenarioReplaced()
            | events.SeatTaken()
            | events.SeatDeclined()
        ):
            return retinue  # handled by the battle projection
        case events.Amended():
            return retinue  # an amendment applies at its target's position
        case (
            events.ScenarioSaved()
            | events.ScenarioRemoved()
            | events.Configured()
            | events.TablesLoaded()
            | events.SeasonOpened()
            | events.Redacted()
            | events.Reviewed()
        ):
            return retinue  # campaign-level events
        case _:
            assert_never(event)


def _apply_battle(retinue: Retinue, fought: events.BattleFought, record: EffectiveEntry, season_token: int) -> Retinue:
    assert isinstance(record.action, Survive)
    entry = record.entry
    played_before = record.action.played_before
    if fought.span:
        span = fought.span
        recruits = [
            fighter.id for fighter in retinue.fighters if (fighter.recruited_at or span.played_at) > span.played_at
        ]
    else:
        # Formats 1 and 2 have no dates. A roll ended every condition, unless it answered a report older than the last.
        is_catch_up = played_before is not None and retinue.post_game.id > played_before
        span = ConditionSpan(played_at=entry.at, skipped_at=_LATEST_DATE if is_catch_up else None)
        recruits = _find_recruits_since(retinue, entry.season, played_before)
    roll = SurvivalRoll(
        season=entry.season,
        season_token=season_token,
        entry=entry.number,
        result=fought.result,
        played_at=span.played_at,
    )
    absent = []
    fighters = []
    for fighter in retinue.fighters:
        if any(condition == "misses battle" and span.includes(date) for condition, date in fighter.dated_conditions):
            absent.append(fighter.id)
        remaining_conditions = [
            (condition, date) for condition, date in fighter.dated_conditions if not span.includes(date)
        ]
        fighters.append(fighter.replace_conditions(remaining_conditions))
    retinue = post_games.start_post_game(retinue, roll, record, absent=[*absent, *recruits])
    return replace(retinue, fighters=tuple(fighters), items=_remove_item_conditions(retinue.items, span))


def _find_recruits_since(retinue: Retinue, season: int, entry: int | None) -> list[int]:
    """Return the ids of the fighters recruited after `entry` of `season`.

    An id encodes when the fighter joined, and only a recruit is absent from the post-game in which they joined.
    """
    if entry is None:
        return []
    absent = [fighter for post_game in retinue.post_games for fighter in post_game.absent]
    return [fighter for fighter in absent if parse_id(fighter) > (season, entry)]


def _remove_item_conditions(items: tuple[OpenItem, ...], span: ConditionSpan) -> tuple[OpenItem, ...]:
    remaining_items = []
    for item in items:
        if not item.effect.condition or not span.includes(item.played_at):
            remaining_items.append(item)
            continue
        remaining_effect = replace(item.effect, condition=None)
        if remaining_effect != Effect():
            remaining_items.append(replace(item, effect=remaining_effect))
    return tuple(remaining_items)


def _add_open_item(retinue: Retinue, item: OpenItem, record: EffectiveEntry) -> Retinue:
    if isinstance(record.action, Survive) and record.action.scavengers:
        item = replace(item, had_scavengers=True)
    if retinue.post_game.battle and record.entry.format >= 3:
        item = replace(item, played_at=retinue.post_game.battle.played_at)
    items = (*retinue.items, item)
    if record.entry.format > 1:  # format 1 had no limit, and what it left open must stay open
        items = items[-limits.MAX_OPEN_ITEMS :]
    return replace(retinue, items=items)


def _apply_fighter_choice(retinue: Retinue, chosen: OpenItem) -> Retinue:
    items = []
    for item in retinue.items:
        if item.has_same_id_and_effect(chosen):
            item = replace(item, fighter=chosen.fighter)
        items.append(item)
    return replace(retinue, items=tuple(items))


def _add_fighter(retinue: Retinue, listed: events.FighterListed, record: EffectiveEntry) -> Retinue:
    fighter = Fighter(id=listed.fighter.id, name=listed.fighter.name)
    if isinstance(record.action, Recruit):
        fighter = replace(fighter, cost=record.action.cost)
    if listed.recruited:
        fighter = replace(fighter, recruited_at=record.entry.at)
        retinue = post_games.apply_recruitment(retinue, fighter.id)
    if isinstance(record.action, AddFighters | ImportRetinue):
        retinue = replace(retinue, partial_roster=False)
    elif not retinue.fighters and (retinue.post_game.battle or not listed.recruited):
        retinue = replace(retinue, partial_roster=True)  # unless it is being hired before its first battle
    return replace(retinue, fighters=(*retinue.fighters, fighter))


def _remove_fighter(retinue: Retinue, fighter_id: int) -> Retinue:
    retinue = post_games.clear_casualties(retinue, {fighter_id})
    removed = retinue.find_fighter(fighter_id)
    retinue = put_gear(retinue, UNCLAIMED_ID, removed.gear if removed else ())
    return replace(retinue, fighters=tuple(fighter for fighter in retinue.fighters if fighter.id != fighter_id))


def _get_condition_date(record: EffectiveEntry) -> datetime:
    """Return the date of the battle that a condition in `record` comes from, or else the time of its entry."""
    assert record.before
    if record.entry.format < 3:
        return EARLIEST_DATE  # so that the next roll ends it, as it did in that format
    for event in record.events:
        if isinstance(event, events.FighterChosen | events.ItemClosed):
            return event.item.played_at
        if isinstance(event, events.CasualtiesSettled):
            post_game = record.before.find_post_game(event.post_game)
            return post_game.battle.played_at if post_game and post_game.battle else EARLIEST_DATE
    return record.entry.at


def _apply_fighter_edit(retinue: Retinue, edit: events.FighterEdited, condition_date: datetime) -> Retinue:
    fighters = []
    for fighter in retinue.fighters:
        if fighter.id == edit.fighter.id:
            fighter = _edit_fighter(fighter, edit, condition_date)
        fighters.append(fighter)
    retinue = replace(retinue, fighters=tuple(fighters))
    if edit.name:
        retinue = _rename_fighter_in_items(retinue, FighterRef(id=edit.fighter.id, name=edit.name))
    return retinue


def _edit_fighter(fighter: Fighter, edit: events.FighterEdited, condition_date: datetime) -> Fighter:
    fighter = replace(fighter, experience=max(0, fighter.experience + edit.experience))
    if edit.name:
        fighter = replace(fighter, name=edit.name)
    if edit.cost is not None:
        fighter = replace(fighter, cost=edit.cost)
    if edit.note is not None:
        fighter = replace(fighter, note=edit.note)
    notes = fighter.notes
    if edit.removed_note in notes:
        notes.remove(edit.removed_note)
    if edit.added_note:
        notes.append(edit.added_note)
    if notes != fighter.notes:
        fighter = replace(fighter, note="\n".join(notes))
    if edit.condition:
        fighter = fighter.replace_conditions([*fighter.dated_conditions, (edit.condition, condition_date)])
    if edit.ended_condition:
        remaining = [
            (condition, date) for condition, date in fighter.dated_conditions if condition != edit.ended_condition
        ]
        fighter = fighter.replace_conditions(remaining)
    return fighter


def _rename_fighter_in_items(retinue: Retinue, renamed: FighterRef) -> Retinue:
    items = []
    for item in retinue.items:
        if item.fighter and item.fighter.id == renamed.id:
            item = replace(item, fighter=renamed)
        items.append(item)
    return replace(retinue, items=tuple(items))
