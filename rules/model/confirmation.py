"""The exception that a rule or handler raises to require a member's confirmation, and its prompt types."""

from collections.abc import Sequence
from typing import Self

from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.model.actions import AnyAction, Survive
from rules.model.preconditions import ConfirmationTopic


class SurvivalModalRequest(FrozenStruct):
    """Open the Survival Roll's modal: filled in from `roll`, or else for the seat in `battle`."""

    roll: Survive | None = None
    battle: int | None = None


class FighterModalRequest(FrozenStruct):
    """Open the modal that chooses the fighter for an open item."""

    item: int


class ConfirmationChoice(FrozenStruct):
    """One answer to a question: a button's label, and the action that it records or the modal that it opens."""

    label: str
    request: AnyAction | SurvivalModalRequest | FighterModalRequest
    is_destructive: bool = False


class Prompt(FrozenStruct):
    """One of several confirmations that are combined in one reply."""

    topic: ConfirmationTopic
    text: str
    choices: Sequence[ConfirmationChoice] = ()


class ConfirmationRequired(ActionRejectedError):
    """Nothing is recorded until the member picks one of `choices`, which marks `topics` as answered."""

    def __init__(
        self,
        text: str,
        topic: ConfirmationTopic,
        choices: Sequence[ConfirmationChoice],
        *,
        related_entry_number: int | None = None,
        retinue_id: int | None = None,
    ) -> None:
        super().__init__(text, related_entry_number=related_entry_number)
        self.topics = [topic]
        self.choices = choices
        self.retinue_id = retinue_id  # whom the choices act for; by default, the retinue of the action that asked

    @classmethod
    def combine(
        cls, prompts: Sequence[Prompt], *last_choices: ConfirmationChoice, retinue_id: int | None = None
    ) -> Self:
        text = "\n".join(prompt.text for prompt in prompts)
        # Discord rejects a message in which two buttons have the same custom id.
        choices: list[ConfirmationChoice] = []
        for prompt in prompts:
            requests = [choice.request for choice in choices]
            choices += [choice for choice in prompt.choices if choice.request not in requests]
        combined = cls(text, prompts[0].topic, [*choices, *last_choices], retinue_id=retinue_id)
        combined.topics = [prompt.topic for prompt in prompts]
        return combined
