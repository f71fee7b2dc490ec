"""Wins, draws, losses and income over a season."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from rules.model.actions import ActionKind
from rules.model.battles import Battle
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import RelicsSold, filter_events, sum_banked
from rules.projections.history import History
from rules.projections.review import is_in_open_dispute
from rules.tables.results import Outcome

_INCOME_KINDS = (ActionKind.SURVIVAL, ActionKind.SALE, ActionKind.GAIN)


@dataclass
class Standing:
    retinue: Retinue
    position: int = 0
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    disputed_count: int = 0
    income: list[tuple[datetime, int]] = field(default_factory=list)  # Crowns earned so far, at each change

    @property
    def total_income(self) -> int:
        """Crowns from battles, sales and gains."""
        return self.income[-1][1] if self.income else 0

    @property
    def sort_key(self) -> tuple[int, int, int]:
        """The key that sorts the best retinue first. Equal keys share a position."""
        return -self.outcomes["won"], -self.outcomes["drew"], self.outcomes["lost"]

    def add_income(self, record: EffectiveEntry) -> None:
        # A settlement counts at the time of the entry that it corrects.
        crowns = sum_banked([record.net_change, *record.settlements]).crowns
        if not record.is_void:
            crowns += sum(sold.withheld for sold in filter_events(RelicsSold, record.events))
        if crowns:
            self.income.append((record.entry.at, self.total_income + crowns))


def compute_standings(history: History) -> list[Standing]:
    """Rank the retinues in `history` by wins, then draws, then fewest losses. The rulebook awards no points."""
    standings = {retinue.id: Standing(retinue) for retinue in history.campaign.retinues.values()}
    for standing in standings.values():
        if opening := standing.retinue.opening_record:
            standing.outcomes.update({"won": opening.wins, "drew": opening.draws, "lost": opening.losses})
    for record in history.records:
        if record.entry.retinue is not None and record.action.kind in _INCOME_KINDS:
            standings[record.entry.retinue].add_income(record)
    for battle in history.campaign.battles.iter_battles():
        _count_battle(standings, history.campaign, battle)
    ranked = sorted(standings.values(), key=lambda standing: standing.sort_key)
    position_by_key: dict[tuple[int, int, int], int] = {}
    for position, standing in enumerate(ranked, 1):
        standing.position = position_by_key.setdefault(standing.sort_key, position)
    return ranked


def _count_battle(standings: Mapping[int, Standing], campaign: Campaign, battle: Battle) -> None:
    is_disputed = is_in_open_dispute(campaign, battle)
    # Formats 1 and 2 counted both sides of a dispute, and their standings must not change.
    is_counted = not is_disputed or all(roll.format < 3 for roll in battle.rolls)
    for seat in battle.seats:
        roll = seat.roll
        if roll and seat.side.retinue_id and roll.season == campaign.season:
            standing = standings[seat.side.retinue_id]
            standing.disputed_count += is_disputed
            if is_counted:
                standing.outcomes[roll.result.outcome] += 1
