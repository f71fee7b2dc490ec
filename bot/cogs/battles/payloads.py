"""Button payloads of the battles feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import PostGameRef, SeasonPagePayload


class RollMinePayload(ComponentPayload, tag="mine"):
    """Opens the Survival Roll's modal for a seat."""

    entry_ref: PostGameRef  # its `post_game` is the number of any entry of the battle, and its `retinue` is not read
    reporter: int = 0  # not read, but posted buttons have it at this index
    member: int = 0  # whose seat it is for, or 0 for the caller's
    retinue: int | None = None


class SeatPayload(ComponentPayload):
    """A member's seat in the battle of entry number `entry`."""

    season_token: int
    entry: int
    member: int


class ClaimSeatPayload(SeatPayload, tag="rolled"):
    """Already rolled, as release 0.2.0 posted it. The fields after `roll` are not read."""

    roll: int
    confirmed: bool = False
    misnamed: bool = False
    disowns: int | None = None
    reported_twice: bool = False


class DeclineSeatPayload(SeatPayload, tag="not mine"):
    confirmed: bool = False  # the member has been shown their own rolls
    same_as: int | None = None  # not read, but posted buttons have it at this index
    retinue: int | None = None


class BattlesPagePayload(SeasonPagePayload, tag="battles"):
    retinue: int | None
    start: int
