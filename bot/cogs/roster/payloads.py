"""Button and modal payloads of the roster feature. Tags and field order are a stored format."""

from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import PostGameRef
from rules.model.actions import StepName
from rules.model.preconditions import Preconditions


class CasualtiesPayload(ComponentPayload, tag="casualties"):
    """Payload of the Casualties button and modal."""

    post_game_ref: PostGameRef
    fighters: tuple[int, ...] = ()  # ids of the fighters in the modal


class RollCasualtiesPayload(ComponentPayload, tag="roll casualties"):
    post_game_ref: PostGameRef


class SkipStepPayload(ComponentPayload, tag="skip"):
    post_game_ref: PostGameRef
    step: StepName


class ExperiencePayload(ComponentPayload, tag="xp"):
    """Payload of the Experience button and modal."""

    post_game_ref: PostGameRef


class ItemPayload(ComponentPayload):
    """Base payload for an open item. It has no post-game reference, because an item can outlive its post-game."""

    season_token: int
    retinue: int
    item: int

    def build_preconditions(self) -> Preconditions:
        return Preconditions(season_token=self.season_token)


class ChooseFighterPayload(ItemPayload, tag="choose"):
    """Payload that selects the fighter that an open item affects."""


class ResolveItemPayload(ItemPayload, tag="resolve"):
    """Payload that closes an open item, with a note of the outcome."""


class RollForItemPayload(ItemPayload, tag="roll"):
    """Payload that rolls on the house table that an open item names."""
