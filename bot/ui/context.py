"""Accessors for an interaction's guild, campaign, caller and selected members."""

from datetime import datetime
from typing import Any, cast

import discord

from bot.ledger.requests import Caller
from bot.ui.base_bot import BaseBot
from rules.base import FrozenStruct, Member
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign
from rules.text import normalize_whitespace

Interaction = discord.Interaction[BaseBot]
User = discord.User | discord.Member


class ViewContext(FrozenStruct):
    """The input of a modal builder. It has no reference to the bot, so a builder cannot record an entry."""

    campaign: Campaign
    caller: Caller
    now: datetime


async def load_view_context(interaction: Interaction) -> ViewContext:
    campaign = await get_campaign(interaction)
    return ViewContext(campaign=campaign, caller=get_caller(interaction), now=interaction.created_at)


def get_guild_id(interaction: Interaction) -> int:
    """Return the guild id of `interaction`. Raise `ActionRejectedError` outside a guild."""
    if interaction.guild_id is None:
        raise ActionRejectedError("Warchest works in a server's channels, not in direct messages.")
    return interaction.guild_id


async def get_campaign(interaction: Interaction) -> Campaign:
    return await interaction.client.ledger.get_campaign(get_guild_id(interaction))


def record_display_name(interaction: Interaction) -> None:
    """Cache the caller's display name, because a look-up makes no entry that would store it."""
    user = interaction.user
    interaction.client.display_names[interaction.guild_id or 0, str(user.id)] = user.display_name


def apply_display_names(interaction: Interaction, campaign: Campaign) -> Campaign:
    """Return `campaign` with the cached display name of each owner."""
    guild = get_guild_id(interaction)
    names = {}
    for retinue in campaign.retinues.values():
        name = interaction.client.display_names.get((guild, retinue.owner.id))
        if name:
            names[retinue.owner.id] = normalize_whitespace(name)
    return campaign.rename_owners(names)


def get_caller(interaction: Interaction) -> Caller:
    permissions = interaction.permissions
    return Caller(
        member=build_member(interaction.user),
        roles=_get_role_ids(interaction),
        can_manage_guild=permissions.manage_guild or permissions.administrator,
    )


def _get_role_ids(interaction: Interaction) -> tuple[int, ...]:
    """Return the role ids sent in `interaction`, plus @everyone, whose id is the guild id.

    This is our one use of a private part of discord.py. The public `Member.roles` and `Member.get_role` give only
    roles that are cached, and none are where the bot was added without its user. A process test covers that case.
    """
    if not isinstance(interaction.user, discord.Member):
        return ()
    return (get_guild_id(interaction), *interaction.user._roles)


def build_member(user: User) -> Member:
    return Member(str(user.id), normalize_whitespace(user.display_name))


def get_selected_players(interaction: Interaction) -> list[Member]:
    """Return the members selected in the command options or modal of `interaction`. Reject bots."""
    resolved = cast(dict[str, Any], interaction.data).get("resolved", {})
    members = []
    for member_id, user in resolved.get("users", {}).items():
        if user.get("bot"):
            raise ActionRejectedError(f"{user['username']} is a bot, and cannot play. Pick a member.")
        nickname = resolved.get("members", {}).get(member_id, {}).get("nick")
        members.append(
            Member(id=member_id, name=normalize_whitespace(nickname or user.get("global_name") or user["username"]))
        )
    return members


def get_selected_player(interaction: Interaction) -> Member | None:
    """Return the member selected in the single member option of `interaction`, or None. Reject bots."""
    return next(iter(get_selected_players(interaction)), None)


async def acquire_job_slot(interaction: Interaction) -> None:
    """Wait for the earlier slow jobs in the guild of `interaction`. Reject the job if too many are queued."""
    await interaction.client.job_limiter.acquire_slot(get_guild_id(interaction))
