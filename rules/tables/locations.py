"""Resolve typed location names, and parse a scenario's location table from one text option."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rules import limits
from rules.errors import ActionRejectedError
from rules.names import is_single_typo, split_names
from rules.tables.dice import TWO_D6, Dice
from rules.tables.roll_ranges import (
    DASH_PATTERN,
    OR_LESS_PATTERN,
    OR_MORE_PATTERN,
    RollRange,
    find_gaps,
    find_overlap,
    infer_totals,
    parse_roll_ranges,
    validate_roll_range,
)
from rules.tables.ruleset import BATTLEFIELD_TABLE_NAME, Row, Ruleset, Table, find_table, normalize_table_name
from rules.tables.titles import find_table_by_title
from rules.text import format_list, normalize_name, normalize_whitespace, truncate_text

_SYNTAX_HINT = "Write it like 1-3 Ruins, 4-5 Chapel, 6 Graveyard."

_OPEN_END = rf"{OR_MORE_PATTERN}|{OR_LESS_PATTERN}"
_RANGE = rf"[≤≥]? ?\d++(?: ?(?:{DASH_PATTERN}|to) ?\d++| ?(?:{_OPEN_END}))?+"
_ROLL = rf"[(\[]?(?P<roll>{_RANGE}(?: ?(?:or|and|&) ?{_RANGE})*+)(?!(?:st|nd|rd|th)\b)[)\]]?"
_PUNCTUATION = rf"(?:[ :\uff1a=\uff1d.\uff0e>→*•]|{DASH_PATTERN})*+"
_LEADING_ROLL = re.compile(rf"{_PUNCTUATION}{_ROLL}{_PUNCTUATION}", re.IGNORECASE)
# Within a cell, a number starts a row only if a name follows it, so the 7 in `Sector 7` is part of the name.
_ROW_BOUNDARY = re.compile(rf" (?:(?:and|or|&) )?(?={_ROLL}{_PUNCTUATION}[^\d(\[])", re.IGNORECASE)
_TRAILING_ROLL = re.compile(rf"(?P<name>\D+?){_PUNCTUATION}{_ROLL}", re.IGNORECASE)
_CELL_SEPARATOR = re.compile(r"[,;\n/|，、；،؛\uff0f\uff5c]\s*(?:(?:and|or|&) (?=\d))?", re.IGNORECASE)
_DICE_PREFIX = re.compile(
    r"\s*(?:roll (?:an? )?)?(?P<dice>\d*[d\uff44](?:\d+|%))"
    r"(?:[ |]+(?:location|result))?(?:\s*(?P<colon>[:\uff1a])|[\s|,;])",
    re.IGNORECASE,
)


class _TypedRow(NamedTuple):
    """A row's unparsed roll and name. Either is empty if the text omits it."""

    roll: str
    name: str


def find_location(typed: str, rules: Ruleset) -> str | None:
    """Return the name of the location that matches `typed`: in full, by a unique word, or with one typo."""
    if table := find_table_by_title(typed, rules.locations):
        return table.name
    names = [location.name for location in rules.locations]
    word_matches = [name for name in names if normalize_table_name(typed) in normalize_name(name).split()]
    if len(word_matches) == 1:
        return word_matches[0]
    # The match is not confirmed, so a looser one would turn a scenario's Hidden Cave into Hidden Grove.
    typo_matches = [name for name in names if is_single_typo(typed, name)]
    return typo_matches[0] if len(typo_matches) == 1 else None


def get_location(typed: str, rules: Ruleset) -> str:
    """Return the name of the location that matches `typed`. Reject the action if there is none."""
    name = find_location(typed, rules)
    if not name:
        names = format_list((location.name for location in rules.locations), "or")
        raise ActionRejectedError(
            f"location is “{truncate_text(typed, 60)}”, which has no Survival table. Choose {names}."
        )
    return name


def parse_location_method(text: str, rules: Ruleset) -> str | Table | None:
    """Parse a scenario's `location` option: a location's name, a table, or None for the Battlefield Location Table."""
    if normalize_name(text) in ("", "roll", "rolled", "random"):
        return None
    names = split_names(text, lambda name: find_location(name, rules))
    if find_table(rules.locations, text) or len(names) == len(_split_rows(text, rules)) == 1:
        return get_location(text, rules)
    table = parse_location_table(text, rules)
    return None if table is rules.battlefield else table


def parse_location_table(text: str, rules: Ruleset) -> Table:
    """Parse a list of equally likely locations, or a printed table such as `1-3 Ruins, 4-6 Chapel`.

    Known locations get their canonical names, and other names stay as typed. If `text` names no location, the
    result is `rules.battlefield`. Raises `ActionRejectedError` unless each total of the dice has exactly one row.
    """
    prefix = _DICE_PREFIX.match(text)
    body = text[prefix.end() :] if prefix else text
    typed_rows = _split_rows(body, rules)
    dice = None
    if any(row.roll for row in typed_rows):
        if prefix:
            dice = Dice.from_notation(prefix["dice"])
        return _build_numbered_table(typed_rows, dice, rules)
    if prefix and prefix["colon"]:
        return _build_uniform_table(body, Dice.from_notation(prefix["dice"]), rules)
    return _build_uniform_table(text, None, rules)


