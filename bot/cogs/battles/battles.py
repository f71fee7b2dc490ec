"""`/battle`, which schedules a battle, and `/battles`, which lists the season's battles."""

import asyncio
from datetime import datetime
from functools import partial

import discord
from discord.app_commands import command, describe

from bot.cogs.battles.embeds import format_battle_block
from bot.cogs.battles.payloads import BattlesPagePayload
from bot.cogs.pipeline.respond import respond_to_interaction, respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ui.context import Interaction, get_campaign, get_selected_players
from bot.ui.markdown import join_blocks
from bot.ui.options import (
    DAYS_AGO_DESCRIPTION,
    OPPONENT_RETINUE_DESCRIPTION,
    PUBLIC_DESCRIPTION,
    RETINUE_DESCRIPTION,
    SCENARIO_DESCRIPTION,
    SEASON_DESCRIPTION,
    DaysAgoOption,
    LocationOption,
    NoteOption,
    RetinueOption,
    ScenarioOption,
    SeasonOption,
)
from bot.ui.paging import build_page, build_page_buttons, get_page_history, get_season_history, mark_page_update
from bot.ui.replies import Reply, build_embed, build_notice
from rules.model.actions import ScheduleBattle
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.ids import parse_id
from rules.tables.locations import get_location
from rules.text import format_count

_PAGE_SIZE = 6
_MAX_PAGE_LENGTH = 4000


class BattlesCog(FeatureCog):
    @command()
    @describe(
        opponent="Who you will play",
        opponent_retinue=OPPONENT_RETINUE_DESCRIPTION,
        scenario=SCENARIO_DESCRIPTION,
        location="Where it is played; if left out, the scenario or the dice decide",
        days_ago=DAYS_AGO_DESCRIPTION,
        note="Anything to remember about it",
        retinue=RETINUE_DESCRIPTION,
    )
    async def battle(
        self,
        interaction: Interaction,
        opponent: discord.User | None = None,
        opponent_retinue: RetinueOption = None,
        scenario: ScenarioOption = None,
        location: LocationOption = None,
        days_ago: DaysAgoOption | None = None,
        note: NoteOption = "",
        retinue: RetinueOption = None,
    ) -> None:
        """Set a game up, or pair two players."""

        async def parse_options() -> Submission:
            campaign = await get_campaign(interaction)
            retinues = [opponent_retinue] if opponent_retinue else []
            action = ScheduleBattle(
                opponents=campaign.get_opponent_sides(get_selected_players(interaction), retinues),
                location=get_location(location, campaign.rules) if location else None,
                days_ago=days_ago,
                note=note,
                scenario=campaign.get_scenario(scenario) if scenario else None,
            )
            return Submission(action, retinue)

        await respond_to_interaction(interaction, parse_options(), public=True)

    @command()
    @describe(retinue="Only this retinue's battles", season=SEASON_DESCRIPTION, public=PUBLIC_DESCRIPTION)
    async def battles(
        self, interaction: Interaction, retinue: RetinueOption = None, season: SeasonOption = None, public: bool = False
    ) -> None:
        """See the season's games, and who has yet to roll."""
        await respond_to_query(interaction, build_battles_reply(interaction, retinue, season), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {BattlesPagePayload: handle_page_button}


async def build_battles_reply(interaction: Interaction, retinue: str | None, season: str | None) -> Reply:
    history, season_token = await get_season_history(interaction, season)
    campaign = history.campaign
    retinue_id = campaign.get_retinue(retinue).id if retinue else None
    page = BattlesPagePayload(season_token=season_token, season=campaign.season, retinue=retinue_id, start=0)
    return await _build_page_reply(campaign, page, interaction.created_at)


async def handle_page_button(page: BattlesPagePayload, interaction: Interaction) -> Reply:
    history = await get_page_history(interaction, page)
    return mark_page_update(interaction, await _build_page_reply(history.campaign, page, interaction.created_at))


async def _build_page_reply(campaign: Campaign, page: BattlesPagePayload, now: datetime) -> Reply:
    battles = await asyncio.to_thread(_list_battles, campaign, page.retinue, now)
    if not battles:
        return build_notice("No battle is recorded yet. /survive reports one, and /battle sets one up.")
    blocks = (format_battle_block(campaign, battle) for battle in battles[page.start :])
    shown = build_page(blocks, max_blocks=_PAGE_SIZE, max_length=_MAX_PAGE_LENGTH)
    build_payload = partial(BattlesPagePayload, page.season_token, page.season, page.retinue)
    subject = campaign.retinues[page.retinue].name if page.retinue else campaign.name
    embed = build_embed(f"Battles of {subject}", join_blocks(shown), footer=format_count(len(battles), "battle"))
    return Reply([embed], build_page_buttons(build_payload, page.start, len(shown), len(battles)))


def _list_battles(campaign: Campaign, retinue_id: int | None, now: datetime) -> list[Battle]:
    """Return the battles of the season, and those of the last that were open during it, newest first."""
    battles = []
    for battle in campaign.battles.iter_battles():
        is_current = parse_id(battle.entry_ids[-1])[0] == campaign.season or bool(battle.waiting_seats)
        if is_current and (not retinue_id or any(seat.side.retinue_id == retinue_id for seat in battle.playing_seats)):
            battles.append(battle)
    return sorted(battles, key=lambda battle: (battle.played_at or now, battle.id), reverse=True)
