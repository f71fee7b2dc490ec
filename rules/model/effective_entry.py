"""An entry with its amendments applied, and the projected state around it."""

from enum import StrEnum

from rules.base import FrozenStruct
from rules.model.actions import AnyAction
from rules.model.battles import Battle
from rules.model.campaign import Retinue
from rules.model.entry import Entry
from rules.model.events import Banked, Events, sum_banked


class FindingReason(StrEnum):
    """The reason that an entry needs a moderator's review."""

    DISPUTED = "disputed battle"
    NO_WINNER = "battle that nobody won"
    DECLINED = "declined battle"
    ROLLED_TWICE = "one battle rolled twice"
    REPEAT = "second roll within 6 hours"
    UNCONFIRMED = "third unconfirmed roll in 6 days"
    SKIPPED_SEAT = "roll past a contradicting seat"
    EXTRA_WINNERS = "more winners than losers"
    REPLACES_VOID = "roll that replaces a void one"
    OTHER_SCENARIO = "another scenario than its battle's"
    MODIFIER = "modifier"
    SCAVENGERS = "more scavengers than fighters"
    LARGE_GAIN = "large gain"
    LARGE_SCENARIO_REWARD = "large scenario reward"
    LARGE_GIFT = "large gift"
    OWN_GIFT = "gift between one member's retinues"
    UNPAID_LOSS_GIFT = "gift beside an unpaid Shadow Market loss"
    MARKET_ITEM = "Shadow Market item without a roll"
    BELOW_LIST_PRICE = "purchase below the listed price"
    MISHAP = "Mishap with no fighter chosen"
    NEW_FIGHTER = "Mishap given to a new fighter"
    ABSENCE_CLEARED = "missed battle cleared"
    OWN_RETINUE = "moderator's own retinue"


class AuditFinding(FrozenStruct):
    """One issue for a moderator to review. It never blocks play."""

    reason: FindingReason
    text: str  # a sentence that names the players
    entries: tuple[int, ...]  # the entries in question, oldest first
    raised_in: int  # the entry that gave rise to it; only a later Looks fine clears it
    related_entries: tuple[int, ...] = ()  # other entries that help to judge it

    @property
    def entry(self) -> int:
        """The entry that it is listed under."""
        return self.entries[-1]


class RetinueChange(FrozenStruct):
    """A retinue just before and just after an entry."""

    before: Retinue
    after: Retinue

    @property
    def net_change(self) -> Banked:
        return Banked(crowns=self.after.crowns - self.before.crowns, relics=self.after.relics - self.before.relics)


class EffectiveEntry(FrozenStruct):
    entry: Entry
    action: AnyAction
    events: Events  # of a void entry, those of its last version
    before: Retinue | None = None
    after: Retinue | None = None
    battle: Battle | None = None  # of a Survival Roll, its battle as it stood just after the roll
    findings: tuple[AuditFinding, ...] = ()  # those that the entry raises by itself; its battle can raise others
    amendments: tuple[Entry, ...] = ()
    is_void: bool = False
    recipient: RetinueChange | None = None  # of a gift, or of the gift that this entry amends

    @property
    def changes(self) -> list[RetinueChange]:
        """Every retinue that the entry changes, its own first."""
        if not self.before or not self.after:
            return []
        own = RetinueChange(before=self.before, after=self.after)
        return [own, self.recipient] if self.recipient else [own]

    def get_change(self, retinue_id: int) -> RetinueChange:
        return {change.after.id: change for change in self.changes}[retinue_id]

    @property
    def net_change(self) -> Banked:
        """The treasury change applied at this entry's position in the ledger."""
        amended = self.amendments[-1].amended_event if self.amendments else None
        if amended and amended.paid is not None:
            return amended.paid
        return sum_banked(() if self.is_void else self.events)

    @property
    def settlements(self) -> list[Banked]:
        """The treasury changes that later amendments recorded to compensate for this entry's payment."""
        return [
            sum_banked(amendment.facts)
            for amendment in self.amendments
            if amendment.amended_event and amendment.amended_event.paid is not None
        ]
