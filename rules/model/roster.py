"""Fighters, their conditions, and the open items that a Survival Roll creates."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from rules.base import FrozenStruct
from rules.model.gear import STASH_ID, UNCLAIMED_ID, Gear
from rules.tables.ruleset import Condition, Row

EARLIEST_DATE = datetime.min.replace(tzinfo=UTC)


class ConditionSpan(FrozenStruct):
    """The dates for which a battle is the retinue's next one. It ends the conditions that date from them."""

    played_at: datetime
    skipped_at: datetime | None = None  # the date of the latest earlier battle that still waits for the retinue

    def includes(self, date: datetime) -> bool:
        return date <= self.played_at and (self.skipped_at is None or date > self.skipped_at)


class FighterRef(FrozenStruct):
    """An event's reference to a fighter. The name is for display only."""

    id: int
    name: str


STASH = FighterRef(id=STASH_ID, name="")
UNCLAIMED = FighterRef(id=UNCLAIMED_ID, name="")


def format_holder(holder: FighterRef) -> str:
    """Return the name of a holder of gear, for use within a sentence."""
    return {STASH_ID: "the Stash", UNCLAIMED_ID: "the unclaimed gear"}.get(holder.id, holder.name)


class Fighter(FrozenStruct):
    id: int
    name: str
    note: str = ""  # all of their notes, one to a line
    experience: int = 0
    conditions: tuple[Condition, ...] = ()
    # For each condition, the date of the battle that gave it. Formats 1 and 2 carry none into a season.
    condition_dates: tuple[datetime, ...] = ()
    recruited_at: datetime | None = None
    cost: int | None = None  # without gear
    gear: tuple[Gear, ...] = ()

    @property
    def dated_conditions(self) -> list[tuple[Condition, datetime]]:
        padding = [EARLIEST_DATE] * (len(self.conditions) - len(self.condition_dates))
        return list(zip(self.conditions, [*padding, *self.condition_dates], strict=True))

    def misses_battle(self, span: ConditionSpan) -> bool:
        """Return whether a condition, or a later recruitment, keeps the fighter out of the battle of `span`."""
        if self.recruited_at and self.recruited_at > span.played_at:
            return True
        return any(condition == "misses battle" and span.includes(date) for condition, date in self.dated_conditions)

    def replace_conditions(self, dated_conditions: Sequence[tuple[Condition, datetime]]) -> Fighter:
        conditions = tuple(condition for condition, _ in dated_conditions)
        if conditions == self.conditions:
            return self  # the same object, which a season's many states can then share
        return replace(self, conditions=conditions, condition_dates=tuple(date for _, date in dated_conditions))

    @property
    def notes(self) -> list[str]:
        return self.note.splitlines()

    @property
    def ref(self) -> FighterRef:
        return FighterRef(id=self.id, name=self.name)


class Effect(FrozenStruct):
    """The part of a result that the bot cannot bank: a claim, or what happens to one surviving fighter."""

    experience: int = 0
    condition: Condition | None = None
    roll_on: str = ""
    ordeal: str = ""
    claim: str = ""

    @property
    def is_harmful(self) -> bool:
        return bool(self.condition or self.roll_on or self.ordeal)


class OpenItem(FrozenStruct):
    """An effect that waits for the player: to choose its fighter, or to resolve it at the table."""

    id: int
    name: str
    effect: Effect
    fighter: FighterRef | None = None
    had_scavengers: bool = False  # if set, at least one fighter survived the battle
    played_at: datetime = EARLIEST_DATE  # the date of the battle that gave it

    @property
    def is_awaiting_fighter(self) -> bool:
        return not self.effect.claim and self.fighter is None

    def has_same_id_and_effect(self, other: OpenItem) -> bool:
        """Return whether `other` has the same id and effect. A fix can reuse an id, invalidating earlier steps."""
        return self.id == other.id and self.effect == other.effect


def get_row_effects(row: Row) -> list[Effect]:
    """Return the effects of `row`: a fighter effect, a claim, both or neither."""
    on_fighter = Effect(experience=row.experience, condition=row.condition, roll_on=row.roll_on, ordeal=row.ordeal)
    return [effect for effect in (on_fighter, Effect(claim=row.claim)) if effect != Effect()]
