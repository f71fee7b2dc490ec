"""Button and modal payloads of the gear feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import SeasonPagePayload
from rules.model.gear import Gear


class ClaimGearPayload(ComponentPayload, tag="claim gear"):
    """Payload of the Claim gear button and modal."""

    season_token: int
    retinue: int
    gear: tuple[Gear, ...] = ()  # the modal's options, in order


class RosterPagePayload(SeasonPagePayload, tag="roster"):
    retinue: int
    start: int
