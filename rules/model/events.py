"""The events that actions produce. They hold deltas, never balances, and projecting them needs no lookups.

Tags, field names and defaults are part of the ledger format. Class names are not.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from rules.base import FrozenStruct, Member, MemberId
from rules.model.actions import AnyAction, OpeningRecord, Order, Side
from rules.model.battles import Battle
from rules.model.gear import Gear, ListedItem
from rules.model.roster import STASH, ConditionSpan, FighterRef, OpenItem
from rules.model.scenario import Scenario
from rules.model.season import CarriedPostGame, CarriedRetinue, PastRoll, Settings, UnansweredReport
from rules.tables.dice import BONUS_TOTAL, MISHAP_TOTAL, TWO_D6, Dice, Faces
from rules.tables.results import Result
from rules.tables.ruleset import Condition, Ruleset


class Event(FrozenStruct, tag=True):
    pass


class Banked(Event, tag="Banked"):
    """The only event that changes a treasury."""

    crowns: int = 0
    relics: int = 0
    source: Literal["survival", "scenario"] | None = None


class Rolled(Event, tag="Rolled"):
    """Dice as they fell, with the name and text of the row that they gave."""

    table: str
    faces: Faces
    total: int
    result: str = ""
    text: str = ""
    dice: Dice = TWO_D6
    reward: bool = False
    modifier: int = 0
    typed: int = 0  # how many of the faces, from the first, are table dice

    @property
    def natural_double(self) -> int | None:
        """MISHAP or BONUS, if this is a reward roll's natural double."""
        if self.reward and self.total in (MISHAP_TOTAL, BONUS_TOTAL):
            return self.total
        return None


class BattleFought(Event, tag="BattleFought"):
    result: Result
    opponent: MemberId | None = None  # only in format 1; the action names the opponents
    span: ConditionSpan | None = None  # None in formats 1 and 2


class BattleOpened(Event, tag="BattleOpened"):
    """A new battle, whose id is that of this entry."""

    sides: tuple[Side, ...]
    played_at: datetime | None = None
    location: str | None = None
    note: str = ""
    is_scheduled: bool = False
    scenario: Scenario | None = None  # of a scheduled battle; any other takes that of its rolls


class SeatFilled(Event, tag="SeatFilled"):
    """This entry's roll takes its retinue's seat in `battle`."""

    battle: int
    added_sides: tuple[Side, ...] = ()  # each gets a seat, unless it has one


class SeatClosed(Event, tag="SeatClosed"):
    battle: int
    side: Side
    is_declined: bool = False


class BattlesMerged(Event, tag="BattlesMerged"):
    """The battle of `roll` and `battle` are one game."""

    roll: int
    battle: int


class OpponentReplaced(Event, tag="OpponentReplaced"):
    """A fix set the opponent of `roll` to `side`."""

    roll: int
    side: Side


class ScenarioReplaced(Event, tag="ScenarioReplaced"):
    """A fix set the scenario of the battle of entry `battle` to `scenario`."""

    battle: int
    scenario: Scenario | None = None
    location: str | None = None  # set if the scenario determines a new one


class ScenarioSaved(Event, tag="ScenarioSaved"):
    scenario: Scenario


class ScenarioRemoved(Event, tag="ScenarioRemoved"):
    scenario: Scenario


class RetinuePreferred(Event, tag="RetinuePreferred"):
    """The retinue is now its owner's default."""


class SeatTaken(Event, tag="SeatTaken"):
    roll: int
    report: int
    reporter: str  # the name of their retinue, for the card
    misnamed: bool = False


class SeatDeclined(Event, tag="SeatDeclined"):
    report: int
    player: Member
    reporter: str  # the name of their retinue, for the card
    same_as: int | None = None


class RelicsSold(Event, tag="RelicsSold"):
    relics: int
    alone: bool = False  # priced without the post-game's earlier sales
    over_list: bool = False
    withheld: int = 0  # Crowns of the price that paid the post-game's Shadow Market loss


class MarketOpened(Event, tag="MarketOpened"):
    name: str
    allowance: int | Literal["any"]
    die: int | None = None
    surcharge: int = 0
    loss: int = 0
    order: Order | None = None
    unpaid: int = 0  # the part of `loss` that the treasury could not cover, which sales in this post-game pay


class BoughtAtMarket(Event, tag="BoughtAtMarket"):
    quantity: int
    surcharge: int = 0
    as_ordered: bool = False  # it is the item that prompted the roll


class GearAdded(Event, tag="GearAdded"):
    gear: Gear
    holder: FighterRef = STASH


class GearMoved(Event, tag="GearMoved"):
    """`gear` has no price: the items keep the ones that they have at `source`."""

    gear: Gear
    source: FighterRef
    holder: FighterRef


class GearRemoved(Event, tag="GearRemoved"):
    gear: Gear
    source: FighterRef
    withheld: int = 0  # as in `RelicsSold`


class Transferred(Event, tag="Transferred"):
    """The entry has a second retinue, `recipient`, which gains the Crowns, Relics and gear that the first loses."""

    recipient: Side
    gear: Gear | None = None
    source: FighterRef = STASH


class PricesLoaded(Event, tag="PricesLoaded"):
    """The list itself is in the entry's action."""

    added_count: int = 0
    changed_count: int = 0
    removed_count: int = 0


class ItemOpened(Event, tag="ItemOpened"):
    item: OpenItem


class FighterChosen(Event, tag="FighterChosen"):
    item: OpenItem


class ItemClosed(Event, tag="ItemClosed"):
    item: OpenItem


