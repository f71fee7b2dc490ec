"""`/campaign season`: closing a season and opening the next, after a confirmation."""

import asyncio

from discord import ButtonStyle
from discord.app_commands import command, describe
from discord.ext import commands

from bot.cogs.campaign.payloads import StartSeasonPayload
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.submission import Submission
from bot.cogs.reports.embeds import render_pending_steps_embeds, render_standings_embed
from bot.ledger import access
from bot.ui.context import Interaction, get_caller, get_campaign, get_guild_id
from bot.ui.markdown import BoldText
from bot.ui.options import NameOption
from bot.ui.replies import Button, EmbedColor, Reply, build_embed
from rules import limits
from rules.model.actions import OpenSeason
from rules.model.preconditions import Preconditions
from rules.projections.review import get_review_queue
from rules.projections.standings import compute_standings
from rules.text import format_count, normalize_name


class SeasonCommand(commands.Cog):
    @command()
    @describe(name="The new season's name", carry="Carry treasuries and rosters over")
    async def season(self, interaction: Interaction, name: NameOption, carry: bool) -> None:
        """Close this season and open the next."""
        await respond_to_interaction(interaction, build_season_prompt(interaction, OpenSeason(name=name, carry=carry)))


async def build_season_prompt(interaction: Interaction, season: OpenSeason) -> Reply:
    """Return a confirmation prompt that describes the effects of `season`."""
    campaign = await get_campaign(interaction)
    access.require_moderator(campaign, get_caller(interaction), "do that")
    name = limits.validate_name(season.name)
    lines = await _format_duplicate_name_warning(interaction, name, campaign.season)
    if campaign.season:
        lines.append(f"This closes {campaign.name}. It stays readable, but can never be amended.")
        history = await interaction.client.ledger.get_history(get_guild_id(interaction))
        review_queue = await asyncio.to_thread(get_review_queue, history, interaction.created_at)
        if review_queue:
            lines.append(
                BoldText(f"/audit still lists {format_count(len(review_queue), 'entry', 'entries')}. Look there first.")
            )
    if season.carry:
        lines.append("Every active retinue carries over as it stands: treasury, fighters, gear and open items.")
        lines.append("Shadow Market rolls end, with what is left of their allowances.")
    else:
        lines.append("Every active retinue starts again with only its name: no Crowns, Relics, fighters or gear.")
    if any(campaign.battles.waiting.values()):
        lines.append("A battle that still waits can be rolled for next season. That pays, but is in no standings.")
    if campaign.season:
        lines.append(
            "A game that nobody has reported yet counts in the new season, unless its days_ago says otherwise."
        )
    lines.append("Settings, tables, scenarios and the price list carry over.")
    prompt = build_embed("Start this season?", *lines, color=EmbedColor.MODERATION)
    prompt.set_author(name=name)
    payload = StartSeasonPayload(season_token=campaign.season_token, carry=season.carry, name=name)
    pending_embeds = render_pending_steps_embeds(campaign)
    return Reply([prompt, *pending_embeds], [Button("Start season", payload, ButtonStyle.danger)])


async def _format_duplicate_name_warning(interaction: Interaction, name: str, season_count: int) -> list[str]:
    names = await interaction.client.ledger.get_season_names(get_guild_id(interaction), range(1, season_count + 1))
    for number, other_name in names.items():
        if normalize_name(other_name) == normalize_name(name):
            return [
                BoldText(f"Season {number} is already called {other_name}. Use that name again?"),
                "If you do, only their numbers tell them apart. If not, repeat the command with another name.",
            ]
    return []


async def start_season(payload: StartSeasonPayload, interaction: Interaction) -> Submission:
    name = payload.name
    if not name:
        # A button that 0.1.0 posted has no name in it. The embed above it shows the name as its author.
        assert interaction.message
        name = interaction.message.embeds[0].author.name or ""
    season = OpenSeason(name=name, carry=payload.carry)
    history = await interaction.client.ledger.get_history(get_guild_id(interaction))
    standings = await asyncio.to_thread(compute_standings, history)
    embeds = []
    if standings:
        standings_embed, shown_count = render_standings_embed(f"Final standings of {history.campaign.name}", standings)
        if shown_count < len(standings):
            standings_embed.set_footer(
                text=f"/standings with season:{history.campaign.season} has all {len(standings):,} retinues."
            )
        embeds.append(standings_embed)
    return Submission(season, preconditions=Preconditions(season_token=payload.season_token), extra_embeds=embeds)
