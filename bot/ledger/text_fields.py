"""Classification and traversal of the text fields of an entry."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import Literal, NamedTuple, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields

from rules.base import Member
from rules.model.actions import (
    AddRetinue,
    EditRetinue,
    Fix,
    Give,
    ImportedFighter,
    ImportRetinue,
    MoveGear,
    Order,
    RemoveGear,
    RemoveScenario,
    Resolve,
    Roll,
    ScheduleBattle,
    SetUp,
    Side,
    Survive,
)
from rules.model.battles import Battle
from rules.model.entry import RetinueFounding
from rules.model.events import (
    BattleOpened,
    FighterEdited,
    RetinueEdited,
    Reviewed,
    Rolled,
    SeatDeclined,
    SeatTaken,
    TablesLoaded,
)
from rules.model.gear import Gear, ListedItem
from rules.model.roster import Fighter
from rules.model.scenario import Scenario
from rules.model.season import CarriedRetinue


class FieldKind(Enum):
    """The origin of a field's text, which determines how it is redacted."""

    FREE_TEXT = auto()  # typed by a member, or a copy of such text; the default
    NOTE_LINES = auto()  # one free text per line
    SHARED_TEXT = auto()  # free text that must be redacted identically in every retinue, such as an item's name
    SHARED_COPY = auto()  # shared text that an action can repeat: only the first entry with it gives its author
    RETINUE_NAME = auto()
    QUOTED_NAME = auto()  # a copy of a retinue's or a member's name, in another retinue's entry
    GENERATED = auto()  # a sentence written by the rules, which quotes names verbatim
    MEMBER_NAME = auto()
    TABLE_REFERENCE = auto()  # looked up by a rule, in a spelling that need not occur in any table


class TextValue(NamedTuple):
    """A string in an entry, with the id of the retinue that it belongs to."""

    kind: FieldKind
    text: str
    retinue_id: int | None


_FIELD_KINDS: dict[tuple[type[Struct], str], FieldKind] = {
    (Fighter, "note"): FieldKind.NOTE_LINES,
    (Gear, "name"): FieldKind.SHARED_TEXT,
    (Order, "item"): FieldKind.SHARED_TEXT,
    (ListedItem, "name"): FieldKind.SHARED_TEXT,
    (Resolve, "gear"): FieldKind.SHARED_TEXT,
    (MoveGear, "item"): FieldKind.SHARED_COPY,
    (RemoveGear, "item"): FieldKind.SHARED_COPY,
    (Give, "item"): FieldKind.SHARED_COPY,
    (Scenario, "name"): FieldKind.SHARED_COPY,
    (Scenario, "experience_for"): FieldKind.SHARED_COPY,
    (RemoveScenario, "name"): FieldKind.SHARED_COPY,
    (ScheduleBattle, "note"): FieldKind.SHARED_TEXT,
    (BattleOpened, "note"): FieldKind.SHARED_COPY,
    (Battle, "note"): FieldKind.SHARED_COPY,
    (FighterEdited, "note"): FieldKind.NOTE_LINES,
    (ImportedFighter, "note"): FieldKind.NOTE_LINES,
    (ImportRetinue, "name"): FieldKind.RETINUE_NAME,
    (RetinueFounding, "name"): FieldKind.RETINUE_NAME,
    (CarriedRetinue, "name"): FieldKind.RETINUE_NAME,
    (SetUp, "name"): FieldKind.RETINUE_NAME,
    (AddRetinue, "name"): FieldKind.RETINUE_NAME,
    (EditRetinue, "name"): FieldKind.RETINUE_NAME,
    (RetinueEdited, "name"): FieldKind.RETINUE_NAME,
    (Side, "retinue_name"): FieldKind.QUOTED_NAME,
    (Survive, "opponent_name"): FieldKind.QUOTED_NAME,
    (SeatTaken, "reporter"): FieldKind.QUOTED_NAME,
    (SeatDeclined, "reporter"): FieldKind.QUOTED_NAME,
    (Reviewed, "concerns"): FieldKind.GENERATED,
    (Member, "name"): FieldKind.MEMBER_NAME,
    (Roll, "what"): FieldKind.TABLE_REFERENCE,
    (Fix, "result"): FieldKind.TABLE_REFERENCE,
    (Fix, "dice"): FieldKind.TABLE_REFERENCE,
    (Rolled, "table"): FieldKind.TABLE_REFERENCE,
    (TablesLoaded, "changes"): FieldKind.TABLE_REFERENCE,
}
_NON_MEMBER_ID_FIELDS = {"moderator_role", "log_channel"}


@cache
def get_redactable_fields(struct_type: type[Struct]) -> dict[str, FieldKind]:
    """Return the kind of each field of `struct_type` that can contain a member's id or name."""
    return {
        field.name: _FIELD_KINDS.get((struct_type, field.name), FieldKind.FREE_TEXT)
        for field in fields(struct_type)
        if field.name not in _NON_MEMBER_ID_FIELDS and not _is_enumerated(field.type)
    }


def iter_structs(value: object) -> Iterator[Struct]:
    """Yield every struct in `value`, including `value` itself."""
    if isinstance(value, Struct):
        yield value
        for field_name in get_redactable_fields(type(value)):
            yield from iter_structs(getattr(value, field_name))
    elif isinstance(value, tuple):
        for element in value:
            yield from iter_structs(element)


def iter_text_values(
    value: object, retinue_id: int | None = None, kind: FieldKind = FieldKind.FREE_TEXT
) -> Iterator[TextValue]:
    """Yield every redactable string in `value`. A `NOTE_LINES` field yields one `FREE_TEXT` per line."""
    if isinstance(value, CarriedRetinue):
        retinue_id = value.id
    match value:
        case Struct():
            for field_name, field_kind in get_redactable_fields(type(value)).items():
                yield from iter_text_values(getattr(value, field_name), retinue_id, field_kind)
        case tuple():
            for element in value:
                yield from iter_text_values(element, retinue_id, kind)
        case str() if kind is FieldKind.NOTE_LINES:
            yield from iter_text_values(tuple(value.split("\n")), retinue_id)
        case str() if value:
            yield TextValue(kind=kind, text=value, retinue_id=retinue_id)


def _is_enumerated(annotation: object) -> bool:
    """Return whether `annotation` restricts text to values fixed by the ledger format, such as "won"."""
    if get_origin(annotation) is Literal or (isinstance(annotation, type) and issubclass(annotation, Enum)):
        return True
    return any(map(_is_enumerated, get_args(annotation)))
