"""Reading of Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from xml.parsers.expat import ExpatError

lazy import python_calamine

from bot.spreadsheets import limits
from bot.spreadsheets.grid import Cell, Grid
from bot.spreadsheets.workbook_size import validate_workbook_size
from rules.errors import ActionRejectedError


def read_workbook_grids(data: bytes) -> list[Grid]:
    """Return a grid for each worksheet in the ZIP archive `data`."""
    try:
        validate_workbook_size(data)
        with python_calamine.load_workbook(io.BytesIO(data)) as workbook:
            limits.validate_limit(len(workbook.sheet_names), limits.MAX_SHEETS, "sheets")
            grids = []
            cell_count = 0
            for metadata in workbook.sheets_metadata:
                if metadata.typ != python_calamine.SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                last_row_index, last_column_index = sheet.end or (0, 0)
                cell_count += (last_row_index + 1) * (last_column_index + 1)
                limits.validate_limit(cell_count, limits.MAX_GRID_CELLS, "cells")
                is_visible = metadata.visible == python_calamine.SheetVisibleEnum.Visible
                grids.append(Grid(rows=_read_rows(sheet), name=metadata.name, is_visible=is_visible))
            return grids
    except (
        python_calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ExpatError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise ActionRejectedError(
            "The file is not a readable .xlsx or .ods workbook.\nSave it again as .xlsx or CSV, without a password."
        ) from error


def _read_rows(sheet: python_calamine.CalamineSheet) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for row in sheet.to_python(skip_empty_area=False, preserve_errors=True):
        rows.append([cell.value if isinstance(cell, python_calamine.CellError) else cell for cell in row])
    return rows
