"""The private reply to a rejected action."""

from bot.cogs.cards.entry_embed import render_entry_embed
from bot.ui.context import Interaction, get_guild_id
from bot.ui.replies import Reply, build_notice
from rules.errors import ActionRejectedError


async def build_rejection_reply(interaction: Interaction, rejection: ActionRejectedError) -> Reply:
    """Return the private reply to `rejection`, with the embed of its related entry, if any."""
    reply = build_notice(str(rejection))
    if rejection.related_entry_number:
        history = await interaction.client.ledger.get_history(get_guild_id(interaction))
        reply.embeds = [
            *reply.embeds,
            render_entry_embed(
                history.get_record(rejection.related_entry_number),
                campaign=history.campaign,
                shown_at=interaction.created_at,
            ),
        ]
    return reply
