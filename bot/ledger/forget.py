"""Removal of a member's id and names from the stored ledgers.

A redacted entry keeps its original hash, so the chain and the posted cards stay valid. A new entry lists the digest
of each redacted body, and verification accepts exactly those.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import batched

from msgspec.structs import replace

from bot.ledger import hash_chain
from bot.ledger.member_names import collect_names
from bot.ledger.redaction import AmbiguousMatch, MatchId, Redactor, allocate_placeholder
from bot.ledger.verify import (
    ProgressCallback,
    VerificationError,
    VerificationReport,
    format_problems,
    ignore_progress,
    verify_guild_with_reader,
)
from bot.storage.cards import mark_cards_pending
from bot.storage.queries import Reader
from bot.storage.schema import BalanceRow, EntryRow
from bot.storage.store import Store
from bot.storage.transaction import Transaction
from rules.base import Member, MemberId
from rules.model.actions import ForgetMember
from rules.model.entry import Entry
from rules.model.events import Redacted, RedactedBody

_HOST_ACTOR = Member(id="0", name="Warchest")
_MAX_BODIES_PER_ENTRY = 20_000  # keeps the entry far below the line length limit of an export


@dataclass(frozen=True, kw_only=True)
class MemberTarget:
    """A member's id and recorded display names, in every ledger that contains the id."""

    member_id: int


@dataclass(frozen=True, kw_only=True)
class NamesTarget:
    """Names in one ledger, which need not contain the id of the member who used them."""

    guild_id: int
    names: tuple[str, ...]


type Target = MemberTarget | NamesTarget


@dataclass(frozen=True, kw_only=True)
class GuildReport:
    """The result of redacting one ledger."""

    guild_id: int
    redacted_count: int
    pending_matches: list[AmbiguousMatch]
    protected_texts: set[str]


@dataclass
class ForgetReport:
    """The result of redacting every ledger of a target."""

    guilds: list[GuildReport] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # the names that were searched for
    failed_audits: list[VerificationReport] = field(
        default_factory=list
    )  # skipped: a redaction would validate corrupt bodies


async def preview_forget(store: Store, target: Target, progress: ProgressCallback = ignore_progress) -> ForgetReport:
    """Return the report of `forget_target` with no accepted match, without locking or writing."""
    async with store.open_reader(snapshot=True) as reader:
        report = ForgetReport()
        guild_ids = await _find_guild_ids(reader, target)
        for guild_id in await _scan_ledgers(reader, guild_ids, target, report, progress):
            _redact_rows(await _read_all_rows(reader, guild_id), target, (), report)
    return report


async def forget_target(
    store: Store,
    target: Target,
    accepted_matches: Collection[MatchId] = (),
    progress: ProgressCallback = ignore_progress,
) -> ForgetReport:
    """Redact `target` in one transaction. A match in text written since `preview_forget` is reported as pending."""
    report = ForgetReport()
    async with store.begin_transaction() as transaction:
        guild_ids = await _find_guild_ids(transaction, target)
        await transaction.lock_ledgers(guild_ids)
        for guild_id in await _scan_ledgers(transaction, guild_ids, target, report, progress):
            rows = await _read_all_rows(transaction, guild_id)
            changed_rows = _redact_rows(rows, target, accepted_matches, report)
            if changed_rows:
                await transaction.replace_bodies(changed_rows)
                await transaction.save_rows(_build_redaction_rows(changed_rows, head=rows[-1]))
                await _update_balances(transaction, guild_id)
                await mark_cards_pending(transaction, guild_id)

        stale_guild_ids = {guild.guild_id for guild in report.guilds if guild.redacted_count}
        if isinstance(target, MemberTarget):
            stale_guild_ids.update(guild_ids, await _find_guild_ids_by_button(transaction, target.member_id))
        for guild_id in stale_guild_ids:
            await transaction.trim_stored_payloads(guild_id, keep=0)
    return report


def _get_member_id(target: Target) -> MemberId | None:
    return str(target.member_id) if isinstance(target, MemberTarget) else None


async def _find_guild_ids(reader: Reader, target: Target) -> list[int]:
    if isinstance(target, NamesTarget):
        return [target.guild_id]
    return await reader.find_guilds_containing(str(target.member_id))


async def _find_guild_ids_by_button(reader: Reader, member_id: int) -> set[int]:
    """Return the guilds with a stored button that contains `member_id`, in either MessagePack encoding."""
    encodings = (str(member_id).encode(), member_id.to_bytes(8))
    buttons = await reader.list_stored_payloads()
    return {button.guild_id for button in buttons if any(encoding in button.contents for encoding in encodings)}


