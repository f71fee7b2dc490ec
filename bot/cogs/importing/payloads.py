"""Button payloads of the import feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from rules.base import FrozenStruct, Member
from rules.model.actions import ImportRetinue


class ImportStep(FrozenStruct, array_like=True):
    """The import of one retinue. `retinue_id` is None if the step founds it."""

    action: ImportRetinue
    retinue_id: int | None
    owner: Member


class ImportPayload(ComponentPayload, tag="import"):
    """Confirms `/retinue import`."""

    season_token: int
    steps: tuple[ImportStep, ...]
