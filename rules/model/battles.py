"""Battles and their seats. A season's opening stores the battles that it carries, so these are stored types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import field
from msgspec.structs import replace
from rpds import HashTrieMap

from rules import limits
from rules.base import FrozenStruct, MemberId
from rules.model.actions import Side
from rules.model.ids import parse_id
from rules.model.scenario import Scenario
from rules.tables.results import OPPOSITE_OUTCOMES, Result

type Holder = int | MemberId  # a retinue's id, or the id of a member

_MAX_LATEST_ROLLS = 20  # for each holder; more than two weeks of games


class BattleRoll(FrozenStruct):
    """A Survival Roll, as one side's report of how its battle ended."""

    id: int  # of its entry
    at: datetime
    result: Result
    row_name: str = ""
    last_season: bool = False  # it is left out of the standings
    is_fixed: bool = False  # a moderator has corrected its result
    format: int = 3  # of its entry
    previous_rolls: tuple[int, ...] = ()  # the ids of its player's latest rolls before it
    scenario: Scenario | None = None  # the scenario whose rewards the roll received
    opponent_ids: tuple[MemberId, ...] = ()  # the members that it named

    @property
    def entry_number(self) -> int:
        return parse_id(self.id)[1]

    @property
    def season(self) -> int:
        """The season in which its battle was played."""
        return parse_id(self.id)[0] - self.last_season


class Seat(FrozenStruct):
    """One side of a battle, which takes one roll."""

    side: Side
    roll: BattleRoll | None = None
    void_roll: int | None = None  # the id of a void roll that it held
    is_closed: bool = False  # no roll is expected, though one can still be made
    declined_in: int | None = None  # the number of the entry in which its player closed it
    origin: int | None = None  # after a merge, the id of the battle that it came from


class Battle(FrozenStruct):
    entry_ids: tuple[int, ...]  # of the entries that opened it or rolled for it, oldest first; each one finds it
    seats: tuple[Seat, ...]
    played_at: datetime | None = None  # None for a scheduled battle with no date and no roll
    location: str | None = None  # if it was settled before any roll
    note: str = ""
    is_scheduled: bool = False  # it exists without any roll
    updated_in: int = 0  # the number of the latest entry that changed its results
    scenario: Scenario | None = None  # as it was saved when the battle took it
    has_merged_wins: bool = False  # it was two battles that each had a winner

    @property
    def id(self) -> int:
        return self.entry_ids[0]

    @property
    def rolls(self) -> list[BattleRoll]:
        return sorted((seat.roll for seat in self.seats if seat.roll), key=lambda roll: roll.id)

    @property
    def wins(self) -> list[BattleRoll]:
        return [roll for roll in self.rolls if roll.result.outcome == "won"]

    @property
    def playing_seats(self) -> list[Seat]:
        return [seat for seat in self.seats if not seat.is_closed]

    @property
    def is_active(self) -> bool:
        return bool(self.rolls) or (self.is_scheduled and len(self.playing_seats) > 1)

    @property
    def waiting_seats(self) -> list[Seat]:
        return [seat for seat in self.playing_seats if not seat.roll] if self.is_active else []

    @property
    def has_open_seat(self) -> bool:
        return bool(self.rolls) and len(self.playing_seats) == 1

    @property
    def known_location(self) -> str | None:
        """The location that a winner reported or, failing that, the one that was settled before the game."""
        return next((roll.result.location for roll in self.rolls if roll.result.location), self.location)

    @property
    def has_no_winner(self) -> bool:
        outcomes = [roll.result.outcome for roll in self.rolls]
        return len(outcomes) > 1 and set(outcomes) == {"lost"} and not self.waiting_seats

    @property
    def is_split_across_seasons(self) -> bool:
        return len({roll.season for roll in self.rolls}) > 1

    @property
    def has_repeated_side(self) -> bool:
        return len({seat.side.holder for seat in self.seats if seat.roll}) < len(self.rolls)

    @property
    def is_disputed(self) -> bool:
        return self.has_conflicting_results or self.is_split_across_seasons

    @property
    def has_conflicting_results(self) -> bool:
        """Whether the results cannot all be true. Two sides must mirror, and a larger game has one location."""
        results = [roll.result for roll in self.rolls]
        locations = {result.location for result in results if result.location}
        if locations and self.location and not any(roll.is_fixed for roll in self.rolls):
            locations.add(self.location)
        if len(locations) > 1 or self.has_no_winner:
            return True
        if len(results) == len(self.playing_seats) == 2:
            return results[0].outcome != OPPOSITE_OUTCOMES[results[1].outcome]
        return len(results) > 1 and [result.outcome for result in results] == ["won"] * len(self.playing_seats)

    @property
    def is_consistent(self) -> bool:
        """Whether the results read as reports of one game: a draw is every side's, and no side has two outcomes."""
        reports = {(seat.side.holder, seat.roll.result.outcome) for seat in self.seats if seat.roll}
        is_partly_drawn = len({outcome == "drew" for _, outcome in reports}) > 1
        return not self.has_conflicting_results and not is_partly_drawn and len(reports) == len(dict(reports))

    def has_other_scenario(self, scenario: Scenario | None) -> bool:
        return bool(scenario and self.scenario and scenario.name != self.scenario.name)

    def get_season_rolls(self, season: int) -> list[BattleRoll]:
        """Return the rolls whose entries are in `season`."""
        return [roll for roll in self.rolls if parse_id(roll.id)[0] == season]

    def find_seat(self, side: Side) -> Seat | None:
        """Return the seat of the retinue of `side` or, failing that, one that its member holds without a retinue."""
        seats = {seat.side.holder: seat for seat in self.seats}
        return seats.get(side.holder) or seats.get(side.member.id)

    def get_opponent_seats(self, side: Side) -> list[Seat]:
        own_seat = self.find_seat(side)
        return [seat for seat in self.playing_seats if seat is not own_seat]

    def get_seat(self, roll: BattleRoll) -> Seat:
        return {seat.roll.id: seat for seat in self.seats if seat.roll}[roll.id]

    def is_confirmed(self, roll: BattleRoll) -> bool:
        """Return whether another member's roll agrees with `roll`."""
        members = {seat.side.member.id for seat in self.seats if seat.roll}
        return bool(members - {self.get_seat(roll).side.member.id}) and not self.is_disputed

    def put_seat(self, new: Seat) -> Battle:
        """Return the battle with `new` in its side's seat. A side gets a second seat only for a second roll."""
        old = self.find_seat(new.side)
        if not old and any(seat.side.member.id == new.side.holder for seat in self.seats):
            return self  # `new` has no retinue, and its member's retinue has a seat
        if not old or (old.roll and new.roll):
            return replace(self, seats=(*self.seats, new))
        if old.roll:
            return self
        new = replace(new, void_roll=new.void_roll or old.void_roll)
        return replace(self, seats=tuple(new if seat is old else seat for seat in self.seats))

    def add_sides(self, sides: Iterable[Side]) -> Battle:
        """Return the battle with a waiting seat for each of `sides` that has no seat."""
        battle = self
        for side in sides:
            if not battle.find_seat(side):
                battle = battle.put_seat(Seat(side=side))
        return battle

    def get_origin_id(self, side: Side) -> int:
        """Return the id under which `side` answers its seat, so that undoing a merge leaves that answer in place."""
        seat = self.find_seat(side)
        return seat.origin if seat and seat.origin else self.id

    def merge(self, other: Battle) -> Battle:
        """Return one battle with the seats of both, and the details of the older."""
        older, newer = sorted((self, other), key=lambda battle: battle.id)
        merged = older
        for seat in newer.seats:
            merged = merged.put_seat(replace(seat, origin=seat.origin or newer.id))
        return replace(
            merged,
            entry_ids=tuple(sorted({*self.entry_ids, *other.entry_ids})),
            played_at=min(filter(None, (self.played_at, other.played_at)), default=None),
            location=merged.location or newer.location,
            note=merged.note or newer.note,
            scenario=merged.scenario or newer.scenario,
            is_scheduled=self.is_scheduled or other.is_scheduled,
            has_merged_wins=self.has_merged_wins or other.has_merged_wins or bool(self.wins and other.wins),
        )


