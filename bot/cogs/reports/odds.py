"""`/odds`: a table's rows with their exact probabilities."""

import asyncio
from collections.abc import Iterator
from itertools import islice

from discord.app_commands import command, describe
from msgspec.structs import replace

from bot.cogs.economy.embeds import format_market_terms
from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.reports.charts.odds import attach_odds_chart
from bot.cogs.reports.payloads import OddsPagePayload
from bot.ui.context import Interaction, acquire_job_slot, get_campaign
from bot.ui.formatting import format_effect
from bot.ui.markdown import BLANK_LINE, BoldText, format_balance_change, format_percent, join_within_limit
from bot.ui.options import PUBLIC_DESCRIPTION, ModifierOption, ScavengersOption, TableOption
from bot.ui.paging import build_page, build_page_buttons, mark_page_update
from bot.ui.replies import Reply, build_embed
from rules.model.events import Banked
from rules.model.roster import get_row_effects
from rules.tables.odds import Odds, compute_odds
from rules.tables.ruleset import Row, Ruleset
from rules.text import format_count, format_signed

_MAX_PAGE_ROWS = 40
_MAX_PAGE_LENGTH = 3700  # characters


class OddsCog(FeatureCog):
    @command()
    @describe(
        table="Which table",
        scavengers="With this many scavengers",
        modifier="With this modifier",
        public=PUBLIC_DESCRIPTION,
    )
    async def odds(
        self,
        interaction: Interaction,
        table: TableOption,
        scavengers: ScavengersOption = 0,
        modifier: ModifierOption = 0,
        public: bool = False,
    ) -> None:
        """See a table's rows and their exact chances."""
        page = OddsPagePayload(table=table, scavengers=scavengers, modifier=modifier, start=0)
        await respond_to_query(interaction, build_odds_reply(page, interaction), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {OddsPagePayload: handle_page_button}


async def handle_page_button(page: OddsPagePayload, interaction: Interaction) -> Reply:
    return mark_page_update(interaction, await build_odds_reply(page, interaction))


async def build_odds_reply(page: OddsPagePayload, interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    rules = (await get_campaign(interaction)).rules
    odds = await asyncio.to_thread(compute_odds, rules, page.table, page.scavengers, page.modifier)
    table = odds.table
    subtitle = format_count(page.scavengers, "scavenger") if table in rules.survival_tables else str(table.dice)
    if page.modifier:
        subtitle += f", modifier {format_signed(page.modifier)}"
    lines = [subtitle]
    if table in rules.survival_tables:
        lines.append(
            BoldText(f"Expect {float(odds.expected_relics):.3f} Relics and {float(odds.expected_crowns):.2f} Crowns")
        )
    elif table is rules.market:
        lines.append(BoldText(f"Expect 0 Relics and to lose {float(-odds.expected_crowns):.2f} Crowns"))
    start = page.start if page.start < len(odds.chances) else 0  # the table may have been replaced by a shorter one
    rows = build_page(islice(_format_rows(odds, rules), start, None), _MAX_PAGE_ROWS, _MAX_PAGE_LENGTH)
    buttons = build_page_buttons(lambda index: replace(page, start=index), start, len(rows), len(odds.chances))
    reply = Reply([build_embed(f"Odds: {table.name}", *lines, BLANK_LINE, *rows)], buttons)
    await attach_odds_chart(reply, odds, subtitle)
    return reply


def _format_rows(odds: Odds, rules: Ruleset) -> Iterator[str]:
    """Yield a markdown block for each row of `odds`, with its probability and rewards."""
    for row, chance in odds.chances:
        details = _format_market_row(row) if odds.table is rules.market else _format_rewards(row)
        heading = f"{row.range_label.replace('-', '–')} {row.name} · {format_percent(chance)}"
        lines = [BoldText(heading), details] if details else [heading]
        yield join_within_limit(lines, _MAX_PAGE_LENGTH)


def _format_rewards(row: Row) -> str:
    effects = [effect.claim or f"A fighter {format_effect(effect)}" for effect in get_row_effects(row)]
    banked = format_balance_change(Banked(crowns=row.crowns, relics=row.relics))
    return ", ".join(filter(None, [banked, *effects, row.text]))


def _format_market_row(row: Row) -> str:
    surcharge = f" + d6 × {row.surcharge} Crowns" if row.surcharge else ""
    loss = f"Lose d6 × {row.loss} Crowns. " if row.loss else ""
    return f"{loss}{format_market_terms(row.allowance, 0)}{surcharge}"
