"""The `/campaign prices` command: downloads, loads or clears the price list."""

import asyncio

import discord
from discord.app_commands import command, describe
from discord.ext import commands

from bot.cogs.gear.workbooks import build_price_workbook
from bot.cogs.pipeline.respond import handle_action, respond_to_interaction
from bot.cogs.pipeline.submission import Submission
from bot.ledger import access
from bot.spreadsheets.limits import MAX_FILE_BYTES, validate_limit
from bot.spreadsheets.prices import parse_price_list
from bot.spreadsheets.table import SheetReport
from bot.ui.context import Interaction, acquire_job_slot, get_caller, get_campaign
from bot.ui.markdown import join_within_limit
from bot.ui.replies import Attachment, Reply, build_embed
from bot.ui.uploads import download_attachment
from rules.errors import ActionRejectedError
from rules.model.actions import LoadPrices
from rules.text import format_count, truncate_text

_MAX_REPORT_LENGTH = 1500
_MAX_REPORT_LINE_LENGTH = 700


class PricesCommand(commands.Cog):
    @command()
    @describe(
        file="A CSV or workbook with the columns Item, Price and Shadow Market; leave it out to get the list",
        clear="Remove the price list",
    )
    async def prices(
        self, interaction: Interaction, file: discord.Attachment | None = None, clear: bool = False
    ) -> None:
        """Get the price list, or load one."""
        if file:
            await respond_to_interaction(interaction, load_prices(interaction, file, clear), public=True)
        elif clear:
            await handle_action(interaction, LoadPrices(items=()))
        else:
            await respond_to_interaction(interaction, send_prices(interaction), is_query=True)


async def send_prices(interaction: Interaction) -> Reply:
    await acquire_job_slot(interaction)
    items = list((await get_campaign(interaction)).price_list.values())
    status = f"{format_count(len(items), 'item')} listed." if items else "None is loaded, so the file has no rows."
    embed = build_embed("Your price list", status, "A moderator loads it with /campaign prices and its file option.")
    return Reply([embed], file=Attachment("prices.xlsx", await asyncio.to_thread(build_price_workbook, items)))


async def load_prices(interaction: Interaction, file: discord.Attachment, clear: bool) -> Submission:
    access.require_moderator(await get_campaign(interaction), get_caller(interaction), "load prices")
    if clear:
        raise ActionRejectedError("Give either file or clear, not both. A file replaces the whole list.")
    validate_limit(file.size, MAX_FILE_BYTES, "bytes")
    data = await download_attachment(interaction, file)
    sheet = await asyncio.to_thread(parse_price_list, data, file.filename, interaction.locale.value)
    return Submission(LoadPrices(items=sheet.items), extra_embeds=_render_report(sheet.report))


def _render_report(report: SheetReport) -> list[discord.Embed]:
    """Return an embed that lists what the reader ignored or guessed, or none if it read everything."""
    lines = [report.encoding_warning] if report.encoding_warning else []
    if "Shadow Market" not in report.columns:
        lines.append("There is no Shadow Market column, so every item is ordinary gear")
    lines += report.format_omissions()
    if not lines:
        return []
    lines = [truncate_text(line, _MAX_REPORT_LINE_LENGTH) for line in lines]
    return [build_embed("Check the file", join_within_limit(lines, _MAX_REPORT_LENGTH))]
