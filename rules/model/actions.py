"""The actions that a member can submit. An entry stores its action, so that an amendment can re-execute it.

Tags, field names and defaults are part of the ledger format. Class names are not.
"""

from enum import StrEnum
from typing import ClassVar, Literal

from msgspec import field

from rules.base import FrozenStruct, Member, MemberId
from rules.model.gear import Gear, ListedItem
from rules.model.scenario import Rewards, Scenario
from rules.tables.dice import Faces
from rules.tables.results import Result
from rules.tables.ruleset import Ruleset, Table

FighterChoice = int | str  # an id, or a name as typed
StepName = Literal["Experience", "Casualties"]  # the steps that stay open after the next Survival Roll


class ActionKind(StrEnum):
    """The categories that `/history` can filter by."""

    SURVIVAL = "survival"
    BATTLE = "battle"
    SALE = "sale"
    MARKET = "market"
    PURCHASE = "purchase"
    GEAR = "gear"
    GIFT = "gift"
    GAIN = "gain"
    SPEND = "spend"
    FIGHTER = "fighter"
    EXPERIENCE = "experience"
    ROLL = "roll"
    RETINUE = "retinue"
    AMENDMENT = "amendment"
    REVIEW = "review"
    ADJUSTMENT = "adjustment"
    CAMPAIGN = "campaign"


class Action(FrozenStruct, tag=True):
    kind: ClassVar[ActionKind]
    for_retinue: ClassVar[bool] = True  # it belongs to a retinue
    founds_retinue: ClassVar[bool] = True  # for a player who has none; otherwise it then belongs to no retinue
    for_moderators: ClassVar[bool] = False
    undoable: ClassVar[bool] = False  # the player may take it back with /undo
    allowed_when_retired: ClassVar[bool] = False
    needs_history: ClassVar[bool] = False  # it targets an earlier entry, so it needs more than the latest state


class Side(FrozenStruct):
    """One side of a battle: a retinue with its player and name at the time, or a member who has no retinue."""

    member: Member
    retinue_name: str = field(default="", name="retinue")
    retinue_id: int | None = None  # never set in formats 1 and 2

    @property
    def holder(self) -> int | MemberId:
        return self.retinue_id or self.member.id


class Survive(Action, tag="Survive"):
    kind = ActionKind.SURVIVAL

    result: Result
    scavengers: int = 0
    # None means the amount that `scenario` gives for `result`, or 0 if there is no scenario.
    scenario_relics: int | None = None
    scenario_crowns: int | None = None
    opponents: tuple[Side, ...] = ()
    modifier: int = 0
    table_dice: Faces = ()
    kept_only: bool = False  # the table dice are the kept two of a larger pool
    battle: int | None = None  # the id of the battle that the player chose; None opens one
    days_ago: int = 0
    last_season: bool = False  # the battle was played before this season opened, so it is not in the standings
    counts_as: Result | None = None  # the result used in the standings, after a fix that kept the rewards
    scenario: Scenario | None = None
    scavenger_ids: tuple[int, ...] = ()  # the fighters that `scavengers` counts, if the player selected them
    # Only format 2 has these two.
    answers: int | None = None  # an opponent's report that the player said was of the same battle
    played_before: int | None = None  # an entry that the battle is known to precede
    # Format 1 names one opponent at most, in these two fields. Read `named_opponents`, which covers both formats.
    opponent: MemberId | None = None
    opponent_name: str = ""

    @property
    def named_opponents(self) -> tuple[Side, ...]:
        if self.opponent:
            return (Side(member=Member(id=self.opponent, name=self.opponent_name)),)
        return self.opponents

    @property
    def default_rewards(self) -> Rewards:
        return self.scenario.get_rewards(self.result.outcome) if self.scenario else Rewards()

    @property
    def scenario_rewards(self) -> Rewards:
        """The typed amounts, and `default_rewards` for those that are left out."""
        defaults = self.default_rewards
        return Rewards(
            crowns=defaults.crowns if self.scenario_crowns is None else self.scenario_crowns,
            relics=defaults.relics if self.scenario_relics is None else self.scenario_relics,
        )


class ScheduleBattle(Action, tag="ScheduleBattle"):
    """Open a battle without a Survival Roll."""

    kind = ActionKind.BATTLE
    undoable = True

    opponents: tuple[Side, ...]
    location: str | None = None
    days_ago: int | None = None
    note: str = ""
    scenario: Scenario | None = None


class MoveRoll(Action, tag="MoveRoll"):
    """Already rolled: fill the retinue's seat in `battle` with its earlier `roll`. Both are entry ids."""

    kind = ActionKind.BATTLE
    undoable = True

    roll: int
    battle: int | None = None


