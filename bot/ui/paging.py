"""Pagination helpers for query replies."""

from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import replace

from bot.ui.context import Interaction, acquire_job_slot, apply_display_names, get_campaign, get_guild_id
from bot.ui.custom_ids import ComponentPayload
from bot.ui.markdown import Markup, take_within_limit
from bot.ui.payloads import SeasonPagePayload
from bot.ui.replies import Button, Reply
from bot.ui.seasons import resolve_season_number
from rules.actions import guards
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign, Retinue
from rules.projections.history import History


def build_page(blocks: Iterable[str], max_blocks: int, max_length: int) -> list[str]:
    """Return the leading `blocks` that fit within `max_blocks` and `max_length` characters.

    Pass a lazy iterable, so that the cost of a page does not depend on the season's length.
    """
    return [Markup(block) for block in take_within_limit(islice(blocks, max_blocks), max_length)]


def build_page_buttons(
    build_payload: Callable[[int], ComponentPayload], start: int, shown_count: int, total: int
) -> list[Button]:
    """Return the navigation buttons for a page of `shown_count` of `total` blocks from index `start`."""
    buttons = []
    if start:
        buttons.append(Button("Back to the start", build_payload(0)))
    remaining = total - start - shown_count
    if remaining > 0:
        buttons.append(Button(f"More ({remaining:,})", build_payload(start + shown_count)))
    return buttons


async def get_season_history(interaction: Interaction, season_option: str | None) -> tuple[History, int]:
    """Return the history of the season named by `season_option`, and the current season token for page buttons."""
    season = None if season_option is None else await resolve_season_number(interaction, season_option)
    history = await _load_history(interaction, season)
    campaign = await get_campaign(interaction)
    return history, campaign.season_token


async def get_page_history(interaction: Interaction, page: SeasonPagePayload) -> History:
    """Return the history that `page` refers to. Reject a button posted before the current season began."""
    guards.check_season_token(await get_campaign(interaction), page.season_token)
    return await _load_history(interaction, page.season)


async def find_season_retinue(
    interaction: Interaction, name: str | None, season_option: str | None
) -> tuple[Campaign, Retinue | None, int]:
    """Return the state of `season_option`, its retinue `name` (default: the caller's), and the current season token.

    If the caller has no retinue, it is None for the current season, and a closed season raises `ActionRejectedError`.
    """
    current = apply_display_names(interaction, await get_campaign(interaction))
    campaign = current
    if season_option is not None:
        history, _ = await get_season_history(interaction, season_option)
        campaign = history.campaign
    retinue = campaign.get_retinue(name) if name else campaign.find_latest_retinue(str(interaction.user.id))
    if retinue is None and campaign.season != current.season:
        raise ActionRejectedError(f"You had no retinue in {campaign.name}. For another's, use the retinue option.")
    return campaign, retinue, current.season_token


async def get_page_campaign(interaction: Interaction, season_token: int, season: int | None) -> Campaign:
    """Return the state of `season` (default: the current one). Reject a `season_token` that is not current."""
    campaign = apply_display_names(interaction, await get_campaign(interaction))
    guards.check_season_token(campaign, season_token)
    if season in (None, campaign.season):
        return campaign
    return (await interaction.client.ledger.get_history(get_guild_id(interaction), season)).campaign


async def _load_history(interaction: Interaction, season: int | None) -> History:
    """Return the history of `season`, acquiring a job slot if it must be read from the database."""
    ledger = interaction.client.ledger
    guild = get_guild_id(interaction)
    if not await ledger.is_history_cached(guild, season):
        await acquire_job_slot(interaction)
    history = await ledger.get_history(guild, season)
    return replace(history, campaign=apply_display_names(interaction, history.campaign))


def mark_page_update(interaction: Interaction, reply: Reply) -> Reply:
    """Mark `reply` as an edit if the message is ephemeral. A public page is kept, and the reader gets a new one."""
    reply.is_update = bool(interaction.message and interaction.message.flags.ephemeral)
    return reply