async def _scan_ledgers(
    reader: Reader, guild_ids: Sequence[int], target: Target, report: ForgetReport, progress: ProgressCallback
) -> list[int]:
    """Return the `guild_ids` whose ledgers verify, and fill in `report.names` and `report.failed_audits`."""
    valid_guild_ids = []
    for guild_id in guild_ids:
        audit = await verify_guild_with_reader(reader, guild_id, progress)
        if audit.problems:
            report.failed_audits.append(audit)
        elif audit.entry_count:
            valid_guild_ids.append(guild_id)

    if isinstance(target, NamesTarget):
        report.names.update(target.names)
        return valid_guild_ids
    # A display name recorded in one guild may have been typed in another.
    for guild_id in valid_guild_ids:
        entries = [hash_chain.decode_body(row.body).entry for row in await _read_all_rows(reader, guild_id)]
        report.names |= collect_names(entries, _get_member_id(target)).display_names
    return valid_guild_ids


def _redact_rows(
    rows: Sequence[EntryRow], target: Target, accepted_matches: Collection[MatchId], report: ForgetReport
) -> list[EntryRow]:
    """Return the `rows` of one ledger that change, with their new bodies, and add the ledger to `report.guilds`."""
    bodies = [hash_chain.decode_body(row.body) for row in rows]
    redactor = Redactor(
        [body.entry for body in bodies],
        member_id=_get_member_id(target),
        names=report.names,
        placeholder=allocate_placeholder(rows),
        accepted_matches=accepted_matches,
    )
    changed_rows = []
    for row, body in zip(rows, bodies, strict=True):
        if isinstance(body.entry.action, ForgetMember):
            continue  # it names no member, and must keep matching its own hash
        entry = redactor.redact_entry(body.entry)
        if entry != body.entry:
            changed_rows.append(row._replace(body=hash_chain.encode_body(replace(body, entry=entry)).decode()))

    if changed_rows or redactor.pending_matches or redactor.protected_texts:
        guild_report = GuildReport(
            guild_id=rows[0].guild_id,
            redacted_count=len(changed_rows),
            pending_matches=list(redactor.pending_matches.values()),
            protected_texts=redactor.protected_texts,
        )
        report.guilds.append(guild_report)
    return changed_rows


def _build_redaction_rows(changed_rows: Sequence[EntryRow], head: EntryRow) -> list[EntryRow]:
    """Return the rows to append after `head`, which list the digests of `changed_rows`."""
    bodies = [
        RedactedBody(season=row.season, number=row.number, digest=hash_chain.compute_hash(row.body))
        for row in changed_rows
    ]
    rows = []
    for batch in batched(bodies, _MAX_BODIES_PER_ENTRY, strict=False):
        entry = Entry(
            season=head.season,
            number=head.number + 1,
            at=datetime.now(UTC),
            actor=_HOST_ACTOR,
            action=ForgetMember(),
            facts=(Redacted(bodies=batch),),
        )
        head, _ = hash_chain.hash_entry(head.guild_id, None, head.hash, entry)
        rows.append(head)
    return rows


async def _update_balances(transaction: Transaction, guild_id: int) -> None:
    """Store the balances of the redacted ledger.

    Raises `VerificationError` if it fails to verify or an amount has changed.
    """
    audit = VerificationReport(
        guild_id, redactions=hash_chain.collect_redactions(await transaction.get_rows_without_interaction(guild_id))
    )
    for season in await transaction.list_seasons(guild_id):
        campaign = audit.verify_season(await transaction.get_entry_rows(guild_id, season))
        balances = hash_chain.build_balance_rows(guild_id, campaign) if campaign else []
        stored_balances = await transaction.get_balances(guild_id, season)
        if audit.problems or _get_amounts(balances) != _get_amounts(stored_balances):
            message = f"Redacting server {guild_id} would change the state of season {season}. Nothing was changed."
            raise VerificationError(*format_problems([audit]), message)
        await transaction.save_rows(balances)


def _get_amounts(balances: Sequence[BalanceRow]) -> set[tuple[int, int, int, bool]]:
    return {(balance.retinue_id, balance.crowns, balance.relics, balance.retired) for balance in balances}


async def _read_all_rows(reader: Reader, guild_id: int) -> list[EntryRow]:
    return [
        row for season in await reader.list_seasons(guild_id) for row in await reader.get_entry_rows(guild_id, season)
    ]
