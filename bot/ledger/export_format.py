"""The export file format: gzipped JSON lines, with a header, one line per entry, and a footer."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from bot.ledger.hash_chain import serialize_id
from bot.ledger.verify import VerificationError
from bot.storage.schema import EntryRow
from rules.base import FrozenStruct
from rules.model.entry import FORMAT_VERSION
from rules.text import truncate_text

MAX_LINE_BYTES = 32 * 2**20
MAX_BLANK_LINES = 1000  # per file

# A corrupted row is exported as stored, so these accept every value that its columns can contain.
_Id = Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,19}$")]
_INT64_RANGE = range(-(2**63), 2**63)
_PARTS_HINT = "If it has several parts, pass all of them, once each and in order."
_GZIP_MAGIC = b"\x1f\x8b"


class _Header(FrozenStruct, tag="warchest ledger"):
    format: int


class _EntryLine(FrozenStruct, tag="entry"):
    guild: _Id
    season: int
    number: int
    interaction: _Id | None
    hash: str
    body: str  # a string, so that JSON tools preserve the hashed bytes


class _Footer(FrozenStruct, tag="end"):
    entries: int


_Line = _Header | _EntryLine | _Footer

_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[_Line] = msgspec.json.Decoder(_Line)


def encode_header() -> bytes:
    return _encoder.encode_lines([_Header(format=FORMAT_VERSION)])


def encode_entry(row: EntryRow) -> bytes:
    line = _EntryLine(
        guild=str(row.guild_id),
        season=row.season,
        number=row.number,
        interaction=serialize_id(row.interaction_id),
        hash=row.hash,
        body=row.body,
    )
    return _encoder.encode_lines([line])


def encode_footer(entry_count: int) -> bytes:
    return _encoder.encode_lines([_Footer(entries=entry_count)])


class ExportReader:
    """Streams the rows of an export whose parts are `paths`, in order."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        # Set when `read_rows` is exhausted. It is not raised, so that the caller can first report the missing rows.
        self.footer_error: str | None = None

    def read_rows(self) -> Iterator[EntryRow]:
        """Yield each entry row. Raise `VerificationError` at the first line that is malformed or out of order."""
        lines = (line for path in self._paths for line in _decode_lines(path))
        header = next(lines, None)
        if not isinstance(header, _Header):
            raise VerificationError(f"{self._paths[0]} is not a ledger export, or not the first part of one.")
        if header.format not in range(1, FORMAT_VERSION + 1):
            raise VerificationError(f"{self._paths[0]} is in format {header.format}, which needs a newer Warchest.")

        entry_count = 0
        previous_key = None
        footer = None
        for line in lines:
            if footer or isinstance(line, _Header):
                raise VerificationError(f"The export has a second header, or a line after its footer. {_PARTS_HINT}")
            if isinstance(line, _Footer):
                footer = line
                continue
            row = _build_row(line)
            key = (row.guild_id, row.season, row.number)
            if previous_key and key <= previous_key:
                location = f"Server {row.guild_id}: Season {row.season}, #{row.number}"
                raise VerificationError(f"{location} is repeated or out of order. {_PARTS_HINT}")
            previous_key = key
            entry_count += 1
            yield row

        if footer is None:
            self.footer_error = f"The export is truncated. {_PARTS_HINT}"
        elif footer.entries != entry_count:
            self.footer_error = f"The export contains {entry_count:,} entries, but its footer says {footer.entries:,}."


def _build_row(line: _EntryLine) -> EntryRow:
    guild_id = int(line.guild)
    interaction_id = None if line.interaction is None else int(line.interaction)
    if any(value not in _INT64_RANGE for value in (guild_id, interaction_id or 0, line.season, line.number)):
        raise VerificationError(f"An entry of server {guild_id} has an id or a number that does not fit in 64 bits.")
    return EntryRow(
        guild_id=guild_id,
        season=line.season,
        number=line.number,
        interaction_id=interaction_id,
        hash=line.hash,
        body=line.body,
    )


def _decode_lines(path: Path) -> Iterator[_Line]:
    blank_line_count = 0
    for line_number, line in enumerate(_read_lines(path), 1):
        if len(line) > MAX_LINE_BYTES:
            raise VerificationError(
                f"Line {line_number} of {path} is longer than {MAX_LINE_BYTES // 2**20} MiB, the limit."
            )
        if line.isspace():
            blank_line_count += 1
            if blank_line_count > MAX_BLANK_LINES:
                raise VerificationError(f"{path} has more than {MAX_BLANK_LINES:,} blank lines, the limit.")
            continue
        try:
            yield _decoder.decode(line.decode("utf-8-sig"))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            reason = truncate_text(str(error), 200)
            raise VerificationError(
                f"Line {line_number} of {path} is not a line of a ledger export: {reason}"
            ) from None


def _read_lines(path: Path) -> Iterator[bytes]:
    """Yield the lines of `path`, reading at most `MAX_LINE_BYTES + 1` bytes of each."""
    try:
        with path.open("rb") as file:
            # The suffix is unreliable: `warchest export` accepts any name, and some browsers decompress downloads.
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            while line := stream.readline(MAX_LINE_BYTES + 1):
                yield line
    except (OSError, EOFError, zlib.error) as error:
        raise VerificationError(f"{path} cannot be read as a ledger export: {error}") from None
