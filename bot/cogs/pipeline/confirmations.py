"""The button handler for the choices of a `ConfirmationRequired` prompt."""

from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction
from bot.ui.payloads import ConfirmationPayload


class ConfirmationsCog(FeatureCog):
    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {ConfirmationPayload: submit_confirmed_action}


async def submit_confirmed_action(payload: ConfirmationPayload, interaction: Interaction) -> Submission:
    return Submission(payload.action, payload.retinue, payload.preconditions, payload.owner)
