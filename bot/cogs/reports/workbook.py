"""Conversion of a season to an Excel workbook. Its cells are typed, so it is independent of the locale."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from io import BytesIO
from itertools import batched
from typing import Any

lazy from xlsxwriter import Workbook

from bot.cogs.reports import spreadsheet
from bot.cogs.reports.spreadsheet import Cell, SpreadsheetRow
from bot.spreadsheets.gear import format_gear_cell
from bot.spreadsheets.roster import STASH_ROW_NAME, format_name_cell
from bot.ui.formatting import CONDITION_LABELS
from rules import limits
from rules.projections.history import History
from rules.projections.standings import Standing, compute_standings
from rules.text import replace_emoji_codes

_STANDINGS_COLUMNS = (
    "Place", "Retinue", "Player", "Won", "Drew", "Lost", "Crowns", "Relics", "Crowns earned", "Roster Cost", "Retired",
)  # fmt: skip
_ROSTER_COLUMNS = ("Retinue", "Player", "Fighter", "Experience", "Conditions", "Notes", "Cost", "Gear")
_HEADING_FORMAT = {"bold": True, "bottom": 1, "bg_color": "#E3E5E8"}
# In characters.
_MAX_COLUMN_WIDTH = 60
_FILTER_BUTTON_WIDTH = 5
_PADDING_WIDTH = 2


def build_workbook(history: History, ledger_rows: Sequence[SpreadsheetRow]) -> bytes:
    """Return a workbook with a sheet each for the standings of `history`, its rosters and `ledger_rows`."""
    standings = compute_standings(history)
    file = BytesIO()
    # Rows go to a temporary file as they are written, or a long season would take hundreds of megabytes.
    with Workbook(file, {"constant_memory": True}) as workbook:
        _add_sheet(workbook, "Standings", _STANDINGS_COLUMNS, list(_build_standings_rows(standings)))
        _add_sheet(workbook, "Rosters", _ROSTER_COLUMNS, list(_build_roster_rows(standings)))
        _add_sheet(workbook, "Ledger", spreadsheet.COLUMNS, ledger_rows)
    return file.getvalue()


def _build_standings_rows(standings: Sequence[Standing]) -> Iterator[SpreadsheetRow]:
    for standing in standings:
        retinue = standing.retinue
        yield {
            "Place": standing.position,
            "Retinue": retinue.name,
            "Player": retinue.owner.name,
            "Won": standing.outcomes["won"],
            "Drew": standing.outcomes["drew"],
            "Lost": standing.outcomes["lost"],
            "Crowns": retinue.crowns,
            "Relics": retinue.relics,
            "Crowns earned": standing.total_income,
            "Roster Cost": "" if retinue.roster_cost is None else retinue.roster_cost,
            "Retired": "retired" if retinue.retired else "",
        }


def _build_roster_rows(standings: Sequence[Standing]) -> Iterator[SpreadsheetRow]:
    for standing in standings:
        retinue = standing.retinue
        for fighter in retinue.fighters:
            yield {
                "Retinue": retinue.name,
                "Player": retinue.owner.name,
                "Fighter": format_name_cell(fighter.name),
                "Experience": fighter.experience,
                "Conditions": " | ".join(
                    CONDITION_LABELS[condition] for condition in dict.fromkeys(fighter.conditions)
                ),
                "Notes": fighter.note,
                "Cost": "" if fighter.cost is None else fighter.cost,
                "Gear": format_gear_cell(fighter.gear),
            }
        for stacks in batched((*retinue.stash, *retinue.unclaimed_gear), limits.MAX_FIGHTER_STACKS, strict=False):
            yield {
                "Retinue": retinue.name,
                "Player": retinue.owner.name,
                "Fighter": STASH_ROW_NAME,
                "Gear": format_gear_cell(stacks),
            }


def _add_sheet(workbook: Workbook, name: str, columns: Sequence[str], rows: Sequence[SpreadsheetRow]) -> None:
    """Add the sheet `name` to `workbook`, with a frozen header row and an autofilter."""
    formats = {
        "heading": workbook.add_format(_HEADING_FORMAT),
        "number heading": workbook.add_format(_HEADING_FORMAT | {"align": "center"}),
        "number": workbook.add_format({"align": "center"}),
        "time": workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss", "align": "left"}),
        "text": workbook.add_format({"quote_prefix": True}),  # so it is still text after someone edits the cell
    }
    sheet = workbook.add_worksheet(name)
    for column, heading in enumerate(columns):
        max_length = max((len(str(row.get(heading, ""))) for row in rows), default=0)
        sheet.set_column(
            column,
            column,
            max(len(heading) + _FILTER_BUTTON_WIDTH, min(max_length + _PADDING_WIDTH, _MAX_COLUMN_WIDTH)),
        )
        has_numbers = any(isinstance(row.get(heading), int) for row in rows)
        sheet.write_string(0, column, heading, formats["number heading" if has_numbers else "heading"])
    for row_index, row in enumerate(rows, 1):
        for column, heading in enumerate(columns):
            _write_cell(sheet, row_index, column, row.get(heading, ""), formats)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)


def _write_cell(sheet: Any, row: int, column: int, cell: Cell, formats: Mapping[str, Any]) -> None:
    """Write `cell` by its Python type. XlsxWriter's `write` would convert some text to formulas and links."""
    if isinstance(cell, datetime):
        sheet.write_datetime(row, column, cell, formats["time"])
    elif isinstance(cell, int):
        sheet.write_number(row, column, cell, formats["number"])
    elif cell:
        sheet.write_string(row, column, replace_emoji_codes(cell), formats["text"])
