"""A retinue's post-game: everything from one Survival Roll to its next."""

from datetime import datetime
from typing import Literal

from rules.base import FrozenStruct
from rules.model.actions import AnyAction, Order
from rules.model.events import Events
from rules.model.ids import build_id
from rules.model.roster import EARLIEST_DATE
from rules.model.scenario import Scenario
from rules.tables.results import Result


class SurvivalRoll(FrozenStruct):
    """The roll that opened a post-game. A carried post-game's is of an earlier season."""

    season: int
    season_token: int
    entry: int
    result: Result
    played_at: datetime = EARLIEST_DATE


class MarketVisit(FrozenStruct):
    """The post-game's Shadow Market roll, and its current state."""

    entry: int
    at: datetime
    name: str
    allowance: int | Literal["any"]  # what is left of it
    surcharge: int = 0
    unpaid: int = 0  # Crowns of its loss that later sales have yet to pay
    order: Order | None = None  # what prompted the roll, until it is bought
    purchase_count: int = 0
    items: tuple[str, ...] = ()  # the latest items that were asked for or bought there


class PostGameStep(FrozenStruct):
    """An entry of a post-game, kept so that its card can be rendered without the season's history."""

    entry: int
    action: AnyAction
    events: Events
    actor_name: str = ""  # who made it, if not the retinue's player
    is_void: bool = False
    giver_name: str = ""  # the retinue whose entry it is, if this one is its recipient


class PostGame(FrozenStruct):
    battle: SurvivalRoll | None = None  # None before the season's first
    items_fixed_in: int = 0  # the latest fix of its roll, if that now leaves other items open than it first did
    relics_sold: int = 0
    market: MarketVisit | None = None
    upkeep_paid: bool = False
    had_roster: bool = False  # the retinue had a whole roster when it rolled
    absent: tuple[int, ...] = ()  # fighters who missed the battle or were recruited since
    scenario: Scenario | None = None
    scavenger_ids: tuple[int, ...] = ()
    experience_due: bool = False
    experience_entry: int | None = None
    casualties: tuple[int, ...] = ()  # fighters who went Out of Action, until their outcomes are recorded
    without_roster: bool = False  # it ended while the retinue kept no roster, so it triggers no reminder
    steps: tuple[PostGameStep, ...] = ()  # the latest of them, oldest first
    step_count: int = 0
    # The latest void Survival Roll, and the entry that voided it. The steps between the two were played after it.
    void_roll: int = 0
    void_roll_voided_in: int = 0

    @property
    def id(self) -> int:
        """The number of the entry that opened it, or 0."""
        return self.battle.entry if self.battle else 0

    @property
    def unpaid_loss(self) -> int:
        """The Crowns of its Shadow Market loss that sales have yet to pay."""
        return self.market.unpaid if self.market else 0

    @property
    def latest_entry(self) -> int:
        """The number of the retinue's own latest step or, with no such step, of its roll."""
        return max((step.entry for step in self.steps if not step.giver_name), default=self.id)

    @property
    def key(self) -> int:
        """An id that is unique across seasons. The ids of its open items directly follow it."""
        return build_id(self.battle.season, self.battle.entry) if self.battle else 0

    @property
    def is_unfinished(self) -> bool:
        """Whether it has a step that stays open after the next roll."""
        return self.experience_due or bool(self.casualties)
