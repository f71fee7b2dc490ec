"""Button and modal payloads of the reports feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import PagePayload, SeasonPagePayload
from rules.base import FrozenStruct, MemberId
from rules.model.actions import ActionKind


class TreasuryPagePayload(PagePayload, tag="treasury"):
    retinue: int
    start: int
    season: int | None = None
    include_fighters: bool = True


class HistoryFilter(FrozenStruct, array_like=True):
    """The filter criteria of `/history`."""

    retinue: int | None = None
    player: MemberId | None = None
    kind: ActionKind | None = None
    flagged: bool | None = None
    since: int | None = None  # a Unix time


class HistoryPagePayload(SeasonPagePayload, tag="history"):
    """Reads from entry `start` towards older entries if `step` is -1, and towards newer ones if it is 1."""

    entry_filter: HistoryFilter
    start: int
    step: int


class StandingsPagePayload(SeasonPagePayload, tag="standings"):
    start: int


class RemindPayload(ComponentPayload, tag="remind"):
    season_token: int


class OddsPagePayload(ComponentPayload, tag="odds"):
    table: str
    scavengers: int
    modifier: int
    start: int
