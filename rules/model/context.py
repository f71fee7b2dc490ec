"""The context passed to action handlers."""

from datetime import datetime

from rules.base import FrozenStruct
from rules.model.campaign import Campaign, Retinue
from rules.model.entry import FORMAT_VERSION
from rules.model.ids import build_id
from rules.tables.dice import DiceRollCache


class RuleContext(FrozenStruct):
    """Everything that a rule may read: the state just before its entry, whose retinue it is for, and the dice."""

    campaign: Campaign
    retinue_id: int | None
    dice_cache: DiceRollCache
    now: datetime
    # The format of the entry being executed, since an amendment uses the rules of its target's format.
    format_version: int = FORMAT_VERSION

    @property
    def retinue(self) -> Retinue:
        assert self.retinue_id is not None
        return self.campaign.retinues[self.retinue_id]

    def build_id(self, position: int) -> int:
        """Return the id of the fighter or item that this entry creates at `position`."""
        return build_id(self.campaign.season, self.campaign.last_entry_number + 1, position)
