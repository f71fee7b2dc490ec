"""Read queries."""

from collections.abc import Collection, Sequence

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    bindparam,
    cast,
    exists,
    func,
    inspect,
    select,
    text,
    tuple_,
    type_coerce,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.storage.schema import (
    BalanceRow,
    EntryRow,
    GuildSuspension,
    LogCursor,
    StoredPayload,
    balances_table,
    build_erasure_marker,
    entries_table,
    log_cursors_table,
    stored_payloads_table,
    suspensions_table,
)

_PAGE_ROW_COUNT = 500  # rows per query, so that a long read yields to the event loop
_MIN_ENTRY_NUMBER = -(2**31)  # not 0, so that an entry whose number is corrupt is still read


def _is_integer(column: ColumnElement[int]) -> ColumnElement[bool]:
    """Return a condition that excludes rows whose `column` is not an integer, which SQLite corruption can cause."""
    return column == cast(column, BigInteger)


_TOMBSTONE = build_erasure_marker(0)
_IS_TOMBSTONE = (entries_table.c.season == _TOMBSTONE.season) & (entries_table.c.hash == _TOMBSTONE.hash)
_SELECT_HEAD = (
    select(entries_table)
    .where(entries_table.c.guild_id == bindparam("guild"))
    .order_by(entries_table.c.season.desc(), entries_table.c.number.desc())
    .limit(1)
)
_SELECT_SEASON_ROWS = (
    select(entries_table)
    .where(entries_table.c.guild_id == bindparam("guild"), entries_table.c.season == bindparam("season"))
    .where(entries_table.c.number > bindparam("after"), _is_integer(entries_table.c.number))
    .order_by(entries_table.c.number)
    .limit(_PAGE_ROW_COUNT)
)
_SELECT_SUSPENSION = select(suspensions_table).where(suspensions_table.c.guild_id == bindparam("guild"))
_SELECT_PAYLOAD = (
    select(stored_payloads_table.c.contents)
    .filter_by(guild_id=bindparam("guild"), key=bindparam("key"))
    .where(stored_payloads_table.c.held_at > bindparam("since"))
)


