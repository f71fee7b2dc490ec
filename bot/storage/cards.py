"""Statements on the `cards` table, which is the outbox."""

from collections.abc import Collection
from functools import cache
from importlib import import_module

from sqlalchemy import ColumnElement, Insert, bindparam, delete, exists, literal_column, select, text, update, values
from sqlalchemy.dialects import sqlite

from bot.storage.queries import Reader
from bot.storage.schema import HASH_PREFIX_LENGTH, CardRow, cards_table, entries_table
from bot.storage.transaction import Transaction

_IS_PENDING = text("is_pending")  # spelled as in the partial index, or SQLite would not use that


async def list_guilds_with_pending_cards(reader: Reader) -> list[int]:
    return list(await reader.connection.scalars(select(cards_table.c.guild_id).where(_IS_PENDING).distinct()))


async def get_pending_cards(reader: Reader, guild: int) -> list[CardRow]:
    result = await reader.connection.execute(select(cards_table).where(cards_table.c.guild_id == guild, _IS_PENDING))
    return list(map(CardRow._make, result))


async def get_cards(reader: Reader, guild: int, season: int, first_number: int, last_number: int) -> list[CardRow]:
    """Return the cards of `season` from `first_number` to `last_number`, inclusive."""
    return await _select_season_cards(reader, guild, season, cards_table.c.number.between(first_number, last_number))


async def get_unshown_cards(reader: Reader, guild: int, season: int) -> list[CardRow]:
    return await _select_season_cards(reader, guild, season, ~cards_table.c.is_shown)


async def get_outdated_cards(reader: Reader, guild: int, season: int) -> list[CardRow]:
    """Return the posted cards of `season` that have no digest, because their last edit failed."""
    condition = cards_table.c.message_id.is_not(None) & cards_table.c.digest.is_(None)
    return await _select_season_cards(reader, guild, season, condition)


async def _select_season_cards(
    reader: Reader, guild: int, season: int, condition: ColumnElement[bool]
) -> list[CardRow]:
    query = select(cards_table).filter_by(guild_id=guild, season=season).where(condition)
    return list(map(CardRow._make, await reader.connection.execute(query)))


async def save_cards(transaction: Transaction, cards: Collection[CardRow]) -> None:
    """Upsert `cards`, except those whose entry has been erased."""
    await transaction.lock_ledgers({card.guild_id for card in cards})
    statement = _build_conditional_upsert(transaction.connection.dialect.name)
    await transaction.execute_inserts({statement: cards})


async def mark_cards_pending(transaction: Transaction, guild: int) -> None:
    """Make the bot compare every posted card of `guild` with the ledger."""
    statement = update(cards_table).filter_by(guild_id=guild).where(cards_table.c.message_id.is_not(None))
    await transaction.connection.execute(statement.values(is_pending=True))


async def delete_unposted_cards(transaction: Transaction) -> None:
    """Delete the rows of all cards that are waiting to be posted."""
    await transaction.connection.execute(delete(cards_table).where(_IS_PENDING, ~cards_table.c.is_shown))


@cache
def _build_conditional_upsert(dialect: str) -> Insert:
    parameters = tuple(bindparam(column.name, type_=column.type) for column in cards_table.c)
    # The WITH is in a subquery, because sqlite3 would not open a transaction for a statement that starts with one.
    cards = select(values(*cards_table.c).data([parameters]).cte("saved", nesting=True)).subquery()
    has_entry = exists().where(
        entries_table.c.guild_id == cards.c.guild_id,
        entries_table.c.season == cards.c.season,
        entries_table.c.number == cards.c.number,
        literal_column(f"substr(entries.hash, 1, {HASH_PREFIX_LENGTH})") == cards.c.hash_prefix,
    )
    statement: sqlite.Insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(cards_table)
    statement = statement.from_select(cards_table.c.keys(), select(cards).where(has_entry))
    changes = {column.name: statement.excluded[column.name] for column in cards_table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(cards_table.primary_key), set_=changes)
