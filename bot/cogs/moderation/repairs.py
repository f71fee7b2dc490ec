"""`/undo` for a player's own mistake, and `/ledger` for a moderator's repairs.

Discord's own command permissions would hide `/ledger` from the moderator role, so the ledger checks the caller.
"""

import discord
from discord.app_commands import command, describe
from discord.ext import commands
from msgspec.structs import replace

from bot.cogs.moderation.payloads import RepairPayload
from bot.cogs.pipeline.respond import handle_action, respond_to_interaction
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, get_campaign, get_selected_player
from bot.ui.options import (
    RETINUE_DESCRIPTION,
    AmountOption,
    EntryNumberOption,
    ModifierOption,
    NoteOption,
    RequiredRetinueOption,
    ResultOption,
    RetinueOption,
    ScavengersOption,
    ScenarioOption,
    SignedAmountOption,
)
from rules.model.actions import Adjust, Fix, Restore, Undo, Void
from rules.model.preconditions import Preconditions
from rules.model.scenario import NO_SCENARIO_NAME
from rules.text import normalize_name

_ENTRY_DESCRIPTION = "The number at the foot of its card"
_REASON_DESCRIPTION = "Why; everyone sees this"


class UndoCog(FeatureCog):
    @command()
    @describe(retinue=RETINUE_DESCRIPTION)
    async def undo(self, interaction: Interaction, retinue: RetinueOption = None) -> None:
        """Take back the last thing that you did, unless it was a roll."""
        await handle_action(interaction, Undo(), retinue)


class LedgerCog(FeatureCog, commands.GroupCog, group_name="ledger", group_description="Repair mistakes (moderators)"):
    @command()
    @describe(
        entry=_ENTRY_DESCRIPTION,
        reason=_REASON_DESCRIPTION,
        result="How the battle really ended",
        scavengers="The right number of scavengers",
        scenario="The battle's real scenario, or none",
        scenario_relics="The right number of scenario Relics",
        scenario_crowns="The right number of scenario Crowns",
        modifier="The right modifier",
        opponent="Who the battle was really against",
        dice="The table dice as they really fell; the bot's own dice never change",
        last_season="Whether the battle was played last season, and so is left out of these standings",
        keep_rewards="Correct only the standings, and leave the rewards",
    )
    async def fix(
        self,
        interaction: Interaction,
        entry: EntryNumberOption,
        reason: NoteOption,
        result: ResultOption = None,
        scavengers: ScavengersOption | None = None,
        scenario: ScenarioOption = None,
        scenario_relics: AmountOption | None = None,
        scenario_crowns: AmountOption | None = None,
        modifier: ModifierOption | None = None,
        opponent: discord.User | None = None,
        dice: NoteOption | None = None,
        last_season: bool | None = None,
        keep_rewards: bool = False,
    ) -> None:
        """Read a roll again, with the same dice."""
        fix = Fix(
            entry=entry,
            reason=reason,
            result=result,
            scavengers=scavengers,
            scenario_relics=scenario_relics,
            scenario_crowns=scenario_crowns,
            modifier=modifier,
            dice=dice,
            last_season=last_season,
            keep_rewards=keep_rewards,
        )
        await respond_to_interaction(interaction, submit_fix(interaction, fix, scenario), public=True)

    @command()
    @describe(entry=_ENTRY_DESCRIPTION, reason=_REASON_DESCRIPTION)
    async def void(self, interaction: Interaction, entry: EntryNumberOption, reason: NoteOption) -> None:
        """Strike an entry out. Nothing is deleted."""
        await handle_action(interaction, Void(entry=entry, reason=reason))

    @command()
    @describe(entry=_ENTRY_DESCRIPTION, reason=_REASON_DESCRIPTION)
    async def restore(self, interaction: Interaction, entry: EntryNumberOption, reason: NoteOption) -> None:
        """Bring a void entry back."""
        await handle_action(interaction, Restore(entry=entry, reason=reason))

    @command()
    @describe(
        retinue="Whose treasury",
        reason=_REASON_DESCRIPTION,
        crowns="Crowns to add, or with a minus to take",
        relics="Relics to add, or with a minus to take",
    )
    async def adjust(
        self,
        interaction: Interaction,
        retinue: RequiredRetinueOption,
        reason: NoteOption,
        crowns: SignedAmountOption = 0,
        relics: SignedAmountOption = 0,
    ) -> None:
        """Correct a treasury with a new entry."""
        await handle_action(interaction, Adjust(reason=reason, crowns=crowns, relics=relics), retinue)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {RepairPayload: submit_repair}


async def submit_fix(interaction: Interaction, fix: Fix, scenario_name: str | None) -> Submission:
    if scenario_name and normalize_name(scenario_name) == NO_SCENARIO_NAME:
        fix = replace(fix, removes_scenario=True)
    elif scenario_name:
        fix = replace(fix, scenario=(await get_campaign(interaction)).get_scenario(scenario_name))
    opponent = get_selected_player(interaction)
    if opponent:
        fix = replace(fix, opponent=(await get_campaign(interaction)).get_member_side(opponent))
    return Submission(fix)


async def submit_repair(payload: RepairPayload, interaction: Interaction) -> Submission:
    preconditions = Preconditions(
        season_token=payload.season_token, seen=payload.last_seen_entry, unamended=payload.unamended
    )
    return Submission(payload.repair, preconditions=preconditions)
