"""`/gain`, `/spend` and the Upkeep modal: player-entered amounts for rules in other rulebook chapters."""

from discord.app_commands import command, describe

from bot.cogs.economy.payloads import UpkeepPayload
from bot.cogs.gear.embeds import format_recorded_costs
from bot.cogs.pipeline.resolvers import resolve_retinue
from bot.cogs.pipeline.respond import handle_action
from bot.cogs.pipeline.router import FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, ViewContext
from bot.ui.modals import ModalValues, build_modal, build_number_field, build_text_field, format_modal_title
from bot.ui.options import RETINUE_DESCRIPTION, AmountOption, NoteOption, RetinueOption
from bot.ui.replies import Modal
from rules import limits
from rules.model.actions import Gain, PayUpkeep, Spend
from rules.text import format_count


class PaymentsCog(FeatureCog):
    @command()
    @describe(note="Where it came from", crowns="Crowns gained", relics="Relics gained", retinue=RETINUE_DESCRIPTION)
    async def gain(
        self,
        interaction: Interaction,
        note: NoteOption,
        crowns: AmountOption = 0,
        relics: AmountOption = 0,
        retinue: RetinueOption = None,
    ) -> None:
        """Add Crowns or Relics, from Looting or anything else."""
        await handle_action(interaction, Gain(note=note, crowns=crowns, relics=relics), retinue)

    @command()
    @describe(note="What it was for", crowns="Crowns spent", relics="Relics given up", retinue=RETINUE_DESCRIPTION)
    async def spend(
        self,
        interaction: Interaction,
        note: NoteOption,
        crowns: AmountOption = 0,
        relics: AmountOption = 0,
        retinue: RetinueOption = None,
    ) -> None:
        """Pay Crowns or Relics, for upkeep or anything else."""
        await handle_action(interaction, Spend(note=note, crowns=crowns, relics=relics), retinue)

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {UpkeepPayload: ModalRoute(build_upkeep_modal, submit_upkeep_modal)}


def build_upkeep_modal(payload: UpkeepPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.post_game_ref.retinue, payload.post_game_ref.build_preconditions())
    cost_hint = f"{format_recorded_costs(retinue)}."
    if retinue.roster_cost is not None:
        cost_hint += f" Empty keeps {retinue.roster_cost:,}."
    return build_modal(
        format_modal_title("Upkeep", retinue),
        UpkeepPayload(post_game_ref=payload.post_game_ref, last_seen_entry=context.campaign.last_entry_number),
        build_number_field("crowns", "Crowns paid", f"You have {format_count(retinue.crowns, 'Crown')}."),
        build_text_field("note", "What for", max_length=limits.MAX_NOTE_LENGTH),
        build_number_field("roster_cost", "Roster Cost", cost_hint),
    )


async def submit_upkeep_modal(payload: UpkeepPayload, interaction: Interaction, values: ModalValues) -> Submission:
    roster_cost = None
    if values.get_text("roster_cost"):
        roster_cost = values.parse_amount("roster_cost", "Roster Cost", unit="Crown")
    upkeep = PayUpkeep(
        crowns=values.parse_amount("crowns", "Crowns paid", unit="Crown"),
        note=values.get_text("note"),
        roster_cost=roster_cost,
    )
    return Submission(
        upkeep,
        payload.post_game_ref.retinue,
        payload.post_game_ref.build_preconditions(last_seen_entry=payload.last_seen_entry),
    )
