"""Conversion between entries and rows. Each row's body contains the hash of the previous row."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from types import MappingProxyType
from typing import Literal

import msgspec
from msgspec.structs import replace

from bot.storage.schema import BalanceRow, EntryRow, LogCursor
from rules.base import FrozenStruct
from rules.model.campaign import Campaign, Retinue
from rules.model.entry import FORMAT_VERSION, Entry
from rules.model.events import Redacted, SeasonOpened, filter_events
from rules.projections.history import History, InvalidEntryError
from rules.text import truncate_text

# A redacted entry keeps its original hash. By season and number, this gives the digest that its body has now.
Redactions = Mapping[tuple[int, int], str]
NO_REDACTIONS: Redactions = MappingProxyType({})


class EntryBody(FrozenStruct):
    """The JSON that is hashed, stored and exported."""

    format: Literal[1, 2, 3]
    guild: str
    interaction: str | None
    previous: str
    entry: Entry


# The path to a season's name in an `EntryBody`. Decoding only these fields skips the carried rosters.
class _NamedEvent(msgspec.Struct):
    type: str
    name: str = ""


class _OpeningEntry(msgspec.Struct):
    facts: tuple[_NamedEvent, ...]


class _OpeningBody(msgspec.Struct):
    entry: _OpeningEntry


class IntegrityProblem(FrozenStruct):
    """An integrity error in an entry, or in a whole season if `entry_number` is None."""

    season: int
    entry_number: int | None
    message: str

    def __str__(self) -> str:
        if self.entry_number is None:
            return f"Season {self.season} {self.message}"
        return f"Season {self.season}, #{self.entry_number} {self.message}"


class LedgerCorruptedError(Exception):
    """Raised when a guild's stored ledger fails verification."""

    def __init__(self, problems: list[IntegrityProblem]) -> None:
        super().__init__(problems[0])
        self.problems = problems


encode_body = msgspec.json.Encoder().encode
decode_body = msgspec.json.Decoder(EntryBody).decode
_decode_opening_body = msgspec.json.Decoder(_OpeningBody).decode
_DECODE_ERRORS = (msgspec.DecodeError, TypeError, RecursionError)


def compute_hash(body: str) -> str:
    return sha256(body.encode()).hexdigest()


def hash_entry(guild: int, interaction: int | None, previous: str, entry: Entry) -> tuple[EntryRow, Entry]:
    """Return the row for `entry`, chained to the hash `previous`, and `entry` with its own hash set."""
    body = EntryBody(
        format=FORMAT_VERSION, guild=str(guild), interaction=serialize_id(interaction), previous=previous, entry=entry
    )
    encoded = encode_body(body)
    row = EntryRow(
        guild_id=guild,
        season=entry.season,
        number=entry.number,
        interaction_id=interaction,
        hash=sha256(encoded).hexdigest(),
        body=encoded.decode(),
    )
    return row, replace(entry, hash=row.hash)


def serialize_id(discord_id: int | None) -> str | None:
    """Return `discord_id` as a string, because it overflows the number type of most JSON parsers."""
    if discord_id is None:
        return None
    return str(discord_id)


def build_balance_row(guild: int, season: int, retinue: Retinue) -> BalanceRow:
    return BalanceRow(
        guild_id=guild,
        season=season,
        retinue_id=retinue.id,
        owner_id=int(retinue.owner.id),
        name=retinue.name,
        crowns=retinue.crowns,
        relics=retinue.relics,
        retired=retinue.retired,
    )


def build_balance_rows(guild: int, campaign: Campaign) -> list[BalanceRow]:
    return [build_balance_row(guild, campaign.season, retinue) for retinue in campaign.retinues.values()]


def build_log_cursor(guild: int, campaign: Campaign, last_sent_number: int) -> LogCursor:
    """Return a cursor for the log channel of `campaign`, positioned at entry `last_sent_number`."""
    channel = campaign.settings.log_channel
    return LogCursor(
        guild_id=guild, channel_id=int(channel) if channel else None, season=campaign.season, number=last_sent_number
    )


def read_season_name(opening: EntryRow) -> str:
    """Return the season name in `opening`. Raise `LedgerCorruptedError` if it cannot be decoded."""
    for event in _decode_row(opening, _decode_opening_body).entry.facts:
        if event.type == SeasonOpened.__struct_config__.tag:
            return event.name
    raise LedgerCorruptedError([IntegrityProblem(opening.season, opening.number, "does not open a season")])


