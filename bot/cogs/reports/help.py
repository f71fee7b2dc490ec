"""The `/help` command: a one-screen summary of the post-game sequence and the other commands."""

from discord.app_commands import command

from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import FeatureCog
from bot.ui.context import Interaction
from bot.ui.markdown import Markup, join_blocks
from bot.ui.replies import Reply, build_embed

_INTRODUCTION = Markup("After a battle, `/survive`. Then `/sell` your Relics. `/audit` checks every roll.")
_HELP_TEXT = """\
**Your card's buttons do the rest,** from Casualties to Upkeep. Or type `/experience` `/market` `/buy`

**Your retinue** `/roster` `/give`
`/treasury` shows what is left to do
`/gain` `/spend`, or `/undo` a slip
`/retinue` setup, import, add, use, edit
`/fighter` add, recruit, advance, edit, remove; `/gear` add, move, remove

**Dice and records** `/battle` `/battles`
`/scenario list` `/location` `/roll` `/odds` `/history` `/standings` `/export`

**Moderators** `/scenario` add, remove
`/ledger` fix, void, restore, adjust
`/campaign` settings, tables, prices, season, erase
-# Privacy: Warchest stores Discord ids, display names and what you type, until the campaign is erased. \
Its host deletes your id and names on request."""


class HelpCog(FeatureCog):
    @command()
    async def help(self, interaction: Interaction) -> None:
        """See how a post-game goes, and every command."""
        await respond_to_query(interaction, build_help_reply())


async def build_help_reply() -> Reply:
    return Reply([build_embed("", join_blocks(_HELP_TEXT.split("\n\n")))], content=_INTRODUCTION)
