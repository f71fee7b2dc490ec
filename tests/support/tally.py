"""A test cog whose button and modal payloads have a length that the test chooses."""

from functools import partial

from discord.app_commands import command

from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.router import FeatureCog, InteractionRouter, ModalRoute
from bot.cogs.pipeline.submission import Submission
from bot.cogs.registry import FEATURE_COGS
from bot.ui.context import Interaction
from bot.ui.custom_ids import ComponentPayload
from bot.ui.modals import build_modal, build_text_field
from bot.ui.replies import Button, Reply, build_embed
from rules.model.actions import Gain


class AddPayload(ComponentPayload, tag="test-add"):
    gain: Gain


class OpenModalPayload(ComponentPayload, tag="test-ask"):
    gain: Gain


def build_tally_reply(gain):
    buttons = [Button("Add", AddPayload(gain)), Button("Ask", OpenModalPayload(gain))]
    return Reply([build_embed("Tally")], buttons, public=True)


async def add_gain(payload, interaction):
    return Submission(payload.gain)


def open_gain_modal(payload, context):
    return build_modal("Add", payload, build_text_field("crowns", "Crowns", max_length=3))


async def submit_gain_modal(payload, interaction, answers):
    return Submission(Gain(payload.gain.note, answers.parse_amount("crowns", "Crowns")))


class TallyCog(FeatureCog):
    @staticmethod
    def get_button_handlers():
        return {AddPayload: add_gain}

    @staticmethod
    def get_modal_routes():
        return {OpenModalPayload: ModalRoute(open_gain_modal, submit_gain_modal)}

    @command()
    async def tally(self, interaction: Interaction, note: str = "loot"):
        """Post a card whose buttons record `note`."""

        async def build_initial_reply():
            return build_tally_reply(Gain(note, 1))

        await respond_to_interaction(interaction, build_initial_reply(), public=True)


_FEATURES = (*FEATURE_COGS, TallyCog)
COG_FACTORIES = (*_FEATURES, partial(InteractionRouter, _FEATURES))