def _build_uniform_table(text: str, stated_dice: Dice | None, rules: Ruleset) -> Table:
    """Build a table with one face for each name in the list `text`."""
    names = split_names(text, lambda name: find_location(name, rules))
    if not names and not stated_dice:
        return rules.battlefield
    _validate_location_count(names)
    dice = Dice(count=1, sides=len(names))
    if stated_dice and stated_dice != dice:
        raise ActionRejectedError(
            f"The list has {len(names)} locations and no rolls to read a {stated_dice} by. {_SYNTAX_HINT}"
        )
    rows = [Row(low=face, high=face, name=_resolve_name(name, rules)) for face, name in enumerate(names, 1)]
    return Table(name=BATTLEFIELD_TABLE_NAME, rows=tuple(rows), dice=dice)


def _split_rows(text: str, rules: Ruleset) -> list[_TypedRow]:
    """Split `text` into rows. A roll in a cell of its own, as in `1,2 Ruins` or `1 | Ruins`, joins the next cell."""
    cells = [cell for cell in map(normalize_whitespace, _CELL_SEPARATOR.split(text)) if cell]
    if rows := _match_trailing_rolls(cells, rules):
        return rows
    rows = []
    pending_rolls: list[str] = []
    for cell in cells:
        while cell:
            match = None if find_table(rules.locations, cell) else _LEADING_ROLL.match(cell)
            if match:
                pending_rolls.append(match["roll"])
                cell = cell[match.end() :]
            if not cell:
                break
            boundary = None if find_table(rules.locations, cell) else _ROW_BOUNDARY.search(cell)
            name = cell
            cell = ""
            if boundary and pending_rolls:
                name, cell = name[: boundary.start()], name[boundary.end() :]
            rows.append(_TypedRow(roll=",".join(pending_rolls), name=name.strip(" .*")))
            pending_rolls = []
    if pending_rolls:
        rows.append(_TypedRow(roll=",".join(pending_rolls), name=""))
    return rows


def _match_trailing_rolls(cells: Sequence[str], rules: Ruleset) -> list[_TypedRow]:
    """Return the rows of `Ruins 1-5, Chapel 6`. Without a range, as in `Table 1, Table 2`, there are none."""
    rows = []
    for cell in cells:
        match = _TRAILING_ROLL.fullmatch(cell)
        if not match or find_table(rules.locations, cell):
            return []
        rows.append(_TypedRow(roll=match["roll"], name=match["name"]))
    return [] if all(row.roll.strip().isdecimal() for row in rows) else rows


def _build_numbered_table(typed_rows: Sequence[_TypedRow], stated_dice: Dice | None, rules: Ruleset) -> Table:
    rolls = [row.roll for row in typed_rows if row.roll]
    for roll, name in typed_rows:
        if not roll:
            raise ActionRejectedError(
                f"“{truncate_text(name, 60)}” has no roll, but other rows have: "
                f"{truncate_text(format_list(rolls), 100)}. "
                f"Number every location, or none. {_SYNTAX_HINT}"
            )
        if not name:
            raise ActionRejectedError(f"The roll {truncate_text(roll, 60)} has no location after it. {_SYNTAX_HINT}")
    _validate_location_count([row.name for row in typed_rows])
    dice = stated_dice or _infer_dice(rolls)
    rows = []
    for roll, name in typed_rows:
        for roll_range in parse_roll_ranges(roll, dice.totals):
            validate_roll_range(roll_range, dice)
            rows.append(Row(low=roll_range.low, high=roll_range.high, name=_resolve_name(name, rules)))
    rows.sort(key=lambda row: row.low)
    _validate_coverage(rows, dice)
    return Table(name=BATTLEFIELD_TABLE_NAME, rows=tuple(rows), dice=dice)


def _infer_dice(rolls: Sequence[str]) -> Dice:
    """Return the dice that `rolls` imply. An open range such as `4+` implies a d6 or 2d6, the game's own dice."""
    totals = infer_totals(rolls)
    lowest = totals[0]
    highest = totals[-1]
    if lowest == 2 and highest == 12:
        return TWO_D6
    if lowest == 11 and highest == 66:
        return Dice(count=2, sides=6, d66=True)
    open_rolls = [roll for roll in rolls if re.search(f"{OR_MORE_PATTERN}|≥", roll, re.IGNORECASE)]
    if not open_rolls:
        return Dice(count=1, sides=limits.validate_range("The highest roll", highest, 2, limits.MAX_DIE_SIDES))
    if highest <= 6:
        return Dice(count=1, sides=6)
    if lowest == 2 and highest < 12:
        return TWO_D6
    raise ActionRejectedError(
        f"The roll {truncate_text(open_rolls[0], 60)} does not say which dice to use. Start with them, like d10: 1-6…"
    )


def _validate_coverage(rows: Iterable[Row], dice: Dice) -> None:
    """Raise `ActionRejectedError` at a gap or an overlap in `rows`, which are sorted by `low`."""
    ranges = [RollRange(row.low, row.high) for row in rows]
    for first, second in pairwise(ranges):
        if overlap := find_overlap(first, second):
            raise ActionRejectedError(
                f"The rows {first} and {second} overlap: both cover {overlap}. Give each roll one row."
            )
    if gaps := [str(gap) for gap in find_gaps(ranges, dice.totals)]:
        raise ActionRejectedError(
            f"There is a gap: no row covers {format_list(gaps)} on {dice}. Add a row, or widen one."
        )


def _validate_location_count(names: Sequence[str]) -> None:
    if len(names) == 1:
        raise ActionRejectedError(
            f"“{truncate_text(names[0], 60)}” reads as one location. Give two or more, with commas between."
        )
    limits.validate_range("The number of locations", len(names), 2, limits.MAX_LOCATIONS)


def _resolve_name(typed: str, rules: Ruleset) -> str:
    return find_location(typed, rules) or limits.validate_name(typed)
