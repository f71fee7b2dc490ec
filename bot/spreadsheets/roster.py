"""The roster parser."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from msgspec.structs import replace

from bot.spreadsheets.cells import is_blank, parse_amount, parse_name, parse_notes, parse_text, validate_length
from bot.spreadsheets.gear import parse_gear_cell
from bot.spreadsheets.grid import Cell
from bot.spreadsheets.table import Row, SheetReport, Table, TableSchema, is_total_label, normalize_label, read_table
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.limits import MAX_FIGHTERS, MAX_NAME_LENGTH, MAX_RETINUES
from rules.model.actions import ImportedFighter
from rules.model.gear import Gear
from rules.names import number_duplicate_names
from rules.text import normalize_name, normalize_whitespace

STASH_ROW_NAME = "Stash"

_SCHEMA = TableSchema(
    aliases={
        "Name": ("names", "fighter", "fighters", "fighter name", "fightername", "character"),
        "Experience": ("xp", "exp", "experience points", "total xp"),
        "Cost": ("fighter cost", "hire cost", "price"),
        "Gear": ("equipment", "items", "wargear", "weapons and equipment"),
        "Notes": ("note", "comment", "comments"),
        "Retinue": ("retinue name", "warband", "warband name", "gang"),
        "Player": ("player name", "owner"),
        "Crowns": ("treasury",),
        "Relics": (),
        "Wins": ("won",),
        "Draws": ("drawn",),
        "Losses": ("lost",),
        "Roster Cost": ("rostercost",),
    },
    required_columns=("Name",),
    sheet_keywords=("roster",),
)
_FIGHTER_COLUMNS = ("Experience", "Cost", "Gear", "Notes")
_RETINUE_AMOUNT_COLUMNS = ("Crowns", "Relics", "Wins", "Draws", "Losses", "Roster Cost")
_HEADING_PATTERN = re.compile(
    r"heroes|henchmen|leaders|champions|warriors|troops|followers|hirelings|hired swords|mercenaries|animals|.+:"
)


class RetinueRoster(FrozenStruct):
    """A retinue. `name` is None if the file names no retinue, and other values are None if no row states them."""

    name: str | None
    fighters: tuple[ImportedFighter, ...]
    stash: tuple[Gear, ...]
    player: str | None
    crowns: int | None
    relics: int | None
    wins: int | None
    draws: int | None
    losses: int | None
    roster_cost: int | None


class RosterSheet(FrozenStruct):
    retinues: tuple[RetinueRoster, ...]
    report: SheetReport


@dataclass
class _RetinueRows:
    name: str
    rows: list[Row] = field(default_factory=list)


def parse_roster(data: bytes, filename: str, locale: str = "") -> RosterSheet:
    """Return the retinues in `data`. Raise `ActionRejectedError` if the file or any cell is invalid."""
    table = read_table(data, filename, _SCHEMA, locale)
    retinues = tuple(_parse_retinue(table, group) for group in _group_rows(table))
    table.raise_errors()
    if not retinues:
        raise ActionRejectedError("The file has no fighter below its header row.")
    return RosterSheet(retinues=retinues, report=table.build_report())


def format_name_cell(name: str) -> str:
    """Return the Name cell of the fighter `name`. A name such as Stash or Total is quoted, to mark it as literal."""
    return f'"{name}"' if _is_reserved_name(name) else name


def _is_reserved_name(text: str) -> bool:
    name = text.strip('"')
    key = normalize_name(name)
    return key == STASH_ROW_NAME.lower() or name.startswith(("#", "Err:")) or is_total_label(name)


def _is_quoted_name(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith('"') and cell.endswith('"') and _is_reserved_name(cell)


def _parse_fighter_name(cell: Cell) -> str:
    if _is_quoted_name(cell):
        return validate_length(normalize_whitespace(parse_text(cell)[1:-1]), MAX_NAME_LENGTH)
    return parse_name(cell)


def _find_heading_rows(table: Table) -> set[int]:
    """Return the numbers of the rows that have only a section heading, such as Heroes, in the Name column."""
    cell_counts = [
        sum(not is_blank(table.get_cell(row, column)) for column in table.column_indexes) for row in table.rows
    ]
    candidates = []
    for row, (cell_count, next_cell_count) in zip(table.rows, pairwise(cell_counts), strict=False):
        if cell_count == 1 and next_cell_count > 1 and not is_blank(table.get_cell(row, "Name")):
            candidates.append(row)
    # Any text is a heading if such rows divide the whole table, and each other row has two cells besides its name.
    is_sectioned = len(candidates) > 1 and candidates[0] is table.rows[0]
    if is_sectioned and sum(cell_count < 3 for cell_count in cell_counts) == len(candidates):
        return {row.number for row in candidates}
    return {
        row.number for row in candidates if _HEADING_PATTERN.fullmatch(normalize_name(str(table.get_cell(row, "Name"))))
    }


def _group_rows(table: Table) -> list[_RetinueRows]:
    """Group the rows by retinue. A blank Retinue cell continues the retinue above it."""
    groups: dict[str, _RetinueRows] = {}
    name = ""
    heading_row_numbers = _find_heading_rows(table)
    for row in table.rows:
        has_known_cell = any(not is_blank(table.get_cell(row, column)) for column in table.column_indexes)
        if not has_known_cell or row.number in heading_row_numbers or _is_total_row(table, row):
            table.skip_row(row)
            continue
        name = table.parse_cell(row, "Retinue", parse_name) or name
        key = normalize_name(name)
        if key not in groups and len(groups) == MAX_RETINUES:
            table.add_error(row, "Retinue", f"exceeds the limit of {MAX_RETINUES} retinues")
            break
        groups.setdefault(key, _RetinueRows(name=name)).rows.append(row)
    if "" in groups and len(groups) > 1:
        table.add_error(groups[""].rows[0], "Retinue", "must name a retinue, because no row above it does")
    return list(groups.values())


def _is_total_row(table: Table, row: Row) -> bool:
    name_cell = table.get_cell(row, "Name")
    if is_blank(name_cell):
        return any(is_total_label(cell) or normalize_label(cell).endswith(" total") for cell in row.get_values())
    return is_total_label(name_cell) and not _is_quoted_name(name_cell) and is_blank(table.get_cell(row, "Gear"))


def _parse_retinue(table: Table, group: _RetinueRows) -> RetinueRoster:
    fighters: list[ImportedFighter] = []
    fighter_rows: list[Row] = []
    stash: list[Gear] = []
    for row in group.rows:
        fighter = ImportedFighter(
            name=table.parse_cell(row, "Name", _parse_fighter_name),
            experience=table.parse_cell(row, "Experience", parse_amount) or 0,
            cost=table.parse_cell(row, "Cost", parse_amount),
            gear=table.parse_cell(row, "Gear", parse_gear_cell),
            note=table.parse_cell(row, "Notes", parse_notes),
        )
        if normalize_name(fighter.name) == STASH_ROW_NAME.lower() and not _is_quoted_name(table.get_cell(row, "Name")):
            stash.extend(fighter.gear)
        elif fighter.name:
            fighters.append(fighter)
            fighter_rows.append(row)
        elif _is_unlabelled_total(fighter, fighters):
            table.skip_row(row)
        elif any(not is_blank(table.get_cell(row, column)) for column in _FIGHTER_COLUMNS):
            table.add_error(row, "Name", "must contain a name")

    if len(fighters) > MAX_FIGHTERS:
        table.add_error(fighter_rows[MAX_FIGHTERS], "Name", f"exceeds a retinue's limit of {MAX_FIGHTERS} fighters")
        del fighters[MAX_FIGHTERS:]
    for index, name in enumerate(number_duplicate_names([fighter.name for fighter in fighters], ())):
        if len(name) > MAX_NAME_LENGTH:
            table.add_error(fighter_rows[index], "Name", "is repeated, and too long to be numbered")
        fighters[index] = replace(fighters[index], name=name)

    amounts = {column: _parse_shared_value(table, group, column, parse_amount) for column in _RETINUE_AMOUNT_COLUMNS}
    return RetinueRoster(
        name=group.name or None,
        fighters=tuple(fighters),
        stash=tuple(stash),
        player=_parse_shared_value(table, group, "Player", lambda cell: parse_name(cell) or None),
        crowns=amounts["Crowns"],
        relics=amounts["Relics"],
        wins=amounts["Wins"],
        draws=amounts["Draws"],
        losses=amounts["Losses"],
        roster_cost=amounts["Roster Cost"],
    )


def _is_unlabelled_total(candidate: ImportedFighter, fighters: list[ImportedFighter]) -> bool:
    """Return whether `candidate` contains only the column sums of two or more `fighters`."""
    if len(fighters) < 2 or candidate.gear or candidate.note or not (candidate.experience or candidate.cost):
        return False
    total_experience = sum(fighter.experience for fighter in fighters)
    total_cost = sum(fighter.cost or 0 for fighter in fighters)
    return candidate.experience in (0, total_experience) and candidate.cost in (None, total_cost)


def _parse_shared_value[T](
    table: Table, group: _RetinueRows, column: str, parser: Callable[[Cell], T | None]
) -> T | None:
    """Return the value that any of a retinue's rows states in `column`, and record conflicts as errors."""
    first_value = None
    first_row_number = 0
    for row in group.rows:
        value = table.parse_cell(row, column, parser)
        if value is None:
            continue
        if first_value is None:
            first_value, first_row_number = value, row.number
        elif normalize_name(str(value)) != normalize_name(str(first_value)):
            table.add_error(row, column, f"conflicts with “{first_value}” in row {first_row_number}")
    return first_value
