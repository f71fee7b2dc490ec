"""The roster and the price list as workbooks, in the layouts that `bot.spreadsheets` parses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import batched
from math import ceil
from typing import Any

lazy from xlsxwriter import Workbook

from bot.spreadsheets.gear import format_gear_cell
from bot.spreadsheets.roster import STASH_ROW_NAME, format_name_cell
from bot.ui.formatting import CONDITION_LABELS
from rules import limits
from rules.model.campaign import Retinue
from rules.model.gear import ListedItem
from rules.text import replace_emoji_codes

type _Row = Mapping[str, str | int | None]  # by column

# Column widths, in characters.
_ROSTER_COLUMNS = {
    "Name": 18, "Experience": 11, "Cost": 7, "Gear": 52, "Notes": 26, "Conditions": 14,
    "Crowns": 9, "Relics": 7, "Roster Cost": 8,
}  # fmt: skip
_PRICE_COLUMNS = {"Item": 40, "Price": 10, "Shadow Market": 16}
_CELL_FORMAT = {"border": 1, "border_color": "#A0A4AB", "valign": "top", "text_wrap": True}
_LINE_HEIGHT_POINTS = 15
_MAX_ROW_HEIGHT_POINTS = 409  # Excel's limit
_A4_PAPER = 9


def build_roster_workbook(retinue: Retinue) -> bytes:
    """Return the roster of `retinue` as a workbook that prints on one page."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Roster")
        title = replace_emoji_codes(f"Roster of {retinue.name}, played by {retinue.owner.name}")
        sheet.write_string(0, 0, title, workbook.add_format({"bold": True, "font_size": 16}))
        _write_table(workbook, sheet, _ROSTER_COLUMNS, list(_build_roster_rows(retinue)), header_index=1)
        sheet.set_paper(_A4_PAPER)
        sheet.set_margins(left=0.4, right=0.4, top=0.5, bottom=0.5)
        sheet.fit_to_pages(1, 1)
    return file.getvalue()


def build_price_workbook(items: Iterable[ListedItem]) -> bytes:
    rows: list[_Row] = [
        {"Item": item.name, "Price": item.price, "Shadow Market": "yes" if item.is_shadow_market else "no"}
        for item in items
    ]
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        _write_table(workbook, workbook.add_worksheet("Prices"), _PRICE_COLUMNS, rows, header_index=0)
    return file.getvalue()


def _build_roster_rows(retinue: Retinue) -> Iterator[_Row]:
    for fighter in retinue.fighters:
        yield {
            "Name": format_name_cell(fighter.name),
            "Experience": fighter.experience,
            "Cost": fighter.cost,
            "Gear": format_gear_cell(fighter.gear) or "-",
            "Notes": fighter.note,
            "Conditions": ", ".join(CONDITION_LABELS[condition] for condition in dict.fromkeys(fighter.conditions)),
        }
    # A long Stash takes several rows, so that no cell exceeds the reader's limit.
    first, *others = list(batched(retinue.stash, limits.MAX_FIGHTER_STACKS, strict=False)) or [()]
    yield {
        "Name": STASH_ROW_NAME,
        "Gear": format_gear_cell(first),
        "Crowns": retinue.crowns,
        "Relics": retinue.relics,
        "Roster Cost": retinue.roster_cost,
    }
    for stacks in others:
        yield {"Name": STASH_ROW_NAME, "Gear": format_gear_cell(stacks)}
    for stacks in batched(retinue.unclaimed_gear, limits.MAX_FIGHTER_STACKS, strict=False):
        yield {"Name": STASH_ROW_NAME, "Gear": format_gear_cell(stacks), "Notes": "Not yet claimed"}


def _write_table(
    workbook: Workbook, sheet: Any, widths: Mapping[str, int], rows: Sequence[_Row], *, header_index: int
) -> None:
    heading_format = workbook.add_format(_CELL_FORMAT | {"bold": True, "bg_color": "#E3E5E8"})
    number_format = workbook.add_format(_CELL_FORMAT | {"align": "center"})
    text_format = workbook.add_format(_CELL_FORMAT | {"quote_prefix": True})
    for column_index, (heading, width) in enumerate(widths.items()):
        sheet.set_column(column_index, column_index, width)
        sheet.write_string(header_index, column_index, heading, heading_format)
    for row_index, row in enumerate(rows, header_index + 1):
        sheet.set_row(row_index, _estimate_row_height(row, widths))
        for column_index, heading in enumerate(widths):
            value = row.get(heading)
            # Written by type, because `write` would convert some text to formulas and links.
            if isinstance(value, int):
                sheet.write_number(row_index, column_index, value, number_format)
            elif value:
                sheet.write_string(row_index, column_index, replace_emoji_codes(value), text_format)
            else:
                sheet.write_blank(row_index, column_index, None, text_format)
    sheet.freeze_panes(header_index + 1, 0)


def _estimate_row_height(row: _Row, widths: Mapping[str, int]) -> int:
    """Return a height in points that fits the wrapped text of `row`. Previewers do not size rows themselves."""
    line_count = max(
        sum(max(1, ceil(len(line) / (widths[heading] - 2))) for line in str(value or "").split("\n"))
        for heading, value in row.items()
    )
    return min(line_count * _LINE_HEIGHT_POINTS + 3, _MAX_ROW_HEIGHT_POINTS)
