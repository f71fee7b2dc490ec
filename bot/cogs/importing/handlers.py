"""The handlers of `/retinue import` and its Import button."""

import asyncio

import discord

from bot.cogs.importing.payloads import ImportPayload, ImportStep
from bot.cogs.importing.preview import build_preview
from bot.cogs.importing.targets import find_players, validate_rosters
from bot.cogs.pipeline.submission import Submission
from bot.ledger.requests import ActionRequest
from bot.spreadsheets.limits import MAX_FILE_BYTES, validate_limit
from bot.spreadsheets.roster import parse_roster
from bot.ui.context import Interaction, get_caller, get_campaign, get_guild_id
from bot.ui.replies import Reply
from bot.ui.uploads import download_attachment
from rules.actions import guards
from rules.errors import ActionRejectedError
from rules.model.actions import ImportRetinue
from rules.model.preconditions import Preconditions


async def preview_import(interaction: Interaction, file: discord.Attachment, retinue: str | None) -> Reply:
    guild_id = get_guild_id(interaction)
    validate_limit(file.size, MAX_FILE_BYTES, "bytes")
    data = await download_attachment(interaction, file)
    sheet = await asyncio.to_thread(parse_roster, data, file.filename, interaction.locale.value)

    campaign = await get_campaign(interaction)
    caller = get_caller(interaction)
    validate_rosters(campaign, caller, sheet.retinues, retinue)
    players = await find_players(interaction, campaign, sheet.retinues)
    request = ActionRequest(
        guild_id=guild_id,
        interaction_id=interaction.id,
        at=interaction.created_at,
        caller=caller,
        action=ImportRetinue(),
        retinue=retinue,
    )
    return await asyncio.to_thread(build_preview, campaign, request, sheet, players)


async def confirm_import(payload: ImportPayload, interaction: Interaction) -> Submission:
    """Return one submission that records every step of `payload`, or none of them."""
    campaign = await get_campaign(interaction)
    season_token = payload.season_token or None  # 0 if the preview came before the first entry
    guards.check_season_token(campaign, season_token)
    for step in payload.steps:
        if step.action.is_new and (retinue := campaign.find_retinue_by_name(step.action.name)):
            raise ActionRejectedError(
                f"{retinue.name} has been imported or set up since that preview, so nothing was imported.\n"
                "/retinue import shows what is left to add."
            )
    first_step, *other_steps = payload.steps
    additional = [_build_submission(step, season_token, []) for step in other_steps]
    return _build_submission(first_step, season_token, additional)


def _build_submission(step: ImportStep, season_token: int | None, additional: list[Submission]) -> Submission:
    preconditions = Preconditions(season_token=season_token)
    return Submission(step.action, step.retinue_id, preconditions, step.owner, additional=additional)
