"""`/standings`: the season's results and treasuries, with a chart of income."""

import asyncio
from functools import partial

from discord.app_commands import command, describe

from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.reports.charts.income import attach_income_chart
from bot.cogs.reports.embeds import list_pending_sides, render_pending_steps_embeds, render_standings_embed
from bot.cogs.reports.payloads import RemindPayload, StandingsPagePayload
from bot.ledger import access
from bot.ledger.requests import Caller
from bot.ui.context import Interaction, acquire_job_slot, get_caller, get_campaign
from bot.ui.formatting import is_discord_id
from bot.ui.markdown import Markup
from bot.ui.options import PUBLIC_DESCRIPTION, SEASON_DESCRIPTION, SeasonOption
from bot.ui.paging import build_page_buttons, get_page_history, get_season_history, mark_page_update
from bot.ui.replies import Button, Reply, build_notice
from rules.actions import guards
from rules.errors import ActionRejectedError
from rules.model.campaign import Campaign
from rules.projections.history import History
from rules.projections.standings import compute_standings

_MAX_MENTIONS = 40  # as many as fit in a message's content


class StandingsCog(FeatureCog):
    @command()
    @describe(season=SEASON_DESCRIPTION, public=PUBLIC_DESCRIPTION)
    async def standings(self, interaction: Interaction, season: SeasonOption = None, public: bool = False) -> None:
        """See wins, draws, losses and treasuries."""
        await respond_to_query(interaction, build_standings_reply(interaction, season), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {StandingsPagePayload: handle_page_button, RemindPayload: send_reminder}


async def build_standings_reply(interaction: Interaction, season: str | None) -> Reply:
    await acquire_job_slot(interaction)
    history, season_token = await get_season_history(interaction, season)
    return await _render_page(history, season_token, get_caller(interaction), start=0)


async def handle_page_button(page: StandingsPagePayload, interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    history = await get_page_history(interaction, page)
    return mark_page_update(
        interaction, await _render_page(history, page.season_token, get_caller(interaction), page.start)
    )


async def _render_page(history: History, season_token: int, caller: Caller, start: int) -> Reply:
    standings = await asyncio.to_thread(compute_standings, history)
    if not standings:
        return build_notice("There are no retinues yet. The standings begin with the first /survive.")
    campaign = history.campaign
    page, shown_count = render_standings_embed(f"Standings of {campaign.name}", standings, start)
    embeds = [page]
    if campaign.season_token == season_token:  # in a closed season, nothing can be done
        embeds += render_pending_steps_embeds(campaign)
    buttons = build_page_buttons(
        partial(StandingsPagePayload, season_token, campaign.season), start, shown_count, len(standings)
    )
    if len(embeds) > 1:
        buttons += build_remind_buttons(campaign, caller)
    leaders = [standing.retinue.name for standing in standings if standing.position == 1]
    content = f"{campaign.name}: {leaders[0]} leads"
    if len(leaders) > 1:
        content = f"{campaign.name}: {len(leaders):,} retinues share the lead"
    reply = Reply(embeds, buttons, content=content)
    await attach_income_chart(reply, standings, history.records[0].entry.at, history.records[-1].entry.at)
    return reply


def build_remind_buttons(campaign: Campaign, caller: Caller) -> list[Button]:
    """Return the Remind button that goes under "Still to do", if `caller` can use it."""
    if not campaign.settings.pings or not access.is_moderator(campaign, caller):
        return []
    return [Button("Remind", RemindPayload(season_token=campaign.season_token))]


async def send_reminder(payload: RemindPayload, interaction: Interaction) -> Reply:
    """Post one message that mentions the members with pending rolls or steps."""
    campaign = await get_campaign(interaction)
    guards.check_season_token(campaign, payload.season_token)
    access.require_moderator(campaign, get_caller(interaction), "send a reminder")
    if not campaign.settings.pings:
        raise ActionRejectedError("Pings are off here. /campaign settings with pings:True turns them on.")
    pending_ids = dict.fromkeys(int(side.member.id) for side, _ in list_pending_sides(campaign))
    member_ids = list(filter(is_discord_id, pending_ids))[:_MAX_MENTIONS]
    if not member_ids:
        raise ActionRejectedError("Nobody is behind any more.")
    mentions = " ".join(f"<@{member_id}>" for member_id in member_ids)
    content = Markup(f"{mentions}: `/treasury` has your buttons for what is left to do.")
    return Reply(render_pending_steps_embeds(campaign), public=True, content=content, mentions=member_ids)
