"""Table definitions, each with a row type whose fields are in column order."""

from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    cast,
    text,
    type_coerce,
)

SCHEMA_REVISION = "0004"  # the newest migration
CARDS_REVISION = "0004"  # the migration that creates `cards_table`
HASH_PREFIX_LENGTH = 12  # as in a card's footer

metadata = MetaData()


# SQLite does not enforce column types, so corruption can leave invalid UTF-8, or text in an integer column.
# These types coerce such a value to the declared type, and ledger verification then reports it.
# Otherwise the query would raise, and every backup and export would fail.
class _LenientText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def column_expression(self, column: ColumnElement[str]) -> ColumnElement[str]:
        return type_coerce(cast(column, LargeBinary), self)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str:
        return (value or b"").decode(errors="replace")


class _LenientInteger(TypeDecorator[int]):
    impl = Integer
    cache_ok = True

    def column_expression(self, column: ColumnElement[int]) -> ColumnElement[int]:
        return cast(column, Integer)


class _LenientLong(_LenientInteger):
    impl = BigInteger
    cache_ok = True


_Text = Text().with_variant(_LenientText(), "sqlite")
_Integer = Integer().with_variant(_LenientInteger(), "sqlite")
_Long = BigInteger().with_variant(_LenientLong(), "sqlite")


class EntryRow(NamedTuple):
    """A stored entry. `body` is authoritative, and every other column is derived from it."""

    guild_id: int
    season: int
    number: int
    interaction_id: int | None
    hash: str
    body: str


def build_erasure_marker(guild: int) -> EntryRow:
    """Return the tombstone row that is stored in `entries_table` while the ledger of `guild` is being deleted.

    It sorts after every entry, so readers and writers get it as the head without an extra query.
    """
    return EntryRow(guild_id=guild, season=2**31 - 1, number=0, interaction_id=None, hash="being erased", body="")


entries_table = Table(
    "entries",
    metadata,
    Column("guild_id", _Long, primary_key=True),
    Column("season", _Integer, primary_key=True),
    Column("number", _Integer, primary_key=True),
    Column("interaction_id", _Long),
    Column("hash", _Text, nullable=False),
    Column("body", _Text, nullable=False),  # never JSONB, which would not preserve the hashed bytes
    UniqueConstraint("interaction_id", "guild_id", name="one_entry_per_interaction"),
)


class BalanceRow(NamedTuple):
    """A row behind the `treasuries` view. Verification checks it, and commands never read it."""

    guild_id: int
    season: int
    retinue_id: int
    owner_id: int
    name: str
    crowns: int
    relics: int
    retired: bool


balances_table = Table(
    "balances",
    metadata,
    Column("guild_id", _Long, primary_key=True),
    Column("season", _Integer, primary_key=True),
    Column("retinue_id", _Long, primary_key=True),
    Column("owner_id", _Long, nullable=False),
    Column("name", _Text, nullable=False),
    Column("crowns", _Long, nullable=False),
    Column("relics", _Long, nullable=False),
    Column("retired", Boolean, nullable=False),
)


class LogCursor(NamedTuple):
    """The cursor of a guild's log channel. `season` and `number` identify the last entry sent."""

    guild_id: int
    channel_id: int | None
    season: int
    number: int


log_cursors_table = Table(
    "log_places",
    metadata,
    Column("guild_id", _Long, primary_key=True, autoincrement=False),
    Column("channel_id", _Long),
    Column("season", _Integer, nullable=False),
    Column("number", _Integer, nullable=False),
)


class StoredPayload(NamedTuple):
    """A button payload that is too long for a custom id. The custom id contains `key` instead."""

    guild_id: int
    key: str
    held_at: float  # Unix time
    contents: bytes


stored_payloads_table = Table(
    "held_buttons",
    metadata,
    Column("guild_id", _Long, primary_key=True),
    Column("key", _Text, primary_key=True),
    Column("held_at", Double, nullable=False),
    Column("contents", LargeBinary, nullable=False),
)


class GuildSuspension(NamedTuple):
    """The suspension of a guild whose ledger is corrupt, which lasts until the whole ledger passes verification.

    `season` and `number` identify the latest entry known at the time, or are 0. A repaired ledger must contain it.
    """

    guild_id: int
    season: int
    number: int


suspensions_table = Table(
    "stops",
    metadata,
    Column("guild_id", _Long, primary_key=True, autoincrement=False),
    Column("season", _Integer, nullable=False),
    Column("number", _Integer, nullable=False),
)


class CardRow(NamedTuple):
    """The delivery state of an entry's card. The defaults describe an unposted card."""

    guild_id: int
    season: int
    number: int
    hash_prefix: str  # of the entry, so that a late write cannot apply to a new ledger after an erasure
    channel_id: int
    message_id: int | None = None  # None if the entry has no message of its own
    digest: int | None = None  # of the message's current rendering, if known
    is_shown: bool = False  # the entry has appeared in the channel, on its own card or in a post-game's summary
    is_pending: bool = True  # the card is unposted, or the cards that its entry changed are not yet redrawn


cards_table = Table(
    "cards",
    metadata,
    Column("guild_id", _Long, primary_key=True),
    Column("season", _Integer, primary_key=True),
    Column("number", _Integer, primary_key=True),
    Column("hash_prefix", _Text, nullable=False),
    Column("channel_id", _Long, nullable=False),
    Column("message_id", _Long),
    Column("digest", _Long),
    Column("is_shown", Boolean, nullable=False),
    Column("is_pending", Boolean, nullable=False),
    Index("pending_cards", "guild_id", sqlite_where=text("is_pending"), postgresql_where=text("is_pending")),
    sqlite_with_rowid=False,
)
