"""Conversion of one cell to a name, a number, a Boolean or notes."""

import re
import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal

from bot.spreadsheets.grid import Cell
from bot.spreadsheets.limits import MAX_CELL_LENGTH
from rules import limits
from rules.text import normalize_name, normalize_whitespace

EMPTY_MARKERS = frozenset({"", "-", "n/a", "none"})
_TRUE_WORDS = frozenset({"yes", "y", "x", "true", "1", "wahr", "vrai", "verdadero", "ja", "oui", "si", "✓", "✔", "✅"})
_FALSE_WORDS = frozenset({"no", "n", "false", "0", "falsch", "faux", "falso", "nein", "non"}) | EMPTY_MARKERS
_FORMULA_ERROR = re.compile(r"#(?:N/A|NV|DIV/0!|[A-Z¡¿_]{3,12}[!?]|#{2,})|Err:\d{3}")
_UNIT_PATTERN = re.compile(r"^['+]?[$£€]? ?| ?(?:crowns?|cr|gc|relics?|xp|exp|[$£€])\.?$")
_UNGROUPED_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")
_GROUPED_NUMBER = re.compile(r"([1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_SCIENTIFIC_NUMBER = re.compile(r"\d[.,]?(\d*)e\+?(\d{1,2})")
_MAX_NUMBER_LENGTH = 30


class CellValueError(ValueError):
    """A cell is invalid. The message is a predicate, such as "is negative", that follows the cell's value."""


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not (cell and normalize_whitespace(cell))


def parse_text(cell: Cell) -> str:
    """Return `cell` as text, with its line breaks."""
    if isinstance(cell, date | time | timedelta):
        raise CellValueError("is a date or time")
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, str):
        return f"{cell:.15g}"
    if len(cell) > MAX_CELL_LENGTH:
        raise CellValueError(f"exceeds the limit of {MAX_CELL_LENGTH:,} characters in a cell")
    if _FORMULA_ERROR.fullmatch(cell.strip()):
        raise CellValueError("is a formula error")
    lines = unicodedata.normalize("NFC", cell).splitlines()
    return "\n".join(map(normalize_whitespace, lines)).strip()


def parse_name(cell: Cell) -> str:
    """Return `cell` as one line, or "" if it is blank."""
    return validate_length(normalize_whitespace(parse_text(cell)), limits.MAX_NAME_LENGTH)


def parse_notes(cell: Cell) -> str:
    return validate_length(parse_text(cell), limits.MAX_FIGHTER_NOTES_LENGTH)


def validate_length(text: str, max_length: int) -> str:
    if len(text) > max_length:
        raise CellValueError(f"has {len(text):,} characters, and the limit is {max_length:,}")
    return text


def parse_amount(cell: Cell) -> int | None:
    """Return `cell` as a non-negative integer, or None if it is blank."""
    text = normalize_name(parse_text(cell))
    if text in EMPTY_MARKERS:
        return None
    text = _UNIT_PATTERN.sub("", text)
    if re.match(r"- ?[$£€]?\d", text):
        raise CellValueError("is negative")
    if isinstance(cell, str) and _AMBIGUOUS_NUMBER.fullmatch(text):
        raise CellValueError("is ambiguous: write a whole number with no separator")
    if match := _SCIENTIFIC_NUMBER.fullmatch(text):
        if len(match[1]) < int(match[2]):
            raise CellValueError("may have been rounded: write every digit")
        digits, _, fraction = f"{Decimal(text.replace(',', '.')):f}".partition(".")
    elif isinstance(cell, str) and (match := _GROUPED_NUMBER.fullmatch(text)):
        digits, fraction = match[1].replace(match[2], ""), match[3]
    elif match := _UNGROUPED_NUMBER.fullmatch(text):
        digits, fraction = match.groups()
    else:
        raise CellValueError("is not a whole number")
    if fraction and fraction.strip("0"):
        raise CellValueError("is not a whole number")
    if len(digits) > _MAX_NUMBER_LENGTH or int(digits) > limits.MAX_AMOUNT:
        raise CellValueError(f"exceeds the limit of {limits.MAX_AMOUNT:,}")
    return int(digits)


def parse_boolean(cell: Cell) -> bool:
    text = normalize_name(parse_text(cell)).removesuffix(".0")
    if text not in _TRUE_WORDS | _FALSE_WORDS:
        raise CellValueError("is not yes or no")
    return text in _TRUE_WORDS
