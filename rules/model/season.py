"""The state that one season carries into the next. Field names and defaults are part of the ledger format."""

from datetime import datetime

from rules.base import FrozenStruct, Member, MemberId
from rules.model.gear import Gear
from rules.model.roster import Fighter, OpenItem
from rules.model.scenario import Scenario
from rules.tables.results import Result


class Settings(FrozenStruct):
    moderator_role: str | None = None
    log_channel: str | None = None
    table_dice: bool = False
    split_sales: bool = False
    over_eight: bool = False
    pings: bool = True


class CarriedPostGame(FrozenStruct):
    """A post-game whose Experience or Casualties are carried into a new season."""

    retinue: int
    season: int
    season_token: int
    entry: int
    result: Result
    absent: tuple[int, ...] = ()
    experience_due: bool = False
    casualties: tuple[int, ...] = ()
    without_roster: bool = False
    scenario: Scenario | None = None
    scavenger_ids: tuple[int, ...] = ()


class UnansweredReport(FrozenStruct):
    """A Survival Roll that still lacked an opponent's report when its season closed."""

    player: Member
    at: datetime
    result: Result
    opponents: tuple[MemberId, ...] = ()  # the opponents who had not rolled; empty if it named none


class PastRoll(FrozenStruct):
    """The fields of a Survival Roll that are needed to detect a duplicate roll."""

    player: MemberId
    at: datetime
    result: Result
    opponents: tuple[MemberId, ...] = ()


class CarriedRetinue(FrozenStruct):
    """The part of a retinue that can enter a new season."""

    id: int
    name: str
    owner: Member
    crowns: int = 0
    relics: int = 0
    roster_cost: int | None = None
    opening_balance: bool = False
    fighters: tuple[Fighter, ...] = ()
    items: tuple[OpenItem, ...] = ()
    partial_roster: bool = False  # its fighters were listed one by one, when first referenced
    stash: tuple[Gear, ...] = ()
    unclaimed_gear: tuple[Gear, ...] = ()  # of removed fighters
    is_held: bool = False  # see `RetinueFounding`