class DeclineBattle(Action, tag="DeclineBattle"):
    """Not my battle: close the seat of `side`."""

    kind = ActionKind.BATTLE
    founds_retinue = False
    undoable = True

    battle: int
    side: Side


class SeatAction(Action):
    """A player's answer to an opponent's report, in format 2. No request makes one any more."""

    kind = ActionKind.BATTLE
    founds_retinue = False
    undoable = True
    allowed_when_retired = True

    player: Member
    report: int


class ClaimSeat(SeatAction, tag="ClaimSeat"):
    """A claim that an earlier roll was for this battle (the Already rolled button)."""

    roll: int
    misnamed: bool = False  # the opponent whom that roll names did not play in it
    disowns: int | None = None  # the report that the roll was paired with, if the player declines it
    reported_twice: bool = False  # they decline it because the two reports are of one battle


class DeclineSeat(SeatAction, tag="DeclineSeat"):
    """A denial of having played in the reported battle (the Not my battle button)."""

    same_as: int | None = None  # the reporter's other report, if the player says that the two are of one battle


class Sell(Action, tag="Sell"):
    kind = ActionKind.SALE
    undoable = True

    relics: int


class Gain(Action, tag="Gain"):
    kind = ActionKind.GAIN
    undoable = True

    note: str
    crowns: int = 0
    relics: int = 0


class Spend(Action, tag="Spend"):
    kind = ActionKind.SPEND
    undoable = True

    note: str
    crowns: int = 0
    relics: int = 0


class PayUpkeep(Action, tag="PayUpkeep"):
    """The end of the Economy step: what was paid to maintain the retinue, and its Roster Cost now."""

    kind = ActionKind.SPEND
    undoable = True

    crowns: int = 0
    note: str = ""
    roster_cost: int | None = None


class Order(FrozenStruct):
    item: str
    price: int
    quantity: int = 1
    fighter: FighterChoice | None = None  # the recipient; by default, the Stash


class Buy(Action, tag="Buy"):
    kind = ActionKind.PURCHASE
    undoable = True

    order: Order
    shadow_market: bool = False
    offered: bool = False  # this takes up the order that prompted the market roll


class VisitMarket(Action, tag="VisitMarket"):
    kind = ActionKind.MARKET

    modifier: int = 0
    table_dice: Faces = ()
    order: Order | None = None


class AddGear(Action, tag="AddGear"):
    """List gear that the retinue already has, for free."""

    kind = ActionKind.GEAR
    undoable = True

    gear: tuple[Gear, ...]
    fighter: FighterChoice | None = None  # None: the Stash


class MoveGear(Action, tag="MoveGear"):
    kind = ActionKind.GEAR
    undoable = True

    item: str
    fighter: FighterChoice | None = None  # None: the Stash
    quantity: int = 1
    source: int | None = None  # the id of its holder; None until that is resolved


class RemoveGear(Action, tag="RemoveGear"):
    """Gear that was lost, used up, or sold for `crowns`."""

    kind = ActionKind.GEAR
    undoable = True

    item: str
    quantity: int = 1
    source: int | None = None  # as in `MoveGear`
    crowns: int = 0
    note: str = ""


class ClaimGear(Action, tag="ClaimGear"):
    """Divide the gear of removed fighters into what goes to the Stash and what is lost."""

    kind = ActionKind.GEAR
    undoable = True

    kept: tuple[Gear, ...] = ()
    lost: tuple[Gear, ...] = ()


class Give(Action, tag="Give"):
    kind = ActionKind.GIFT
    undoable = True

    recipient: int | str  # a retinue's id, or its name as typed
    crowns: int = 0
    relics: int = 0
    item: str = ""
    quantity: int = 1
    source: int | None = None  # as in `MoveGear`


class AdvanceFighter(Action, tag="AdvanceFighter"):
    """Spend Experience on an advancement. With no `result`, roll on the Advancement table."""

    kind = ActionKind.EXPERIENCE
    undoable = True

    fighter: FighterChoice
    experience: int
    result: str = ""


class ChooseFighter(Action, tag="ChooseFighter"):
    kind = ActionKind.FIGHTER
    undoable = True

    item: int
    fighter: FighterChoice | None  # None: there are no survivors


class Resolve(Action, tag="Resolve"):
    """Close an open item that was settled at the table."""

    kind = ActionKind.FIGHTER
    undoable = True

    item: int
    note: str = ""
    # What it did to the item's fighter, if it has one.
    died: bool = False
    misses_battle: bool = False
    # The item that a claim gave, and the id of the fighter who carries it. With no carrier it goes to the Stash.
    gear: str = ""
    carrier: int | None = None


