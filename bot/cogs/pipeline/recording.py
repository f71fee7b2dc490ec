"""Applying a `Submission` or an `ErasureRequest` to the ledger. Only `respond` imports this module."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import discord

from bot.cogs.cards.dependent_entries import build_blocked_undo_reply, build_settlement_prompt
from bot.cogs.pipeline.submission import ErasureRequest, Submission
from bot.ledger.requests import ActionRequest, SubmitResult
from bot.storage.errors import CommitOutcomeUnknownError
from bot.ui.context import Interaction, get_caller, get_campaign, get_guild_id
from bot.ui.replies import EmbedColor, Reply, build_embed, build_notice
from rules.amendments.amend import DependentEntriesError
from rules.model.actions import Fix, Restore, Void
from rules.model.campaign import Campaign

log = logging.getLogger(__name__)


class RecordedEntry(NamedTuple):
    """A new entry, whose card the outbox must deliver."""

    result: SubmitResult
    preface: Reply | None = None  # a private reply that precedes the card
    extra_embeds: Sequence[discord.Embed] = ()


async def submit_action(interaction: Interaction, submission: Submission) -> RecordedEntry | Reply:
    """Record `submission`, or return the reply that lists the later entries that depend on its target."""
    bot = interaction.client
    request = _build_request(interaction, submission)
    try:
        recorded = await bot.writer.submit(request)
    except DependentEntriesError as error:
        return _build_dependents_reply(error, request, await get_campaign(interaction))
    except CommitOutcomeUnknownError:
        bot.outbox.schedule_recovery(request.guild_id)  # if the entry was stored, its card is unposted
        raise
    # Nothing more is awaited, so that the outbox receives entries in order.
    for result in (recorded, *recorded.additional):
        bot.log_publisher.notify_entry(request.guild_id, result)
    if recorded.rejection is None:
        return RecordedEntry(recorded, extra_embeds=submission.extra_embeds)
    # A fix rolled new dice and was then rejected. Those dice have an entry, and so a public card.
    if isinstance(recorded.rejection, DependentEntriesError):
        return RecordedEntry(recorded, preface=_build_dependents_reply(recorded.rejection, request, recorded.campaign))
    return RecordedEntry(recorded, preface=build_notice(str(recorded.rejection)))


def _build_request(interaction: Interaction, submission: Submission) -> ActionRequest:
    return ActionRequest(
        guild_id=get_guild_id(interaction),
        interaction_id=interaction.id,
        at=interaction.created_at,
        caller=get_caller(interaction),
        action=submission.action,
        retinue=submission.retinue,
        owner=submission.owner,
        preconditions=submission.preconditions,
        channel_id=interaction.channel_id,
        additional=tuple(_build_request(interaction, other) for other in submission.additional),
    )


async def apply_erasure(interaction: Interaction, erasure: ErasureRequest) -> Reply:
    """Delete the guild's data as `erasure` requests, and return the public announcement."""
    guild_id = get_guild_id(interaction)
    member = get_caller(interaction).member
    await interaction.client.writer.erase_guild(guild_id, erasure.head_hash_prefix)
    interaction.client.outbox.discard_guild(guild_id)
    interaction.client.log_publisher.cancel_backoff(guild_id)
    log.info("Guild %s was erased by member %s", guild_id, member.id)
    text = f"{member.name} exported this server's ledger and erased it. The next command starts a new one."
    return Reply([build_embed("Campaign erased", text, color=EmbedColor.MODERATION)], public=True)


def _build_dependents_reply(error: DependentEntriesError, request: ActionRequest, campaign: Campaign) -> Reply:
    if isinstance(request.action, Void | Restore | Fix):
        return build_settlement_prompt(error, request.action, campaign, request.preconditions.unamended)
    return build_blocked_undo_reply(error)