def collect_redactions(rows: Iterable[EntryRow]) -> Redactions:
    """Return the digests that valid `Redacted` events in the ordered `rows` record for earlier entries."""
    digests = {}
    for row in rows:
        if row.interaction_id is not None or compute_hash(row.body) != row.hash:
            continue
        try:
            events = _decode_row(row, decode_body).entry.facts
        except LedgerCorruptedError:
            continue  # reported when its own season is verified
        for redacted in filter_events(Redacted, events):
            for body in redacted.bodies:
                if (body.season, body.number) < (row.season, row.number):
                    digests[body.season, body.number] = body.digest
    return digests


def project_rows(
    history: History, rows: Sequence[EntryRow], previous_hash: str | None, redactions: Redactions = NO_REDACTIONS
) -> History:
    """Verify `rows` and return `history` with them applied, or raise `LedgerCorruptedError` with every problem."""
    entries = verify_rows(rows, history.campaign.last_entry_number, previous_hash, redactions)
    try:
        return history.apply_entries(entries)
    except InvalidEntryError as error:
        raise LedgerCorruptedError([IntegrityProblem(rows[0].season, error.entry_number, str(error))]) from None


def verify_rows(rows: Iterable[EntryRow], after: int, previous: str | None, redactions: Redactions) -> list[Entry]:
    """Return the entries of `decode_rows`, or raise `LedgerCorruptedError` with every problem."""
    entries, problems = decode_rows(rows, after, previous, redactions)
    if problems:
        raise LedgerCorruptedError(problems)
    return entries


def decode_rows(
    rows: Iterable[EntryRow], after: int, previous: str | None, redactions: Redactions = NO_REDACTIONS
) -> tuple[list[Entry], list[IntegrityProblem]]:
    """Decode one season's `rows`, which follow entry `after`. `previous` is that entry's hash, if known."""
    entries = []
    problems = []
    for row in rows:
        if row.number != after + 1:
            problems.append(_build_numbering_problem(row, after))
            previous = None
        try:
            body = _decode_row(row, decode_body)
        except LedgerCorruptedError as error:
            problems += error.problems
        else:
            entries.append(replace(body.entry, hash=row.hash, format=body.format))
            message = _find_row_problem(row, body, previous, redactions)
            if message:
                problems.append(IntegrityProblem(row.season, row.number, message))
        after = row.number
        previous = row.hash
    return entries, problems


def _decode_row[T](row: EntryRow, decode: Callable[[str], T]) -> T:
    try:
        return decode(row.body)
    except _DECODE_ERRORS as error:
        raise LedgerCorruptedError(
            [IntegrityProblem(row.season, row.number, f"cannot be read ({truncate_text(str(error), 200)})")]
        ) from None


def _build_numbering_problem(row: EntryRow, after: int) -> IntegrityProblem:
    if row.number <= after:
        return IntegrityProblem(row.season, row.number, f"is out of order: it comes after #{after}")
    if row.number == after + 2:
        return IntegrityProblem(row.season, after + 1, "is missing")
    return IntegrityProblem(row.season, after + 1, f"is missing, and so is every entry up to #{row.number - 1}")


def _find_row_problem(row: EntryRow, body: EntryBody, previous: str | None, redactions: Redactions) -> str | None:
    """Return the first integrity error in `row` and its decoded `body`, or None."""
    entry = body.entry
    if (entry.season, entry.number) != (row.season, row.number):
        return f"is out of place: it was written as #{entry.number} of season {entry.season}"
    if compute_hash(row.body) != redactions.get((row.season, row.number), row.hash):
        return "was edited: it does not match its hash"
    if body.guild != str(row.guild_id) or body.interaction != serialize_id(row.interaction_id):
        return "has a server or interaction column that does not match its body"
    if previous is not None and body.previous != previous:
        before = f"#{row.number - 1}" if row.number > 1 else "the season before"
        return f"does not follow from {before}: one of the two was rewritten, or something between is gone"
    if not entry.facts or isinstance(entry.facts[0], SeasonOpened) != (row.number == 1):
        return "is not an entry that Warchest would write there"
    return None