class RollForItem(Action, tag="RollForItem"):
    """Roll on the house table that an open item sends its fighter to."""

    kind = ActionKind.ROLL

    item: int
    modifier: int = 0
    table_dice: Faces = ()


class AddFighters(Action, tag="AddFighters"):
    """List fighters that the retinue already has, for free."""

    kind = ActionKind.FIGHTER
    undoable = True

    names: tuple[str, ...]


class Recruit(Action, tag="Recruit"):
    kind = ActionKind.FIGHTER
    undoable = True

    name: str
    cost: int


class EditFighter(Action, tag="EditFighter"):
    kind = ActionKind.FIGHTER
    undoable = True

    fighter: FighterChoice
    name: str | None = None
    note: str | None = None  # replaces all the notes
    experience: int = 0
    add_note: str = ""
    remove_note: str = ""  # one of the notes, or how it begins
    misses_battle: bool | None = None
    cost: int | None = None


class RemoveFighter(Action, tag="RemoveFighter"):
    kind = ActionKind.FIGHTER
    undoable = True

    fighter: FighterChoice
    note: str = ""


class AwardExperience(Action, tag="AwardExperience"):
    kind = ActionKind.EXPERIENCE
    undoable = True

    absent: tuple[FighterChoice, ...] = ()
    out_of_action: tuple[FighterChoice, ...] = ()
    felled_leader: tuple[FighterChoice, ...] = ()
    unlisted: tuple[str, ...] = ()  # others who fought, and join the roster
    post_game: int | None = None  # its key; by default, the current one
    scenario_earners: tuple[FighterChoice, ...] = ()  # those who earned the scenario's additional Experience


class Casualty(FrozenStruct):
    """One fighter's outcome on the Casualty Table."""

    fighter: int
    note: str = ""
    died: bool = False
    misses_battle: bool = False


class RecordCasualties(Action, tag="RecordCasualties"):
    kind = ActionKind.FIGHTER
    undoable = True

    post_game: int
    outcomes: tuple[Casualty, ...]


class RollCasualties(Action, tag="RollCasualties"):
    """Roll on the group's own Casualty Table for everyone who went Out of Action."""

    kind = ActionKind.FIGHTER

    post_game: int
    fighter: int | None = None  # roll for this one only
    modifier: int = 0
    table_dice: Faces = ()


class SkipStep(Action, tag="SkipStep"):
    kind = ActionKind.EXPERIENCE
    undoable = True

    post_game: int
    step: StepName


class OpeningRecord(FrozenStruct):
    """The results of a retinue's battles in this season that the ledger does not have."""

    wins: int = 0
    draws: int = 0
    losses: int = 0


class SetUp(Action, tag="SetUp"):
    """Name a retinue, and bring in its opening balance."""

    kind = ActionKind.RETINUE
    undoable = True

    name: str
    crowns: int = 0
    relics: int = 0
    record: OpeningRecord = OpeningRecord()


class ImportedFighter(FrozenStruct):
    name: str
    experience: int = 0
    cost: int | None = None
    gear: tuple[Gear, ...] = ()
    note: str = ""  # one note per line


class ImportRetinue(Action, tag="ImportRetinue"):
    """One retinue's rows of a spreadsheet. The events contain only what the retinue did not have."""

    kind = ActionKind.RETINUE
    undoable = True

    name: str = ""  # the name that it founds the retinue with, or gives it
    is_new: bool = False  # it founds a retinue even if the owner has one
    is_held: bool = False  # see `RetinueFounding`
    fighters: tuple[ImportedFighter, ...] = ()
    stash: tuple[Gear, ...] = ()
    crowns: int = 0
    relics: int = 0
    record: OpeningRecord = OpeningRecord()
    roster_cost: int | None = None


class EditRetinue(Action, tag="EditRetinue"):
    kind = ActionKind.RETINUE
    undoable = True
    allowed_when_retired = True

    name: str | None = None
    roster_cost: int | None = None
    retired: bool | None = None
    owner: Member | None = None


class AddRetinue(Action, tag="AddRetinue"):
    """Found a further retinue for the same member."""

    kind = ActionKind.RETINUE
    undoable = True

    name: str
    crowns: int = 0
    relics: int = 0
    record: OpeningRecord = OpeningRecord()


class UseRetinue(Action, tag="UseRetinue"):
    """Make a retinue its owner's default."""

    kind = ActionKind.RETINUE
    undoable = True


