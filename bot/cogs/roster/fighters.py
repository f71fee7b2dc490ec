"""`/fighter`: commands that edit a retinue's roster."""

from discord.app_commands import command, describe
from discord.ext import commands
from msgspec.structs import replace

from bot.cogs.pipeline.respond import handle_action
from bot.cogs.pipeline.router import FeatureCog
from bot.ui.context import Interaction
from bot.ui.options import (
    RETINUE_DESCRIPTION,
    AmountOption,
    FighterNoteOption,
    FighterOption,
    NameOption,
    NoteOption,
    RetinueOption,
    SignedAmountOption,
)
from rules.model.actions import AddFighters, AdvanceFighter, EditFighter, Recruit, RemoveFighter
from rules.names import split_names


class FightersCog(FeatureCog, commands.GroupCog, group_name="fighter", group_description="Keep a roster"):
    @command()
    @describe(names="Their names, with commas between", retinue=RETINUE_DESCRIPTION)
    async def add(self, interaction: Interaction, names: str, retinue: RetinueOption = None) -> None:
        """List fighters that you already have, for free."""
        await handle_action(interaction, AddFighters(names=split_names(names)), retinue)

    @command()
    @describe(name="The recruit's name", cost="Crowns to pay", retinue=RETINUE_DESCRIPTION)
    async def recruit(
        self, interaction: Interaction, name: NameOption, cost: AmountOption, retinue: RetinueOption = None
    ) -> None:
        """Pay for a new fighter."""
        await handle_action(interaction, Recruit(name=name, cost=cost), retinue)

    @command()
    @describe(
        fighter="Which fighter",
        name="A new name",
        note="A scar or the like, added to their notes; a lone - clears them all",
        remove_note="One of their notes to remove",
        experience="Experience to add, or with a minus to spend",
        cost="What they cost, without gear; nothing is paid",
        misses_battle="Whether they sit out the next battle",
        retinue=RETINUE_DESCRIPTION,
    )
    async def edit(
        self,
        interaction: Interaction,
        fighter: FighterOption,
        name: NameOption | None = None,
        note: NoteOption | None = None,
        remove_note: FighterNoteOption = "",
        experience: SignedAmountOption = 0,
        cost: AmountOption | None = None,
        misses_battle: bool | None = None,
        retinue: RetinueOption = None,
    ) -> None:
        """Record a scar, a cost or a new name."""
        edit = EditFighter(
            fighter=fighter,
            name=name,
            remove_note=remove_note,
            experience=experience,
            cost=cost,
            misses_battle=misses_battle,
        )
        if note and note.strip() == "-":  # Discord cannot send an empty option
            edit = replace(edit, note="")
        elif note:
            edit = replace(edit, add_note=note)
        await handle_action(interaction, edit, retinue)

    @command()
    @describe(
        fighter="Which fighter",
        experience="Experience to spend",
        result="What they gained; leave it out to roll on a loaded Advancement table",
        retinue=RETINUE_DESCRIPTION,
    )
    async def advance(
        self,
        interaction: Interaction,
        fighter: FighterOption,
        experience: AmountOption,
        result: NoteOption = "",
        retinue: RetinueOption = None,
    ) -> None:
        """Spend a fighter's Experience on an advancement."""
        await handle_action(interaction, AdvanceFighter(fighter=fighter, experience=experience, result=result), retinue)

    @command()
    @describe(fighter="Which fighter", note="What became of them", retinue=RETINUE_DESCRIPTION)
    async def remove(
        self, interaction: Interaction, fighter: FighterOption, note: NoteOption = "", retinue: RetinueOption = None
    ) -> None:
        """Strike a dead or dismissed fighter from the roster."""
        await handle_action(interaction, RemoveFighter(fighter=fighter, note=note), retinue)
