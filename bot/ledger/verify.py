"""Verification of hashes, numbering, derived columns and balances."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.ledger import hash_chain
from bot.ledger.hash_chain import IntegrityProblem, LedgerCorruptedError, Redactions
from bot.storage.queries import Reader
from bot.storage.schema import BalanceRow, EntryRow, build_erasure_marker
from bot.storage.store import Store
from rules.model.campaign import Campaign
from rules.projections.history import History

ProgressCallback = Callable[[int], None]  # called with the number of entries done since its last call

MAX_PROBLEMS = 100  # reported per guild


def ignore_progress(_: int) -> None:
    """Discard a progress update. This is the default `ProgressCallback`."""


class VerificationError(Exception):
    """Raised when a database or an export fails verification. Each argument is one line of the message."""

    def __str__(self) -> str:
        return "\n".join(self.args)


@dataclass
class VerificationReport:
    """The verification result of one guild's ledger, accumulated season by season."""

    guild_id: int
    redactions: Redactions = field(default_factory=dict)
    problems: list[IntegrityProblem] = field(default_factory=list)
    entry_count: int = 0
    head: EntryRow | None = None  # the last entry checked, without its body
    is_complete: bool = True  # no season was left out

    def verify_season(
        self, rows: Sequence[EntryRow], stored: Sequence[BalanceRow] | None = None, cached_state: Campaign | None = None
    ) -> Campaign | None:
        """Verify the next season's `rows` and any `stored` balances. Return its state, or None if a row is corrupt.

        Every row is decoded and hashed. If the chain ends in the head hash of `cached_state`, the rows are the
        entries of that state, so they are not projected again.
        """
        season = rows[0].season
        expected_season = 1
        previous: str | None = ""
        if self.head:
            expected_season = self.head.season + 1
            previous = self.head.hash
        if season != expected_season:
            self.add_problems(
                IntegrityProblem(expected_season, None, f"is missing or out of order: season {season} comes instead")
            )
            previous = None
        self.entry_count += len(rows)
        self.head = rows[-1]._replace(body="")

        try:
            if cached_state and cached_state.head_hash == rows[-1].hash:
                hash_chain.verify_rows(rows, 0, previous, self.redactions)
                campaign = cached_state
            else:
                campaign = hash_chain.project_rows(History.create_empty(), rows, previous, self.redactions).campaign
        except LedgerCorruptedError as error:
            self.add_problems(*error.problems)
            return None
        if stored is not None:
            self.add_problems(*self._find_balance_problems(campaign, stored))
        return campaign

    def require_entry(self, season: int, number: int) -> None:
        """Add a problem if the ledger ends before entry `number` of `season`, as hashes cannot detect truncation."""
        reached = (self.head.season, self.head.number) if self.head else (0, 0)
        if reached < (season, number):
            self.add_problems(IntegrityProblem(season, number, "is missing from the end"))

    def add_problems(self, *problems: IntegrityProblem) -> None:
        self.problems += problems
        del self.problems[MAX_PROBLEMS:]

    def _find_balance_problems(self, campaign: Campaign, stored: Sequence[BalanceRow]) -> Iterator[IntegrityProblem]:
        mismatched = set(hash_chain.build_balance_rows(self.guild_id, campaign)).symmetric_difference(stored)
        names = {balance.retinue_id: balance.name for balance in mismatched}
        for retinue_id, name in sorted(names.items()):
            if retinue_id in campaign.retinues:
                name = campaign.retinues[retinue_id].name
            message = (
                f"has a stored balance for {name} that the entries up to #{campaign.last_entry_number} do not add up to"
            )
            yield IntegrityProblem(campaign.season, None, message)


def format_problems(audits: Iterable[VerificationReport]) -> list[str]:
    """Return one line for the host per problem in `audits`."""
    return [f"Server {report.guild_id}: {problem}" for report in audits for problem in report.problems]


async def verify_guild(store: Store, guild: int, progress: ProgressCallback = ignore_progress) -> VerificationReport:
    """Verify every season of `guild` in one database snapshot."""
    async with store.open_reader(snapshot=True) as reader:
        return await verify_guild_with_reader(reader, guild, progress)


async def verify_guild_with_reader(
    reader: Reader, guild: int, progress: ProgressCallback = ignore_progress
) -> VerificationReport:
    """Verify every season of `guild` in the snapshot or transaction of `reader`."""
    if await reader.is_being_erased(guild):
        return VerificationReport(guild)
    report = await _create_report(reader, guild)
    season = 0
    for season in await reader.list_seasons(guild):
        progress(await _verify_stored_season(reader, report, season))
    if await reader.count_entries(guild) != report.entry_count:
        report.add_problems(
            IntegrityProblem(season, None, "is followed by an entry whose season or number cannot be read")
        )
    return report


async def verify_season(reader: Reader, guild: int, season: int, cached_state: Campaign | None) -> VerificationReport:
    """Verify only `season` and the current season of `guild`, each with its link to the preceding season."""
    head = await reader.get_head_row(guild)
    if head is None or head == build_erasure_marker(guild):
        return VerificationReport(guild)
    report = await _create_report(reader, guild)
    selected_seasons = sorted({season, head.season})
    report.is_complete = len(selected_seasons) == head.season
    for number in selected_seasons:
        report.head = await reader.get_row_before_season(guild, number)
        if not await _verify_stored_season(reader, report, number, cached_state):
            report.add_problems(IntegrityProblem(number, None, "is missing"))
    if report.head != head._replace(body=""):
        report.add_problems(IntegrityProblem(head.season, None, "has an entry whose season or number cannot be read"))
    return report


async def _create_report(reader: Reader, guild: int) -> VerificationReport:
    redactions = await asyncio.to_thread(
        hash_chain.collect_redactions, await reader.get_rows_without_interaction(guild)
    )
    return VerificationReport(guild, redactions=redactions)


async def _verify_stored_season(
    reader: Reader, report: VerificationReport, season: int, cached_state: Campaign | None = None
) -> int:
    """Verify the stored `season`, add the result to `report`, and return its entry count."""
    rows = await reader.get_entry_rows(report.guild_id, season)
    if rows:
        balances = await reader.get_balances(report.guild_id, season)
        await asyncio.to_thread(report.verify_season, rows, balances, cached_state)
    return len(rows)


async def verify_all_guilds(store: Store, progress: ProgressCallback = ignore_progress) -> list[VerificationReport]:
    return [await verify_guild(store, guild, progress) for guild in await store.list_guilds()]
