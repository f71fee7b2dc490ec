"""Reading of Excel 97-2003 workbooks.

calamine reads these too, but it allocates their grids before any size check can run, which can abort the process.
"""

import io

lazy import xlrd

from bot.spreadsheets import limits
from bot.spreadsheets.grid import Cell, Grid
from rules.errors import ActionRejectedError


def read_xls_grids(data: bytes) -> list[Grid]:
    """Return a grid for each worksheet in the compound file `data`."""
    limits.validate_limit(len(data), limits.MAX_XLS_FILE_BYTES, "bytes in an .xls file")
    try:
        with xlrd.open_workbook(
            file_contents=data, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        ) as workbook:
            limits.validate_limit(workbook.nsheets, limits.MAX_SHEETS, "sheets")
            grids = []
            cell_count = 0
            for sheet in workbook:
                limits.validate_limit(sheet.nrows, limits.MAX_ROWS, "rows")
                limits.validate_limit(sheet.ncols, limits.MAX_COLUMNS, "columns")
                cell_count += sheet.nrows * sheet.ncols
                limits.validate_limit(cell_count, limits.MAX_GRID_CELLS, "cells")
                rows = []
                for row in sheet.get_rows():
                    cells = [_convert_cell(cell, workbook.datemode) for cell in row]
                    rows.append(cells + [""] * (sheet.ncols - len(cells)))
                grids.append(Grid(rows=rows, name=sheet.name, is_visible=not sheet.visibility))
            return grids
    except ActionRejectedError:
        raise
    except Exception as error:  # xlrd has no common exception type for malformed input
        raise ActionRejectedError(
            "The file is not a readable .xls workbook.\nSave it as .xlsx or CSV, without a password."
        ) from error


def _convert_cell(cell: xlrd.sheet.Cell, date_mode: int) -> Cell:
    value: Cell = cell.value
    match cell.ctype:
        case xlrd.XL_CELL_BOOLEAN:
            value = bool(cell.value)
        case xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[cell.value]
        case xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(cell.value, date_mode)
    return value
