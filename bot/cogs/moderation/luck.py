"""The Luck button of `/audit`: dice statistics for each retinue."""

import asyncio
from functools import partial

from bot.cogs.moderation.payloads import LuckPagePayload, ShowLuckPayload
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.ui.context import Interaction, acquire_job_slot
from bot.ui.markdown import BoldText, join_blocks, join_within_limit
from bot.ui.paging import build_page, build_page_buttons, get_page_history, mark_page_update
from bot.ui.replies import Reply, build_embed
from rules.projections.luck import LuckStatistics, compute_luck
from rules.text import format_count

_MIN_ROLL_COUNT = 5


class LuckCog(FeatureCog):
    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {ShowLuckPayload: show_luck, LuckPagePayload: handle_page_button}


async def handle_page_button(page: LuckPagePayload, interaction: Interaction) -> Reply:
    return mark_page_update(interaction, await show_luck(page, interaction))


async def show_luck(page: ShowLuckPayload | LuckPagePayload, interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    statistics = await asyncio.to_thread(compute_luck, await get_page_history(interaction, page))
    blocks = build_page(map(_format_statistics, statistics[page.start :]), max_blocks=8, max_length=3500)
    text = join_blocks(blocks) or "The bot has made no Survival or Shadow Market roll this season."
    footer = "Survival and Shadow Market rolls, allowing for scavengers. Table dice are left out."
    buttons = build_page_buttons(
        partial(LuckPagePayload, page.season_token, page.season), page.start, len(blocks), len(statistics)
    )
    return Reply([build_embed("Luck with the bot's dice", text, footer=footer)], buttons)


def _format_statistics(luck: LuckStatistics) -> str:
    return join_within_limit(
        [
            BoldText(luck.retinue.name),
            f"{format_count(luck.roll_count, 'roll')}: {_describe_z_score(luck)}",
            f"Average {luck.average:.1f}, expected {luck.expected_average:.1f}",
            f"Mishaps {luck.mishap_count}, expected {luck.expected_mishaps:.2f}",
            f"Bonuses {luck.bonus_count}, expected {luck.expected_bonuses:.2f}",
        ]
    )


def _describe_z_score(luck: LuckStatistics) -> str:
    adjective = "lucky" if luck.z_score > 0 else "unlucky"
    distance = abs(luck.z_score)
    if luck.roll_count < _MIN_ROLL_COUNT:
        return "too few to judge"
    if distance < 1:
        return "about as expected"
    if distance < 2:
        return f"a little {adjective}, well within chance"
    if distance < 3:
        return f"{adjective}, as fair dice sometimes are"
    return f"very {adjective}, which is rare with fair dice"
