"""`/retinue`: commands that name, retire and transfer a retinue."""

import discord
from discord.app_commands import Range, command, describe
from discord.ext import commands
from msgspec.structs import replace

from bot.cogs.importing.handlers import confirm_import, preview_import
from bot.cogs.importing.payloads import ImportPayload
from bot.cogs.pipeline.respond import handle_action, respond_to_interaction
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, get_selected_player
from bot.ui.options import RETINUE_DESCRIPTION, AmountOption, NameOption, RequiredRetinueOption, RetinueOption
from rules import limits
from rules.model.actions import AddRetinue, EditRetinue, OpeningRecord, SetUp, UseRetinue

ResultCountOption = Range[int, 0, limits.MAX_OPENING_RESULTS]


class RetinueCog(FeatureCog, commands.GroupCog, group_name="retinue", group_description="Name and manage a retinue"):
    @command()
    @describe(
        name="The retinue's name",
        crowns="Crowns that it already has",
        relics="Unsold Relics that it already has",
        wins="Battles won this season, before Warchest",
        draws="Battles drawn this season, before Warchest",
        losses="Battles lost this season, before Warchest",
        owner="Set it up for this player (moderators)",
        retinue=RETINUE_DESCRIPTION,
    )
    async def setup(
        self,
        interaction: Interaction,
        name: NameOption,
        crowns: AmountOption = 0,
        relics: AmountOption = 0,
        wins: ResultCountOption = 0,
        draws: ResultCountOption = 0,
        losses: ResultCountOption = 0,
        owner: discord.User | None = None,
        retinue: RetinueOption = None,
    ) -> None:
        """Name your retinue and add its opening balance and record."""
        record = OpeningRecord(wins=wins, draws=draws, losses=losses)
        setup = SetUp(name=name, crowns=crowns, relics=relics, record=record)
        await respond_to_interaction(interaction, set_up_retinue(interaction, setup, retinue), public=True)

    @command()
    @describe(
        name="The new retinue's name", crowns="Crowns that it already has", relics="Unsold Relics that it already has"
    )
    async def add(
        self, interaction: Interaction, name: NameOption, crowns: AmountOption = 0, relics: AmountOption = 0
    ) -> None:
        """Add a second retinue: your own, a child's or a guest's."""
        await handle_action(interaction, AddRetinue(name=name, crowns=crowns, relics=relics))

    @command()
    @describe(retinue="One of your retinues")
    async def use(self, interaction: Interaction, retinue: RequiredRetinueOption) -> None:
        """Choose the retinue that your commands act for by default."""
        await handle_action(interaction, UseRetinue(), retinue)

    @command()
    @describe(
        name="A new name",
        roster_cost="Its Roster Cost now",
        retired="Retire it, or bring it back",
        owner="Hand it to this player (moderators)",
        retinue="Which, if not your default one",
    )
    async def edit(
        self,
        interaction: Interaction,
        name: NameOption | None = None,
        roster_cost: AmountOption | None = None,
        retired: bool | None = None,
        owner: discord.User | None = None,
        retinue: RetinueOption = None,
    ) -> None:
        """Rename, retire or hand on a retinue, or set its Roster Cost."""
        edit = EditRetinue(name=name, roster_cost=roster_cost, retired=retired)
        await respond_to_interaction(interaction, edit_retinue(interaction, edit, retinue), public=True)

    @command(name="import")
    @describe(file="A CSV or workbook with a row for each fighter", retinue=RETINUE_DESCRIPTION)
    async def import_file(
        self, interaction: Interaction, file: discord.Attachment, retinue: RetinueOption = None
    ) -> None:
        """Bring in a roster, or a whole club, from a spreadsheet."""
        await respond_to_interaction(interaction, preview_import(interaction, file, retinue))

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {ImportPayload: confirm_import}


async def set_up_retinue(interaction: Interaction, setup: SetUp, retinue: str | None) -> Submission:
    return Submission(setup, retinue, owner=get_selected_player(interaction))


async def edit_retinue(interaction: Interaction, edit: EditRetinue, retinue: str | None) -> Submission:
    return Submission(replace(edit, owner=get_selected_player(interaction)), retinue)
