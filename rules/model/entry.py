"""An entry in a season's ledger."""

from datetime import datetime
from typing import Final

from msgspec import field

from rules.base import FrozenStruct, Member
from rules.model.actions import AnyAction
from rules.model.events import Amended, Events
from rules.model.ids import build_id
from rules.tables.dice import Faces, RollPurpose

FORMAT_VERSION: Final = 3  # the ledger format that new entries are written in


class RetinueFounding(FrozenStruct):
    """The creation of a retinue. It is separate from the events, so that it persists if its entry is voided."""

    name: str
    owner: Member
    is_held: bool = False  # `owner` is a moderator who imported it for a player, and has yet to hand it on


class Entry(FrozenStruct):
    """An immutable record of one action, with its dice and events."""

    season: int
    number: int
    at: datetime
    actor: Member
    action: AnyAction
    facts: Events
    retinue: int | None = None
    founded: RetinueFounding | None = None
    dice: dict[RollPurpose, Faces] = field(default_factory=dict)
    # The ledger sets these fields when it reads or hashes the entry. They are excluded from the hash.
    hash: str = ""
    format: int = FORMAT_VERSION
    upcast_events: Events = ()  # the battle events of an entry in format 1 or 2, which stores none

    @property
    def id(self) -> int:
        return build_id(self.season, self.number)

    @property
    def amended_event(self) -> Amended | None:
        """The `Amended` event, or None if this entry is not an amendment."""
        event = self.facts[0]
        if isinstance(event, Amended):
            return event
        return None
