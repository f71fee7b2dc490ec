"""Detection of the cards that an entry affects. A false positive costs a render, and an omission leaves one stale."""

from collections.abc import Iterable, Iterator

from rules.model import events
from rules.model.actions import LoadTables, OpenSeason
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.ids import build_id, parse_id
from rules.projections.history import History

_RELATED_ROLL_COUNT = 5  # a roll's findings depend on the battles of its player's four previous rolls


def find_affected_entries(record: EffectiveEntry, before: Campaign, after: Campaign) -> set[int]:
    """Return the ids of the other entries whose cards `record` can change, from the states around it.

    An amendment also affects `list_entries_affected_from` its target.
    """
    entry_ids: set[int] = set()
    has_new_tables = isinstance(record.action, LoadTables)  # they determine the buttons that roll on a table
    for retinue_id, retinue in before.retinues.items():
        changed = after.retinues.get(retinue_id)
        if has_new_tables or (changed is not retinue and changed != retinue):
            entry_ids.update(_list_open_entries(retinue, before.season))
            entry_ids.update(_list_open_entries(changed, after.season) if changed else ())
    for entry_id in _list_referenced_entries(record, before):
        entry_ids.add(entry_id)
        entry_ids.update(_list_battle_entries(before, entry_id))
        entry_ids.update(_list_battle_entries(after, entry_id))
    entry_ids.discard(record.entry.id)
    return entry_ids


def list_entries_affected_from(history: History, number: int) -> Iterator[int]:
    """Yield the ids of the entries whose cards can change when the season is replayed from entry `number`."""
    season = history.campaign.season
    if number > len(history.records):
        return
    replayed_retinue_ids: set[int | None] = set()
    for later_number in range(number, len(history.records) + 1):
        record = history.get_record(later_number)
        replayed_retinue_ids.update([record.entry.retinue], (change.after.id for change in record.changes))
        yield build_id(season, later_number)
    for retinue in history.get_state_before(number).retinues.values():
        for entry_id in _list_open_entries(retinue, season):
            # Any other retinue is affected only through a battle, which spans at most two seasons. Redrawing its
            # older cards would load each of their seasons' histories.
            if retinue.id in replayed_retinue_ids or parse_id(entry_id)[0] >= season - 1:
                yield entry_id


def list_amendment_ids(history: History, entry_ids: Iterable[int]) -> Iterator[int]:
    """Yield the ids of the amendments of `entry_ids`, whose cards show their target's findings and Roll mine."""
    for _, number in map(parse_id, entry_ids):
        if number <= len(history.records):
            yield from (amendment.id for amendment in history.get_record(number).amendments)


def _list_open_entries(retinue: Retinue, season: int) -> Iterator[int]:
    """Yield the ids of the entries whose cards show the state of `retinue`: its rolls, market roll and open items."""
    yield from (post_game.key for post_game in retinue.post_games if post_game.battle)
    market = retinue.post_game.market
    if market and market.allowance:
        yield build_id(season, market.entry)
    yield from (build_id(season, number) for number in retinue.get_unclaimed_removals())
    yield from (build_id(*parse_id(item.id)) for item in retinue.items)


def _list_referenced_entries(record: EffectiveEntry, before: Campaign) -> Iterator[int]:
    """Yield the ids of the earlier entries and battles that `record` names or ends."""
    entry = record.entry
    entry_events = entry.facts
    if entry.amended_event:
        yield build_id(entry.season, entry.amended_event.target)
        entry_events = (*entry_events, *entry.amended_event.latest_version.facts)
    if isinstance(entry.action, OpenSeason):
        yield from (battle_id for battle_ids in before.battles.waiting.values() for battle_id in battle_ids)
    for event in entry_events:
        match event:
            case events.SeatFilled() | events.SeatClosed() if event.battle != entry.id:
                yield event.battle
            case events.BattlesMerged():
                yield from (event.roll, event.battle)
            case events.OpponentReplaced():
                yield event.roll
            case events.Reviewed():
                yield build_id(entry.season, event.entry)


def _list_battle_entries(campaign: Campaign, entry_id: int) -> Iterator[int]:
    """Yield the ids of the entries in the battle of `entry_id`, and of its players' latest rolls."""
    battle = campaign.battles.by_entry_id.get(entry_id)
    if not battle:
        return
    yield from battle.entry_ids
    for seat in battle.seats:
        yield from campaign.battles.latest_rolls.get(seat.side.member.id, ())[-_RELATED_ROLL_COUNT:]
