"""`/location` and `/roll`: recorded rolls that change no treasury."""

from discord.app_commands import command, describe

from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.router import FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, get_campaign
from bot.ui.options import (
    MODIFIER_DESCRIPTION,
    RETINUE_DESCRIPTION,
    ModifierOption,
    NoteOption,
    RetinueOption,
    RollOption,
)
from rules.actions.rolls import parse_location_action, parse_roll_action


class RollsCog(FeatureCog):
    @command()
    @describe(among="The scenario's own locations, like Ruins, Chapel or 1-4 Ruins, 5-6 Chapel")
    async def location(self, interaction: Interaction, among: str = "") -> None:
        """Roll the Battlefield Location."""
        await respond_to_interaction(interaction, roll_location(interaction, among), public=True)

    @command()
    @describe(
        what="Dice like d6 or 2d6+1, or a house table; a Reward Roll if left out",
        modifier=MODIFIER_DESCRIPTION,
        note="What it is for",
        dice="Dice rolled at the table, like 6 4",
        retinue=RETINUE_DESCRIPTION,
    )
    async def roll(
        self,
        interaction: Interaction,
        what: RollOption = "",
        modifier: ModifierOption = 0,
        note: NoteOption = "",
        dice: str | None = None,
        retinue: RetinueOption = None,
    ) -> None:
        """Make any other roll, on the record."""
        await respond_to_interaction(
            interaction, submit_roll(interaction, what, modifier, note, dice, retinue), public=True
        )


async def roll_location(interaction: Interaction, among: str) -> Submission:
    campaign = await get_campaign(interaction)
    return Submission(parse_location_action(among, campaign.rules))


async def submit_roll(
    interaction: Interaction, expression: str, modifier: int, note: str, dice: str | None, retinue: str | None
) -> Submission:
    campaign = await get_campaign(interaction)
    return Submission(parse_roll_action(expression, modifier, note, dice, campaign.rules), retinue)