class Reader:
    """Runs queries on one connection. Those on `entries` and `balances` work at every schema revision."""

    def __init__(self, connection: AsyncConnection) -> None:
        self.connection = connection

    async def get_revision(self) -> str | None:
        """Return the schema revision, or None for an empty database."""
        if not await self.connection.run_sync(lambda sync: inspect(sync).has_table("alembic_version")):
            return None
        revision: str | None = await self.connection.scalar(text("SELECT version_num FROM alembic_version"))
        return revision

    async def list_guilds(self) -> list[int]:
        """Return the sorted ids of the guilds that have a ledger and no tombstone."""
        tombstoned_guilds = await self.list_guilds_being_erased()
        return [
            guild for guild in await self._select_distinct(entries_table.c.guild_id) if guild not in tombstoned_guilds
        ]

    async def list_guilds_being_erased(self) -> list[int]:
        return await self._select_distinct(entries_table.c.guild_id, _IS_TOMBSTONE)

    async def find_guilds_containing(self, digits: str) -> list[int]:
        """Return the ids of the guilds with an entry whose body contains `digits`."""
        return await self._select_distinct(entries_table.c.guild_id, entries_table.c.body.contains(digits))

    async def is_being_erased(self, guild: int) -> bool:
        return bool(
            await self.connection.scalar(select(exists().where(entries_table.c.guild_id == guild, _IS_TOMBSTONE)))
        )

    async def list_seasons(self, guild: int) -> list[int]:
        """Return the sorted season numbers of `guild`."""
        if await self.is_being_erased(guild):
            return []
        return await self._select_distinct(entries_table.c.season, entries_table.c.guild_id == guild)

    async def _select_distinct(self, column: ColumnElement[int], *conditions: ColumnElement[bool]) -> list[int]:
        # Selecting the column without the schema's cast lets SQLite use a skip-scan of the index.
        query = select(type_coerce(column, BigInteger)).where(_is_integer(column), *conditions).distinct()
        return sorted(await self.connection.scalars(query))

    async def count_entries(self, guild: int) -> int:
        return await self.connection.scalar(select(func.count()).where(entries_table.c.guild_id == guild)) or 0

    async def get_head_row(self, guild: int) -> EntryRow | None:
        """Return the last row of `guild`: its latest entry, or its tombstone during an erasure."""
        result = await self.connection.execute(_SELECT_HEAD, {"guild": guild})
        return next(map(EntryRow._make, result), None)

    async def get_row_before_season(self, guild: int, season: int) -> EntryRow | None:
        """Return the entry that precedes the first entry of `season`."""
        result = await self.connection.execute(_SELECT_HEAD.where(entries_table.c.season < season), {"guild": guild})
        return next(map(EntryRow._make, result), None)

    async def get_entry_rows(self, guild: int, season: int, after: int = _MIN_ENTRY_NUMBER) -> list[EntryRow]:
        """Return the entries of `season` whose number is greater than `after`, in order."""
        rows: list[EntryRow] = []
        while True:
            result = await self.connection.execute(
                _SELECT_SEASON_ROWS, {"guild": guild, "season": season, "after": after}
            )
            page = list(map(EntryRow._make, result))
            rows += page
            if len(page) < _PAGE_ROW_COUNT:
                return rows
            after = page[-1].number

    async def get_rows_without_interaction(self, guild: int) -> list[EntryRow]:
        """Return the entries that have no interaction id, in order. They include every redaction."""
        query = select(entries_table).where(entries_table.c.interaction_id.is_(None), entries_table.c.guild_id == guild)
        rows = map(EntryRow._make, await self.connection.execute(query))
        return sorted(rows, key=lambda row: (row.season, row.number))

    async def get_opening_rows(self, guild: int, seasons: Collection[int]) -> list[EntryRow]:
        """Return the first entry of each of `seasons`, newest first."""
        query = select(entries_table).where(
            entries_table.c.guild_id == guild, entries_table.c.season.in_(seasons), entries_table.c.number == 1
        )
        return list(map(EntryRow._make, await self.connection.execute(query.order_by(entries_table.c.season.desc()))))

    async def get_interaction_hashes(self, guild: int, interactions: Collection[int]) -> dict[int, str]:
        """Return the entry hash by interaction id, for those of `interactions` that are recorded."""
        query = select(entries_table.c.interaction_id, entries_table.c.hash).where(
            entries_table.c.interaction_id.in_(interactions), entries_table.c.guild_id == guild
        )
        return {row.interaction_id: row.hash for row in await self.connection.execute(query)}

    async def get_balances(self, guild: int, season: int) -> list[BalanceRow]:
        query = select(balances_table).where(balances_table.c.guild_id == guild, balances_table.c.season == season)
        return list(map(BalanceRow._make, await self.connection.execute(query)))

    async def get_suspension(self, guild: int) -> GuildSuspension | None:
        result = await self.connection.execute(_SELECT_SUSPENSION, {"guild": guild})
        return next(map(GuildSuspension._make, result), None)

    async def get_stored_payload(self, guild: int, key: str, since: float) -> bytes | None:
        """Return the payload for `key`, or None unless it was stored after the Unix time `since`."""
        contents: bytes | None = await self.connection.scalar(
            _SELECT_PAYLOAD, {"guild": guild, "key": key, "since": since}
        )
        return contents

    async def list_stored_payloads(self) -> list[StoredPayload]:
        return list(map(StoredPayload._make, await self.connection.execute(select(stored_payloads_table))))

    async def get_log_cursor(self, guild: int) -> LogCursor | None:
        result = await self.connection.execute(select(log_cursors_table).filter_by(guild_id=guild))
        return next(map(LogCursor._make, result), None)

    async def get_guilds_with_log_backlog(self) -> Sequence[int]:
        """Return the ids of the guilds with entries not yet sent to their log channel."""
        has_unsent_entries = exists().where(
            entries_table.c.guild_id == log_cursors_table.c.guild_id,
            tuple_(entries_table.c.season, entries_table.c.number)
            > tuple_(log_cursors_table.c.season, log_cursors_table.c.number),
        )
        query = select(log_cursors_table.c.guild_id).where(
            log_cursors_table.c.channel_id.is_not(None), has_unsent_entries
        )
        return (await self.connection.scalars(query)).all()