class RollLocation(Action, tag="RollLocation"):
    kind = ActionKind.ROLL
    for_retinue = False

    among: tuple[str, ...] = ()  # equally likely locations, in formats 1 and 2
    unknown: tuple[str, ...] = ()  # the names that are not among the campaign's locations
    table: Table | None = None  # by default, the Battlefield Location Table


class Roll(Action, tag="Roll"):
    """Any roll that banks nothing."""

    kind = ActionKind.ROLL
    founds_retinue = False

    what: str = ""
    modifier: int = 0
    note: str = ""
    table_dice: Faces = ()


class Adjust(Action, tag="Adjust"):
    kind = ActionKind.ADJUSTMENT
    for_moderators = True
    allowed_when_retired = True

    reason: str
    crowns: int = 0
    relics: int = 0


class Undo(Action, tag="Undo"):
    kind = ActionKind.AMENDMENT
    founds_retinue = False
    allowed_when_retired = True
    needs_history = True

    entry: int | None = None  # the entry that the player was asked about, if they were


class Repair(Action):
    """A moderator's amendment. Its retinue is its target's."""

    kind = ActionKind.AMENDMENT
    for_retinue = False
    for_moderators = True
    needs_history = True

    entry: int
    reason: str
    settle: bool = False  # if later entries depend on it, keep them and record the difference today


class Void(Repair, tag="Void"):
    """An amendment that cancels an entry."""


class Restore(Repair, tag="Restore"):
    """An amendment that reinstates a void entry."""


class Fix(Repair, tag="Fix"):
    """An amendment that re-executes a roll with the same dice. A None field is unchanged."""

    result: str | None = None
    scavengers: int | None = None
    scenario_relics: int | None = None
    scenario_crowns: int | None = None
    modifier: int | None = None
    opponent: Side | None = None  # replaces those whom the roll names
    dice: str | None = None  # the table dice, as typed
    keep_rewards: bool = False
    last_season: bool | None = None
    scenario: Scenario | None = None
    removes_scenario: bool = False

    @property
    def changes_scenario(self) -> bool:
        return self.scenario is not None or self.removes_scenario


class KeepDice(Action, tag="KeepDice"):
    """The new dice of a fix that was not committed, stored so that the next fix reuses them."""

    kind = ActionKind.AMENDMENT
    for_retinue = False
    for_moderators = True

    entry: int


class Review(Action, tag="Review"):
    """A moderator's dismissal of an entry's audit findings (the Looks fine button)."""

    kind = ActionKind.REVIEW
    for_retinue = False
    for_moderators = True
    needs_history = True

    entry: int


class CampaignAction(Action):
    kind = ActionKind.CAMPAIGN
    for_retinue = False
    for_moderators = True


class Configure(CampaignAction, tag="Configure"):
    moderator_role: str | None = None
    log_channel: str | None = None
    table_dice: bool | None = None
    split_sales: bool | None = None
    over_eight: bool | None = None
    pings: bool | None = None
    clear: Literal["moderator_role", "log_channel"] | None = None


class LoadTables(CampaignAction, tag="LoadTables"):
    rules: Ruleset


class LoadPrices(CampaignAction, tag="LoadPrices"):
    items: tuple[ListedItem, ...]


class SaveScenario(CampaignAction, tag="SaveScenario"):
    scenario: Scenario


class RemoveScenario(CampaignAction, tag="RemoveScenario"):
    name: str


class OpenSeason(CampaignAction, tag="OpenSeason"):
    name: str
    carry: bool = False


class ForgetMember(CampaignAction, tag="ForgetMember"):
    """The host removed a member's id and names from the ledger. It names nobody, and no rule decides it."""


AnyAction = (
    Survive | ScheduleBattle | MoveRoll | DeclineBattle | ClaimSeat | DeclineSeat
    | Sell | Gain | Spend | PayUpkeep | Buy | VisitMarket
    | AddGear | MoveGear | RemoveGear | ClaimGear | Give | AdvanceFighter | LoadPrices
    | ChooseFighter | Resolve | RollForItem
    | AddFighters | Recruit | EditFighter | RemoveFighter
    | AwardExperience | RecordCasualties | RollCasualties | SkipStep
    | ImportRetinue
    | SetUp | EditRetinue | AddRetinue | UseRetinue | RollLocation | Roll
    | Adjust | Undo | Void | Restore | Fix | KeepDice | Review
    | SaveScenario | RemoveScenario
    | Configure | LoadTables | OpenSeason | ForgetMember
)  # fmt: skip