class FighterListed(Event, tag="FighterListed"):
    fighter: FighterRef
    recruited: bool = False


class FighterEdited(Event, tag="FighterEdited"):
    """A field left at its default stays as it was."""

    fighter: FighterRef
    name: str | None = None
    note: str | None = None  # replaces all the notes
    experience: int = 0
    condition: Condition | None = None
    added_note: str = ""
    removed_note: str = ""
    ended_condition: Condition | None = None
    cost: int | None = None


class FighterRemoved(Event, tag="FighterRemoved"):
    fighter: FighterRef


class ExperienceAwarded(Event, tag="ExperienceAwarded"):
    absent: tuple[FighterRef, ...] = ()
    out_of_action: tuple[FighterRef, ...] = ()
    post_game: int | None = None  # its key; by default, the current one


class CasualtiesSettled(Event, tag="CasualtiesSettled"):
    """These fighters' outcomes were recorded. The effect on each fighter is a separate event."""

    post_game: int
    fighters: tuple[FighterRef, ...]


class StepSkipped(Event, tag="StepSkipped"):
    """The post-game's Experience or Casualties, whichever was open, will not be recorded."""

    post_game: int


class RetinueEdited(Event, tag="RetinueEdited"):
    """A field left at None stays as it was."""

    name: str | None = None
    roster_cost: int | None = None
    retired: bool | None = None
    owner: Member | None = None
    opening_balance: bool | None = None
    opening_record: OpeningRecord | None = None


class Configured(Event, tag="Configured"):
    settings: Settings


class TablesLoaded(Event, tag="TablesLoaded"):
    """The tables themselves are in the entry's action."""

    changes: tuple[str, ...]


class SeasonOpened(Event, tag="SeasonOpened"):
    name: str
    rules: Ruleset
    settings: Settings
    retinues: tuple[CarriedRetinue, ...] = ()
    unfinished: tuple[CarriedPostGame, ...] = ()
    battles: tuple[Battle, ...] = ()  # those of the closed season that a late roll could be for
    previous_season_token: int = 0
    price_list: tuple[ListedItem, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    # Only format 2 has these two, and nothing reads them.
    unanswered: tuple[UnansweredReport, ...] = ()
    last_rolls: tuple[PastRoll, ...] = ()


class RedactedBody(FrozenStruct):
    """An entry that was rewritten to forget a member, and the SHA-256 of its rewritten body."""

    season: int
    number: int
    digest: str


class Redacted(Event, tag="Redacted"):
    bodies: tuple[RedactedBody, ...]


class EntryVersion(FrozenStruct):
    """One version of a ledger entry's action and events."""

    action: AnyAction
    facts: Events


class Amended(Event, tag="Amended"):
    target: int
    before: EntryVersion | None = None  # None: it was void
    after: EntryVersion | None = None  # None: it is now void
    paid: Banked | None = None  # once the target is settled, what it paid at its original position, which is retained

    @property
    def latest_version(self) -> EntryVersion:
        """The target's current version, or its last one if it is void."""
        version = self.after or self.before
        assert version
        return version

    @property
    def balance_change(self) -> Banked:
        """The difference between the amounts that the two versions bank."""
        old = sum_banked(self.before.facts if self.before else ())
        new = sum_banked(self.after.facts if self.after else ())
        return Banked(crowns=new.crowns - old.crowns, relics=new.relics - old.relics)


class Settled(Event, tag="Settled"):
    """The signed balance difference of a settled amendment. The entry banks the part that the treasury covers."""

    crowns: int = 0
    relics: int = 0
    # Changes to the current post-game, so that later sales in it are priced as if the target had always been right.
    relics_sold: int = 0
    unpaid: int = 0


class DiceKept(Event, tag="DiceKept"):
    """Every die that the bot has rolled for an entry so far."""

    faces: Faces


class Reviewed(Event, tag="Reviewed"):
    entry: int
    concerns: tuple[str, ...]  # the text of each finding at the time of the review
    own: bool = False  # the findings are about the moderator's own retinue


AnyEvent = (
    Banked | Rolled | BattleFought | SeatTaken | SeatDeclined
    | BattleOpened | SeatFilled | SeatClosed | BattlesMerged | OpponentReplaced
    | RelicsSold | MarketOpened | BoughtAtMarket
    | GearAdded | GearMoved | GearRemoved | Transferred | PricesLoaded
    | ItemOpened | FighterChosen | ItemClosed
    | FighterListed | FighterEdited | FighterRemoved | ExperienceAwarded | CasualtiesSettled | StepSkipped
    | RetinueEdited | RetinuePreferred | Configured | TablesLoaded | SeasonOpened | Redacted
    | ScenarioSaved | ScenarioRemoved | ScenarioReplaced
    | Amended | Settled | DiceKept | Reviewed
)  # fmt: skip
Events = tuple[AnyEvent, ...]


def filter_events[F: Event](kind: type[F], events: Iterable[Event]) -> list[F]:
    """Return the `events` of type `kind`, in order."""
    return [event for event in events if isinstance(event, kind)]


def get_last_event[F: Event](kind: type[F], events: Iterable[Event]) -> F:
    """Return the last of `events` of type `kind`, which must be present."""
    return filter_events(kind, events)[-1]


def sum_banked(events: Iterable[Event]) -> Banked:
    """Return the net treasury change of `events`."""
    crowns = 0
    relics = 0
    for event in events:
        if isinstance(event, Banked):
            crowns += event.crowns
            relics += event.relics
    return Banked(crowns=crowns, relics=relics)
