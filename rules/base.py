"""Base structs shared by all rules."""

from typing import dataclass_transform

import msgspec

# An id is kept as text, because it can overflow the numbers of most JSON readers.
MemberId = str


# Values never form cycles, so the garbage collector need not track them.
@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class FrozenStruct(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable record. Where one is stored, its names and defaults are part of the ledger format."""


class Member(FrozenStruct):
    """A person, with the display name that they had at the time."""

    id: MemberId
    name: str
