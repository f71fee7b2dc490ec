"""Translate the pairings of a season's entries in formats 1 and 2 into the battle events of format 3."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec.structs import replace

from rules.legacy_battles.model import LegacyBattle, LegacyIndex
from rules.legacy_battles.projection import apply_legacy_entry
from rules.model import events
from rules.model.actions import ClaimSeat, Side
from rules.model.campaign import Retinue
from rules.model.entry import Entry
from rules.model.events import AnyEvent, filter_events
from rules.model.ids import build_id

_LAST_LEGACY_FORMAT = 2


def upcast_entries(entries: Sequence[Entry]) -> list[Entry]:
    """Return a season's `entries`, from its first on, with `upcast_events` set on those in formats 1 and 2."""
    legacy_entries = list(takewhile(lambda entry: entry.format <= _LAST_LEGACY_FORMAT, entries))
    season = _LegacySeason(legacy_entries)
    upcast_events: dict[int, list[AnyEvent]] = defaultdict(list)
    for number, battle in season.index.by_entry.items():
        if number == battle.reports[0].entry:
            for entry_number, event in season.translate_battle(battle):
                upcast_events[entry_number].append(event)
    return [
        replace(entry, upcast_events=tuple(upcast_events[entry.number])) if entry.number in upcast_events else entry
        for entry in entries
    ]


class _LegacySeason:
    """The retinues and pairings that release 0.2.0 derived from `entries`."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.index = LegacyIndex()
        self._entries = {entry.number: entry for entry in entries}
        self._retinues: dict[int, Retinue] = {}
        self._sides: dict[int, Side] = {}  # by entry number
        self._claims: dict[int, tuple[int, ClaimSeat]] = {}  # the latest for each roll, with its entry number
        amendments = {entry.amended_event.target: entry.amended_event for entry in entries if entry.amended_event}
        for entry in entries:
            amended = amendments.get(entry.number)
            self._apply_entry(entry, is_void=amended is not None and amended.after is None)

    def _apply_entry(self, entry: Entry, *, is_void: bool) -> None:
        for opened in filter_events(events.SeasonOpened, entry.facts):
            self._retinues = {
                each.id: Retinue(id=each.id, name=each.name, owner=each.owner) for each in opened.retinues
            }
        if entry.retinue and entry.founded:
            self._retinues[entry.retinue] = Retinue(
                id=entry.retinue, name=entry.founded.name, owner=entry.founded.owner
            )
        before = after = self._retinues.get(entry.retinue or 0)
        if after:
            self._sides[entry.number] = after.side
            for edit in filter_events(events.RetinueEdited, () if is_void else entry.facts):
                after = self._retinues[after.id] = after.apply_edit(edit)
        if isinstance(entry.action, ClaimSeat) and not is_void:
            self._claims[entry.action.roll] = entry.number, entry.action
        self.index = apply_legacy_entry(self.index, entry, before, after, is_void=is_void)

    def translate_battle(self, battle: LegacyBattle) -> Iterator[tuple[int, AnyEvent]]:
        """Yield the events that give `battle` its seats, each with the number of the entry that carries it."""
        numbers = [report.entry for report in battle.reports]
        season = self._entries[numbers[0]].season
        claimed = self._get_claim_numbers(battle)
        first = next(number for number in numbers if number not in claimed)
        battle_id = build_id(season, first)

        unfilled_sides = {
            player.id: self._find_side(battle, player.id) or Side(member=player)
            for player in battle.players_without_roll
        }
        sides = {self._sides[report.entry].holder: self._sides[report.entry] for report in battle.active_reports}
        sides |= {side.holder: side for side in unfilled_sides.values()}
        if not sides:  # every roll is void, and restoring one brings its opponents' seats back
            sides = {
                member.id: self._find_side(battle, member.id) or Side(member=member)
                for member in battle.reports[0].named_opponents
            }
        yield first, events.BattleOpened(sides=tuple(sides.values()), played_at=battle.reports[0].at)
        for number in numbers:
            if number in claimed:
                yield number, events.BattleOpened(sides=(self._sides[number],), played_at=self._entries[number].at)
                yield number, events.SeatFilled(battle=build_id(season, number))
                yield claimed[number], events.BattlesMerged(roll=build_id(season, number), battle=battle_id)
            else:
                yield number, events.SeatFilled(battle=battle_id)

        declines = {decline.player.id: decline.entry for decline in battle.declines}
        waiting = {player.id for player in battle.waiting_players}
        for member_id, side in unfilled_sides.items():
            is_retired = side.retinue_id is not None and self._retinues[side.retinue_id].retired
            if member_id in declines:
                yield declines[member_id], events.SeatClosed(battle=battle_id, side=side, is_declined=True)
            elif member_id not in waiting and not is_retired:
                yield numbers[-1], events.SeatClosed(battle=battle_id, side=side)
        # A void roll gets a seat from its `SeatFilled`, even if that seat has since passed to another retinue.
        for number in numbers:
            side = self._sides[number]
            if battle.active_reports and side.holder not in sides and side.member.id not in sides:
                yield numbers[-1], events.SeatClosed(battle=battle_id, side=side)

    def _get_claim_numbers(self, battle: LegacyBattle) -> dict[int, int]:
        """Map each claimed roll of `battle` to its claim's number, so that voiding the claim reverses the merge."""
        numbers = [report.entry for report in battle.reports]
        claimed: dict[int, int] = {}
        for report in battle.active_reports:
            claim_number, claim = self._claims.get(report.entry, (0, None))
            if claim and claim.report in numbers and claim.report not in claimed:
                claimed[report.entry] = claim_number
        first = next(number for number in numbers if number not in claimed)
        # No event can refer to the battle before the entry that opens it.
        answer_numbers = [*claimed.values(), *(decline.entry for decline in battle.declines)]
        return claimed if all(number > first for number in answer_numbers) else {}

    def _find_side(self, battle: LegacyBattle, member_id: str) -> Side | None:
        """Return the retinue with the empty seat of `member_id`: a retired one that kept it, or the active one."""
        numbers = {report.entry for report in battle.reports}
        owned = [retinue for retinue in self._retinues.values() if retinue.owner.id == member_id]
        is_waiting = any(player.id == member_id for player in battle.waiting_players)
        for retinue in owned:
            if not is_waiting and numbers.intersection(self.index.retired_seats.get(retinue.id, ())):
                return retinue.side
        return next((retinue.side for retinue in owned if not retinue.retired), None)
