"""`/campaign settings`: the moderator role, the log channel and the house rules."""

from typing import Literal

import discord
from discord.app_commands import AppCommandChannel, AppCommandThread, command, describe
from discord.ext import commands

from bot.cogs.campaign.embeds import format_settings_lines
from bot.cogs.log_channel.permissions import check_log_channel
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.submission import Response, Submission
from bot.ledger import access
from bot.ui.context import Interaction, get_caller, get_campaign, get_guild_id
from bot.ui.options import LogChannelOption
from bot.ui.replies import Reply, build_embed
from rules.model.actions import Configure
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.preconditions import ConfirmationTopic


class SettingsCommand(commands.Cog):
    @command()
    @describe(
        moderator_role="A role whose members are moderators (Manage Server only)",
        log_channel="A channel that gets a copy of every entry",
        table_dice="Let players enter dice rolled at the table",
        split_sales="House rule: price each sale alone",
        over_eight="House rule: allow selling more than 8 Relics",
        pings="Mention members who get a seat, and allow Remind",
        clear="Unset the role or the channel",
    )
    async def settings(
        self,
        interaction: Interaction,
        moderator_role: discord.Role | None = None,
        log_channel: LogChannelOption = None,
        table_dice: bool | None = None,
        split_sales: bool | None = None,
        over_eight: bool | None = None,
        pings: bool | None = None,
        clear: Literal["moderator_role", "log_channel"] | None = None,
    ) -> None:
        """See or change the settings."""
        change = Configure(
            moderator_role=str(moderator_role.id) if moderator_role else None,
            log_channel=str(log_channel.id) if log_channel else None,
            table_dice=table_dice,
            split_sales=split_sales,
            over_eight=over_eight,
            pings=pings,
            clear=clear,
        )
        if change == Configure():
            await respond_to_interaction(interaction, show_settings(interaction))
        else:
            await respond_to_interaction(interaction, change_settings(interaction, change, log_channel))


async def show_settings(interaction: Interaction) -> Reply:
    campaign = await get_campaign(interaction)
    failure_messages = interaction.client.log_publisher.get_failure_messages(get_guild_id(interaction))
    return Reply([build_embed("Settings", *format_settings_lines(campaign.settings).values(), *failure_messages)])


async def change_settings(
    interaction: Interaction, change: Configure, log_channel: AppCommandChannel | AppCommandThread | None
) -> Response:
    guild = get_guild_id(interaction)
    access.check_permissions(await get_campaign(interaction), get_caller(interaction), change)
    if log_channel:
        check_log_channel(interaction, log_channel)
        interaction.client.log_publisher.cancel_backoff(guild)
    if change.moderator_role == str(guild):  # the id of @everyone is the guild id
        text = "That makes every member a moderator, who can repair entries and act for any retinue."
        choice = ConfirmationChoice("Make everyone a moderator", change, is_destructive=True)
        raise ConfirmationRequired(text, ConfirmationTopic.EVERYONE_ROLE, [choice])
    return Submission(change)