class BattleIndex(FrozenStruct):
    """A season's battles, and those carried from the one before. Successive states share their structure."""

    by_entry_id: HashTrieMap[int, Battle] = field(default_factory=HashTrieMap)
    waiting: Mapping[Holder, tuple[int, ...]] = field(default_factory=dict)  # battle ids, oldest first
    latest_rolls: Mapping[Holder, tuple[int, ...]] = field(default_factory=dict)  # roll ids, oldest first
    previous_season_token: int = 0

    def put_battles(self, changed: Sequence[Battle]) -> BattleIndex:
        """Return the index with `changed` instead of the battles that had their entries."""
        updates = {entry_id: battle for battle in changed for entry_id in battle.entry_ids}
        waiting = dict(self.waiting)
        latest_rolls = self.latest_rolls
        for battle in filter(None, map(self.by_entry_id.get, updates)):
            for holder in (seat.side.holder for seat in battle.waiting_seats):
                waiting[holder] = tuple(battle_id for battle_id in waiting.get(holder, ()) if battle_id != battle.id)
        for battle in changed:
            for holder in (seat.side.holder for seat in battle.waiting_seats):
                waiting[holder] = tuple(sorted({*waiting.get(holder, ()), battle.id})[-limits.MAX_WAITING_SEATS :])
            for seat in battle.seats:
                for holder in seat.side.holder, seat.side.member.id:
                    if seat.roll and seat.roll.id not in (roll_ids := latest_rolls.get(holder, ())):
                        roll_ids = tuple(sorted((*roll_ids, seat.roll.id))[-_MAX_LATEST_ROLLS:])
                        latest_rolls = {**latest_rolls, holder: roll_ids}
        return replace(self, by_entry_id=self.by_entry_id.update(updates), waiting=waiting, latest_rolls=latest_rolls)

    def iter_battles(self) -> Iterator[Battle]:
        """Yield each active battle once, in no particular order."""
        return (battle for entry_id, battle in self.by_entry_id.items() if entry_id == battle.id and battle.is_active)

    def get_waiting_battles(self, side: Side) -> list[Battle]:
        """Return the battles in which a seat waits for `side`, oldest first."""
        battle_ids = {*self.waiting.get(side.holder, ()), *self.waiting.get(side.member.id, ())}
        battles = [self.by_entry_id[battle_id] for battle_id in sorted(battle_ids)]
        # A ledger of format 2 can have the member's seat beside their retinue's, which takes precedence.
        return [battle for battle in battles if battle.find_seat(side) in battle.waiting_seats]

    def get_latest_rolls(self, holder: Holder) -> list[tuple[BattleRoll, Battle]]:
        """Return the latest standing rolls of `holder` with their battles, newest first."""
        return [self.get_roll(roll_id) for roll_id in reversed(self.latest_rolls.get(holder, ()))]

    def get_roll(self, roll_id: int) -> tuple[BattleRoll, Battle]:
        battle = self.by_entry_id[roll_id]
        return {roll.id: roll for roll in battle.rolls}[roll_id], battle
