"""`/export`: a season as a spreadsheet, or the whole verifiable ledger."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Literal

from discord.app_commands import command, describe

from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import FeatureCog
from bot.cogs.reports import spreadsheet
from bot.cogs.reports.workbook import build_workbook
from bot.ledger.export import compress_lines
from bot.ui.context import Interaction, acquire_job_slot, get_guild_id
from bot.ui.options import SeasonOption
from bot.ui.paging import get_season_history
from bot.ui.replies import Attachment, Button, Reply, build_embed
from rules.errors import ActionRejectedError

MAX_PART_BYTES = 24 * 2**20  # Discord caps a request at 25 MiB, whatever the guild's attachment limit
_EMPTY_LEDGER_MESSAGE = "Nothing is recorded yet, so there is nothing to export."


class ExportCog(FeatureCog):
    @command()
    @describe(
        format="CSV or Excel for a spreadsheet, or Ledger for every season with its hashes",
        season="An earlier season, as CSV or Excel",
    )
    async def export(
        self, interaction: Interaction, format: Literal["CSV", "Excel", "Ledger"] = "CSV", season: SeasonOption = None
    ) -> None:
        """Download the campaign."""
        await respond_to_query(interaction, build_export_reply(interaction, format, season))


async def build_export_reply(interaction: Interaction, format: str, season: str | None) -> Reply:
    if format == "Ledger":
        description = "Every season, with its hashes. Check it with warchest verify, or host it with warchest import."
        return build_files_reply("The ledger", description, await build_ledger_attachments(interaction))
    await acquire_job_slot(interaction)
    history, _ = await get_season_history(interaction, season)
    if not history.records:
        raise ActionRejectedError(_EMPTY_LEDGER_MESSAGE)
    rows = await asyncio.to_thread(spreadsheet.build_ledger_rows, history, interaction.created_at)
    encode: Callable[[Sequence[spreadsheet.SpreadsheetRow]], bytes]
    if format == "Excel":
        encode = partial(build_workbook, history)
        suffix = ".xlsx"
        description = "The standings, the rosters and the ledger, each on a sheet."
    else:
        encode = spreadsheet.encode_csv
        suffix = ".csv"
        description = (
            "One row for each entry. If your spreadsheet shows it as one column, use /export with format:Excel."
        )
    parts = await asyncio.to_thread(split_by_size, get_part_limit(interaction), rows, encode)
    return build_files_reply(
        history.campaign.name,
        description,
        _build_attachments(f"warchest-season-{history.campaign.season}", suffix, parts),
    )


async def build_ledger_attachments(interaction: Interaction) -> list[Attachment]:
    """Return the ledger as a verifiable export, split into parts that Discord accepts."""
    ledger = interaction.client.ledger
    guild = get_guild_id(interaction)
    await acquire_job_slot(interaction)
    if not await ledger.get_head_hash(guild):
        raise ActionRejectedError(_EMPTY_LEDGER_MESSAGE)
    lines = await ledger.export_lines(guild)
    parts = await asyncio.to_thread(split_by_size, get_part_limit(interaction), lines, compress_lines)
    return _build_attachments(f"warchest-{guild}", ".jsonl.gz", parts)


def get_part_limit(interaction: Interaction) -> int:
    return min(interaction.filesize_limit, MAX_PART_BYTES)


def build_files_reply(title: str, text: str, files: Sequence[Attachment], *last_buttons: Button) -> Reply:
    """Return one message for each of `files`, with `last_buttons` on the last."""
    replies = []
    for number, file in enumerate(files, 1):
        lines = [text]
        if len(files) > 1:
            lines.append(f"Part {number} of {len(files)}: keep them all.")
        replies.append(Reply([build_embed(title, *lines)], file=file))
    replies[-1].buttons = last_buttons
    replies[0].followups = replies[1:]
    return replies[0]


def split_by_size[T](limit: int, items: Sequence[T], encode: Callable[[Sequence[T]], bytes]) -> list[bytes]:
    """Encode `items` with `encode`, splitting them into parts of at most `limit` bytes where possible."""
    encoded = encode(items)
    if len(encoded) <= limit or len(items) == 1:
        return [encoded]
    chunk_size = ceil(len(items) / (len(encoded) // limit + 1))
    return [
        part
        for offset in range(0, len(items), chunk_size)
        for part in split_by_size(limit, items[offset : offset + chunk_size], encode)
    ]


def _build_attachments(stem: str, suffix: str, parts: list[bytes]) -> list[Attachment]:
    if len(parts) == 1:
        return [Attachment(stem + suffix, parts[0])]
    return [Attachment(f"{stem}-part{number:02}{suffix}", part) for number, part in enumerate(parts, 1)]
