"""Parse the roll ranges of a printed table, and check that they cover each total of its dice once."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.dice import Dice, normalize_notation

DASH_PATTERN = "[-‐‑‒–—―−\uff0d﹣~\uff5e〜ー]"
OR_MORE_PATTERN = "(?:[+\uff0b]|(?:or|and) (?:more|higher|above|over|up))"
OR_LESS_PATTERN = "(?:or|and) (?:less|lower|below|under|fewer)"

_NUMBER = r"(\d{1,4})"
_RANGE = re.compile(rf"{_NUMBER}(?: ?(?:{DASH_PATTERN}|to) ?{_NUMBER})?")
_OR_MORE = re.compile(rf"{_NUMBER} ?{OR_MORE_PATTERN}|(?:>=|≥) ?{_NUMBER}")
_OR_LESS = re.compile(rf"{_NUMBER} ?(?:-|{OR_LESS_PATTERN})|(?:<=|≤) ?{_NUMBER}")
_SEPARATOR = re.compile(r",? ?(?:or|and|&) ?(?=\d)|[,/、]")
_D66 = Dice(count=2, sides=6, d66=True)


class RollRange(NamedTuple):
    """The totals from `low` to `high`, inclusive."""

    low: int
    high: int

    def __str__(self) -> str:
        if self.low == self.high:
            return str(self.low)
        return f"{self.low}-{self.high}"


def parse_roll_ranges(text: str, totals: Sequence[int]) -> list[RollRange]:
    """Return the ranges that `7`, `3-4`, `96-00`, `12+`, `2 or less` or `1,2` covers on dice with these `totals`."""
    parts = _SEPARATOR.split(normalize_notation(text))
    limits.validate_range("The number of rolls in one row", len(parts), 1, limits.MAX_TABLE_ROWS)
    ranges: list[RollRange] = []
    for roll_range in sorted(_parse_range(part.strip(), totals) for part in parts):
        if ranges and ranges[-1].high + 1 == roll_range.low:
            ranges[-1] = RollRange(ranges[-1].low, roll_range.high)
        else:
            ranges.append(roll_range)
    return ranges


def _parse_range(text: str, totals: Sequence[int]) -> RollRange:
    if match := _OR_MORE.fullmatch(text):
        low = int(match[1] or match[2])
        return RollRange(low, max(low, totals[-1]))
    if match := _OR_LESS.fullmatch(text):
        high = int(match[1] or match[2])
        return RollRange(min(high, totals[0]), high)
    if match := _RANGE.fullmatch(text):
        high = _parse_upper_bound(match[2] or match[1], max_total=totals[-1])
        low = int(match[1]) if match[2] else high
        if low <= high:
            return RollRange(low, high)
    raise ActionRejectedError(
        f'“{text[:30]}” is not a roll. Write a number, a range from low to high like 3-4, "12+", "2 or less" or "1,2".'
    )


def _parse_upper_bound(digits: str, max_total: int | None) -> int:
    """Return `digits` as a total. Percentile dice print 100 as 00, and a d10 prints 10 as 0."""
    if digits == "00":
        return 100
    if digits == "0" and max_total == 10:
        return 10
    return int(digits)


def infer_totals(rolls: Sequence[str]) -> Sequence[int]:
    """Return the totals from the lowest number in `rolls` to the highest, for a table whose dice are unknown."""
    numbers = {
        _parse_upper_bound(digits, None) for roll in rolls for digits in re.findall(_NUMBER, normalize_notation(roll))
    }
    if 11 in numbers and numbers <= set(_D66.totals) and max(numbers) > 20:
        return _D66.totals
    return range(min(numbers, default=1), max(numbers, default=1) + 1)


def validate_roll_range(roll_range: RollRange, dice: Dice) -> None:
    """Raise `ActionRejectedError` unless `dice` can roll both bounds of `roll_range`."""
    totals = dice.totals
    if roll_range.low not in totals or roll_range.high not in totals:
        digits = ", with each digit from 1 to 6" if dice.d66 else ""
        raise ActionRejectedError(
            f"{dice} rolls from {totals[0]} to {totals[-1]}{digits}. Keep the row {roll_range} within that."
        )


def find_gaps(ranges: Sequence[RollRange], totals: Sequence[int]) -> Iterator[RollRange]:
    """Yield each run of `totals` that none of `ranges` covers."""
    uncovered_index = 0
    for roll_range in sorted(ranges):
        start_index = bisect_left(totals, roll_range.low)
        if start_index > uncovered_index:
            yield RollRange(totals[uncovered_index], totals[start_index - 1])
        uncovered_index = max(uncovered_index, bisect_right(totals, roll_range.high))
    if uncovered_index < len(totals):
        yield RollRange(totals[uncovered_index], totals[-1])


def find_overlap(first: RollRange, second: RollRange) -> RollRange | None:
    """Return the totals that both ranges cover, or None."""
    overlap = RollRange(max(first.low, second.low), min(first.high, second.high))
    return overlap if overlap.low <= overlap.high else None
