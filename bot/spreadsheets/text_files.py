"""Decoding and splitting of delimited text."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice

from bot.spreadsheets import limits
from bot.spreadsheets.encodings import decode_text
from bot.spreadsheets.grid import Cell, Grid
from rules.errors import ActionRejectedError

_DELIMITERS = ",;\t"
_MAX_HEADER_LINE_LENGTH = 2000
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_CODE_FENCE = re.compile(r"\A```\w*(?=[\r\n])|(?<=\n)```(?=[\r\n]{0,4}\Z)")  # around a table copied from a chat
# An apostrophe that stops a spreadsheet from evaluating a formula, number, date, Boolean or error.
_ESCAPE_APOSTROPHE = re.compile(r"^'(?=\s*[=+@#-]|[\d\s.,:/%e+-]+$|(?:true|false)$)", re.IGNORECASE)


def read_text_grid(data: bytes, count_labels: Callable[[Iterable[Cell]], int], locale: str) -> Grid:
    """Return the rows of `data`. `count_labels` returns the number of known column labels in a row."""
    text, encoding_warning = decode_text(data, locale)
    text = _CODE_FENCE.sub("", text)
    if separator_line := _SEPARATOR_LINE.match(text):
        delimiter = separator_line[1]
        text = text[separator_line.end() :]
    else:
        delimiter = _sniff_delimiter(text, count_labels)

    rows: list[list[Cell]] = []
    try:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        for row_number, fields in enumerate(reader, start=1):
            if any(fields):
                limits.validate_limit(row_number, limits.MAX_ROWS, "rows")
                limits.validate_limit(len(fields), limits.MAX_COLUMNS, "columns")
                rows.append([_ESCAPE_APOSTROPHE.sub("", field) for field in fields])
            elif row_number <= limits.MAX_ROWS:
                rows.append([])
    except (csv.Error, ValueError) as error:
        raise ActionRejectedError(
            f"Row {len(rows) + 1} is not valid CSV: {error}.\nCheck its quotation marks, or upload an .xlsx file."
        ) from error
    return Grid(rows=rows, encoding_warning=encoding_warning)


def _sniff_delimiter(text: str, count_labels: Callable[[Iterable[Cell]], int]) -> str:
    """Return the header line's delimiter. Titles and gear lists on other lines would mislead the sniffer."""
    lines = (line[:_MAX_HEADER_LINE_LENGTH] for line in io.StringIO(text, newline=None) if line.strip())
    header_line = max(
        islice(lines, limits.MAX_HEADER_SEARCH_ROWS),
        key=lambda line: count_labels(re.split(f"[{_DELIMITERS}]", line)),
        default="",
    )
    # A comma inside one label is not a candidate, because splitting on it yields no known label.
    candidates = "".join(delimiter for delimiter in _DELIMITERS if count_labels(header_line.split(delimiter)))
    try:
        return csv.Sniffer().sniff(header_line, delimiters=candidates).delimiter
    except csv.Error:
        return "\t"  # the file has one column, whose cells may contain commas
