"""`/gear`, `/give` and the Claim gear modal."""

from discord.app_commands import command, describe
from discord.ext import commands
from msgspec.structs import replace

from bot.cogs.gear.options import HeldItemOption, parse_held_item
from bot.cogs.gear.payloads import ClaimGearPayload
from bot.cogs.pipeline.resolvers import resolve_retinue
from bot.cogs.pipeline.respond import handle_action, respond_to_interaction
from bot.cogs.pipeline.router import FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Submission
from bot.spreadsheets.cells import CellValueError
from bot.spreadsheets.gear import parse_gear_cell
from bot.ui.context import Interaction, ViewContext
from bot.ui.modals import MAX_SELECT_OPTIONS, ModalValues, build_checkbox_group_field, build_modal, format_modal_title
from bot.ui.options import (
    RETINUE_DESCRIPTION,
    AmountOption,
    NoteOption,
    OptionalFighterOption,
    QuantityOption,
    RequiredRetinueOption,
    RetinueOption,
)
from bot.ui.replies import Modal
from rules.errors import ActionRejectedError
from rules.model.actions import AddGear, ClaimGear, Give, MoveGear, RemoveGear
from rules.model.gear import format_gear, group_by_name
from rules.model.preconditions import Preconditions
from rules.text import truncate_text


class GearCog(FeatureCog, commands.GroupCog, group_name="gear", group_description="Keep track of gear"):
    @command()
    @describe(
        items="With commas between, and any price paid in brackets: Sword [15], 2x Dagger",
        fighter="Who carries them, if not the Stash",
        retinue=RETINUE_DESCRIPTION,
    )
    async def add(
        self, interaction: Interaction, items: str, fighter: OptionalFighterOption = None, retinue: RetinueOption = None
    ) -> None:
        """List gear that you already have, for free."""
        await respond_to_interaction(interaction, submit_gear_list(items, fighter, retinue), public=True)

    @command()
    @describe(
        item="Which item", fighter="Who gets it, if not the Stash", quantity="How many", retinue=RETINUE_DESCRIPTION
    )
    async def move(
        self,
        interaction: Interaction,
        item: HeldItemOption,
        fighter: OptionalFighterOption = None,
        quantity: QuantityOption = 1,
        retinue: RetinueOption = None,
    ) -> None:
        """Hand an item to a fighter, or put it in the Stash."""
        name, source = parse_held_item(item)
        await handle_action(
            interaction, MoveGear(item=name, fighter=fighter, quantity=quantity, source=source), retinue
        )

    @command()
    @describe(
        item="Which item",
        quantity="How many",
        crowns="If you sold them, the Crowns received in all",
        note="What became of them",
        retinue=RETINUE_DESCRIPTION,
    )
    async def remove(
        self,
        interaction: Interaction,
        item: HeldItemOption,
        quantity: QuantityOption = 1,
        crowns: AmountOption = 0,
        note: NoteOption = "",
        retinue: RetinueOption = None,
    ) -> None:
        """Strike out gear that was lost, used up or sold."""
        name, source = parse_held_item(item)
        removal = RemoveGear(item=name, quantity=quantity, source=source, crowns=crowns, note=note)
        await handle_action(interaction, removal, retinue)

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {ClaimGearPayload: ModalRoute(build_claim_modal, submit_claim_modal)}


class GiftsCog(FeatureCog):
    @command()
    @describe(
        to="The retinue that gets it",
        crowns="Crowns to give",
        relics="Relics to give",
        item="An item to give",
        quantity="How many of the item",
        retinue=RETINUE_DESCRIPTION,
    )
    async def give(
        self,
        interaction: Interaction,
        to: RequiredRetinueOption,
        crowns: AmountOption = 0,
        relics: AmountOption = 0,
        item: HeldItemOption = "",
        quantity: QuantityOption = 1,
        retinue: RetinueOption = None,
    ) -> None:
        """Give Crowns, Relics or gear to another retinue."""
        name, source = parse_held_item(item)
        gift = Give(recipient=to, crowns=crowns, relics=relics, item=name, quantity=quantity, source=source)
        await handle_action(interaction, gift, retinue)


async def submit_gear_list(text: str, fighter: str | None, retinue: str | None) -> Submission:
    try:
        gear = parse_gear_cell(text)
    except CellValueError as error:
        raise ActionRejectedError(f"items, “{truncate_text(text, 60)}”, {error}.") from None
    return Submission(AddGear(gear=gear, fighter=fighter), retinue)


def build_claim_modal(payload: ClaimGearPayload, context: ViewContext) -> Modal:
    retinue = resolve_retinue(context, payload.retinue, Preconditions(season_token=payload.season_token))
    unclaimed = group_by_name(retinue.unclaimed_gear)
    if not unclaimed:
        raise ActionRejectedError(f"{retinue.name} has no unclaimed gear.\n/roster shows where everything is.")
    shown = tuple(unclaimed[:MAX_SELECT_OPTIONS])
    title = "Claim gear" if len(shown) == len(unclaimed) else f"Claim {len(shown)} of {len(unclaimed)}"
    options = {index: format_gear(gear) for index, gear in enumerate(shown)}
    return build_modal(
        format_modal_title(title, retinue),
        replace(payload, gear=shown),
        build_checkbox_group_field("kept", "What goes to the Stash?", "The rest is lost.", options=options),
    )


async def submit_claim_modal(payload: ClaimGearPayload, interaction: Interaction, values: ModalValues) -> Submission:
    kept_indexes = values.get_ids("kept")
    claim = ClaimGear(
        kept=tuple(gear for index, gear in enumerate(payload.gear) if index in kept_indexes),
        lost=tuple(gear for index, gear in enumerate(payload.gear) if index not in kept_indexes),
    )
    return Submission(claim, payload.retinue, Preconditions(season_token=payload.season_token))
