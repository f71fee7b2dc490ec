"""Download of a command's attachment."""

import discord

from bot.ui.context import Interaction, acquire_job_slot
from bot.ui.delivery.attempts import NETWORK_ERRORS
from rules.errors import ActionRejectedError


async def download_attachment(interaction: Interaction, file: discord.Attachment) -> bytes:
    """Acquire a job slot and return the content of `file`. The caller validates `file.size` first."""
    await acquire_job_slot(interaction)
    try:
        return await file.read()
    except NETWORK_ERRORS:
        raise ActionRejectedError("Discord did not hand over that file, so nothing changed. Try again.") from None
