"""`/campaign erase`: an export, then a button, then a typed confirmation, and only then the deletion."""

from discord import ButtonStyle
from discord.app_commands import command
from discord.ext import commands

from bot.cogs.campaign.payloads import ErasePayload
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.submission import ErasureRequest
from bot.cogs.reports.export import build_files_reply, build_ledger_attachments
from bot.ledger import access
from bot.ui.context import Interaction, ViewContext, get_caller, get_campaign, get_guild_id
from bot.ui.modals import ModalValues, build_modal, build_text_field
from bot.ui.replies import Button, Modal, Reply
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign
from rules.text import normalize_name


class EraseCommand(commands.Cog):
    @command()
    async def erase(self, interaction: Interaction) -> None:
        """Export and then delete everything about this server (Manage Server only)."""
        await respond_to_interaction(interaction, build_erase_prompt(interaction))


async def build_erase_prompt(interaction: Interaction) -> Reply:
    """Return the ledger export as attachments, with the erase button."""
    access.require_manager(get_caller(interaction), "erase a campaign")
    head = await interaction.client.ledger.get_head_hash(get_guild_id(interaction))
    if not head:
        raise ActionRejectedError("Warchest holds nothing about this server, so there is nothing to erase.")
    warning = "Save this export first. Erasing deletes every season, and only this file can bring them back."
    # The button is on the last message, so it exists only once the whole export has been delivered.
    erase = Button("Erase everything", ErasePayload(head_hash_prefix=head[:16]), ButtonStyle.danger)
    return build_files_reply("Before you erase", warning, await build_ledger_attachments(interaction), erase)


def build_erase_modal(erase: ErasePayload, context: ViewContext) -> Modal:
    access.require_manager(context.caller, "erase a campaign")
    _check_export_current(erase, context.campaign)
    confirmation_field = build_text_field(
        "confirm", "Type ERASE to delete every season", "This cannot be undone.", max_length=20, required=True
    )
    return build_modal("Erase this campaign", erase, confirmation_field)


async def erase_campaign(erase: ErasePayload, interaction: Interaction, values: ModalValues) -> ErasureRequest:
    access.require_manager(get_caller(interaction), "erase a campaign")
    _check_export_current(erase, await get_campaign(interaction))
    if normalize_name(values.get_text("confirm")) != "erase":
        raise ActionRejectedError("Nothing was erased. To go ahead, press Try again and type ERASE.")
    return ErasureRequest(head_hash_prefix=erase.head_hash_prefix)


def _check_export_current(erase: ErasePayload, campaign: Campaign) -> None:
    if not campaign.season:
        raise ActionRejectedError("That campaign has already been erased, so nothing is left to erase.")
    if not campaign.head_hash.startswith(erase.head_hash_prefix):
        raise ActionRejectedError("The ledger has changed since that export. Use /campaign erase again.")
