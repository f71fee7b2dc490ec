"""The state of the matcher of formats 1 and 2. `projection.py` derives it from the entries."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import field
from msgspec.structs import replace
from rpds import HashTrieMap

from rules.base import FrozenStruct, Member, MemberId
from rules.tables.results import OPPOSITE_OUTCOMES, Result


class Report(FrozenStruct):
    """A Survival Roll, as one player's report of a battle's result."""

    entry: int
    at: datetime
    player: Member
    result: Result
    named_opponents: tuple[Member, ...] = ()
    is_pairing_explicit: bool = False  # its pairing was chosen or mutually named, not inferred
    unpaired_entry: int | None = None  # the report that a claim moved it away from
    is_void: bool = False
    last_season: bool = False  # it is excluded from pairing, and opens no seat
    is_repeat: bool = False  # its player's previous roll was less than `SESSION_DURATION` earlier
    contradicted_entry: int | None = None  # a waiting report that it contradicted and did not answer

    def has_named(self, member: MemberId) -> bool:
        return any(opponent.id == member for opponent in self.named_opponents)


class Decline(FrozenStruct):
    """A named opponent's refusal of the seat that `report` opened."""

    entry: int
    report: int
    player: Member
    is_duplicate: bool = False  # the player was in the game, but `report` duplicates another


class LegacyBattle(FrozenStruct):
    """One game. Each of its players has a seat, which takes one active roll."""

    reports: tuple[Report, ...]  # oldest first, including void ones
    declines: tuple[Decline, ...] = ()
    closed_seats: tuple[MemberId, ...] = ()  # they no longer wait, but can still be filled
    seat_transfers: Mapping[MemberId, Member] = field(default_factory=dict)  # new holders, by original holder
    is_disputed: bool = False  # it can outlast the contradiction, until a repair

    @property
    def active_reports(self) -> list[Report]:
        return [report for report in self.reports if not report.is_void]

    @property
    def players(self) -> list[Member]:
        """The holders of its seats, or none if it has no active report."""
        if not self.active_reports:
            return []
        members = [report.player for report in self.reports]
        members += [opponent for report in self.reports for opponent in report.named_opponents]
        players: dict[MemberId, Member] = {}
        for member in members:
            player = self.get_seat_holder(member)
            players.setdefault(player.id, player)
        return list(players.values())

    @property
    def players_without_roll(self) -> list[Member]:
        """The players whose seats hold no roll."""
        return [player for player in self.players if not self.find_player_report(player.id)]

    @property
    def waiting_players(self) -> list[Member]:
        """The players who are still expected to roll."""
        if any(report.last_season for report in self.active_reports):
            return []
        closed = {*self.closed_seats, *(decline.player.id for decline in self.declines)}
        return [player for player in self.players_without_roll if player.id not in closed]

    def get_seat_holder(self, member: Member) -> Member:
        """Return the current holder of the seat of `member`. A filled seat is never transferred."""
        if member.id in self.seat_transfers and not self.find_player_report(member.id):
            return self.seat_transfers[member.id]
        return member

    def find_seated_player(self, member: MemberId) -> Member | None:
        """Return the player whose id is `member`, if they hold a seat."""
        for player in self.players:
            if player.id == member:
                return player
        return None

    def find_player_report(self, player: MemberId) -> Report | None:
        """Return the active report of `player`."""
        for report in self.reports:
            if report.player.id == player and not report.is_void:
                return report
        return None

    def get_report(self, entry: int) -> Report:
        return next(report for report in self.reports if report.entry == entry)

    def replace_report(self, changed: Report) -> LegacyBattle:
        """Return the battle with `changed` instead of the report that has its entry number."""
        return replace(self, reports=tuple(changed if each.entry == changed.entry else each for each in self.reports))

    def get_seat_report(self, player: MemberId) -> Report:
        """Return the first other player's report that names `player` or, failing that, the first."""
        others = [report for report in self.active_reports if report.player.id != player] or self.active_reports
        for report in others:
            if report.has_named(player):
                return report
        return others[0]

    def is_report_confirmed(self, report: Report) -> bool:
        """Return whether `report` is active, and an opponent's report is consistent with it."""
        return len(self.active_reports) > 1 and not report.is_void and not self.is_disputed

    @property
    def is_split_across_seasons(self) -> bool:
        """Whether a fix has moved some of the reports to last season, and not the rest."""
        return len({report.last_season for report in self.active_reports}) > 1

    @property
    def is_contradictory(self) -> bool:
        """Whether the standing reports cannot all be true.

        Two sides must mirror. In a larger game the winners share a location, and someone must not have won.
        Losers alone do not contradict each other, since a winner can still join them.
        """
        if self.is_split_across_seasons:
            return True
        results = [report.result for report in self.active_reports]
        if len(results) < 2 or all(result.outcome == "lost" for result in results):
            return False
        players = len(self.players)
        if players <= 2:
            return results[0].outcome != OPPOSITE_OUTCOMES[results[1].outcome]
        wins = [result for result in results if result.outcome == "won"]
        locations = {win.location for win in wins if win.location}
        return len(locations) > 1 or len(wins) == players


class LegacyIndex(FrozenStruct):
    """A season's battles, with indexes by player."""

    by_entry: HashTrieMap[int, LegacyBattle] = field(default_factory=HashTrieMap)  # by each report's entry number
    latest_rolls: Mapping[MemberId, tuple[int, ...]] = field(default_factory=dict)  # each player's, oldest first
    seats: Mapping[MemberId, tuple[int, ...]] = field(default_factory=dict)  # the reports that wait for each player
    retired_seats: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # waiting reports, by retired retinue

    def get_report(self, entry: int) -> Report:
        return self.by_entry[entry].get_report(entry)

    def get_active_rolls(self, player: MemberId) -> list[Report]:
        """Return the latest rolls of `player` that can be paired, newest first."""
        reports = map(self.get_report, reversed(self.latest_rolls.get(player, ())))
        return [report for report in reports if not report.is_void and not report.last_season]

    def get_waiting_battles(self, player: MemberId) -> list[LegacyBattle]:
        """Return the battles in which a seat waits for `player`, oldest first."""
        return [self.by_entry[entry] for entry in self.seats.get(player, ())]
