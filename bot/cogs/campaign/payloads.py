"""Button and modal payloads of the campaign feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from rules.tables.ruleset import Ruleset


class StartSeasonPayload(ComponentPayload, tag="season"):
    """Confirms `/campaign season`."""

    season_token: int
    carry: bool
    name: str = ""  # empty on a button that 0.1.0 posted


class ReplaceTablesPayload(ComponentPayload, tag="tables"):
    """Confirms `/campaign tables`. `old_digest` is the hash of the tables when the prompt was shown."""

    old_digest: str
    rules: Ruleset


class ErasePayload(ComponentPayload, tag="erase"):
    """Confirms `/campaign erase`. `head_hash_prefix` is a prefix of the accompanying export's head hash."""

    head_hash_prefix: str
