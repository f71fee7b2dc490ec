"""Exporting ledgers, and verifying and importing export files."""

import asyncio
import gzip
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from bot.ledger import hash_chain
from bot.ledger.export_format import ExportReader, encode_entry, encode_footer, encode_header
from bot.ledger.hash_chain import IntegrityProblem
from bot.ledger.verify import ProgressCallback, VerificationError, VerificationReport, format_problems, ignore_progress
from bot.storage import erasure
from bot.storage.schema import EntryRow
from bot.storage.store import Store
from rules.model.campaign import Campaign

# A season is verified in memory. One above a limit counts as corrupted, so that other guilds can still be imported.
MAX_SEASON_ENTRIES = 100_000
MAX_SEASON_CHARACTERS = 128 * 2**20
MAX_ERRORS = 10_000  # across all guilds; reading stops above it


async def export_ledgers(
    store: Store, guild_ids: Iterable[int], progress: ProgressCallback = ignore_progress
) -> AsyncIterator[list[bytes]]:
    """Yield the export's lines, one season per batch. Rows are not verified, so a corrupted ledger exports too."""
    entry_count = 0
    yield [encode_header()]
    for guild_id in sorted(guild_ids):
        async with store.open_reader(snapshot=True) as reader:
            seasons = [await reader.get_entry_rows(guild_id, season) for season in await reader.list_seasons(guild_id)]
        for rows in seasons:
            yield await asyncio.to_thread(list, map(encode_entry, rows))
            entry_count += len(rows)
            progress(len(rows))
    yield [encode_footer(entry_count)]


def compress_lines(lines: Sequence[bytes]) -> bytes:
    """Return `lines` as one gzip member. Members can be stored as separate parts, or concatenated."""
    return gzip.compress(b"".join(lines), compresslevel=4, mtime=0)


def verify_files(paths: Sequence[Path], progress: ProgressCallback) -> list[VerificationReport]:
    """Return the audit of each guild in the export at `paths`. Raise `VerificationError` if the export is malformed."""
    audits: dict[int, VerificationReport] = {}
    for rows, _ in _verify_seasons(paths, audits):
        progress(len(rows))
    return list(audits.values())


async def import_files(
    store: Store, paths: Sequence[Path], only_guild_id: int | None, skip_corrupted: bool, progress: ProgressCallback
) -> list[VerificationReport]:
    """Import the selected ledgers in one transaction, and return their audits.

    Raise `VerificationError` if one already exists in `store`, or is corrupted while `skip_corrupted` is False.
    """
    async with store.open_reader() as reader:
        erased_guild_ids = await reader.list_guilds_being_erased()
    for guild_id in erased_guild_ids:
        await erasure.finish_erasure(store, guild_id)

    audits: dict[int, VerificationReport] = {}
    written_guild_ids: set[int] = set()
    async with store.begin_transaction() as transaction:
        for rows, campaign in _verify_seasons(paths, audits):
            guild_id = rows[0].guild_id
            if campaign and only_guild_id in (None, guild_id) and not audits[guild_id].problems:
                if guild_id not in written_guild_ids and await transaction.get_head_row(guild_id):
                    raise VerificationError(
                        f"Server {guild_id} already has a ledger here, and import never overwrites."
                    )
                log_cursor = hash_chain.build_log_cursor(
                    guild_id, campaign, last_sent_number=campaign.last_entry_number
                )
                await transaction.save_rows([*rows, *hash_chain.build_balance_rows(guild_id, campaign), log_cursor])
                written_guild_ids.add(guild_id)
            progress(len(rows))

        selected_audits = [audit for audit in audits.values() if only_guild_id in (None, audit.guild_id)]
        if only_guild_id and not selected_audits:
            raise VerificationError(f"{paths[0]} contains no ledger for server {only_guild_id}.")
        errors = format_problems(selected_audits)
        if errors and not skip_corrupted:
            raise VerificationError(*errors, "To skip the damaged servers, add --despite-damage.")
        for audit in selected_audits:
            if audit.problems and audit.guild_id in written_guild_ids:
                await transaction.erase_guild(audit.guild_id)  # deletes the seasons that precede the corrupted one
    return selected_audits


def _verify_seasons(
    paths: Sequence[Path], audits: dict[int, VerificationReport]
) -> Iterator[tuple[list[EntryRow], Campaign | None]]:
    """Yield each season's rows and state (None if corrupted), and record the results in `audits`."""
    # A redaction follows the entries that it covers, so redactions are collected in a separate pass.
    rows_by_guild = groupby(ExportReader(paths).read_rows(), lambda row: row.guild_id)
    redactions = {guild_id: found for guild_id, rows in rows_by_guild if (found := hash_chain.collect_redactions(rows))}
    reader = ExportReader(paths)
    error_count = 0
    for (guild_id, season), season_rows in groupby(reader.read_rows(), lambda row: (row.guild_id, row.season)):
        audit = audits.setdefault(guild_id, VerificationReport(guild_id, redactions=redactions.get(guild_id, {})))
        previous_error_count = len(audit.problems)
        rows = _collect_rows(season_rows)
        if rows is None:
            limits = f"{MAX_SEASON_ENTRIES:,} entries or {MAX_SEASON_CHARACTERS // 2**20} MiB"
            audit.add_problems(IntegrityProblem(season, None, f"is larger than {limits}, the limit"))
        else:
            yield rows, audit.verify_season(rows)
        error_count += len(audit.problems) - previous_error_count
        if error_count > MAX_ERRORS:
            raise VerificationError(
                *format_problems([audit]), f"The export has more than {MAX_ERRORS:,} errors, the limit."
            )
    if reader.footer_error:
        raise VerificationError(*format_problems(audits.values()), reader.footer_error)


def _collect_rows(season_rows: Iterable[EntryRow]) -> list[EntryRow] | None:
    """Return `season_rows` as a list, or None as soon as they exceed a season limit."""
    rows = []
    character_count = 0
    for row in season_rows:
        rows.append(row)
        character_count += len(row.body) + len(row.hash)
        if len(rows) > MAX_SEASON_ENTRIES or character_count > MAX_SEASON_CHARACTERS:
            return None
    return rows
