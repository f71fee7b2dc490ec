"""Location of the table in a file: its sheet, header row, columns and data rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from string import ascii_uppercase

from bot.spreadsheets import limits
from bot.spreadsheets.cells import CellValueError, is_blank
from bot.spreadsheets.grid import Cell, Grid
from bot.spreadsheets.text_files import read_text_grid
from bot.spreadsheets.workbooks import read_workbook_grids
from bot.spreadsheets.xls_workbooks import read_xls_grids
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.text import format_list, normalize_name, normalize_whitespace, truncate_text

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_LABEL_LENGTH = 80
_TOTAL_LABEL = re.compile(r"(?:(?:grand|sub) ?)?totals?(?: cost| xp| \d+ \w+)?|sum|summe|gesamt")


class TableSchema(FrozenStruct):
    """The columns of one kind of table. `aliases` maps each column to its other labels, in lower case."""

    aliases: Mapping[str, tuple[str, ...]]
    required_columns: tuple[str, ...]
    sheet_keywords: tuple[str, ...]

    def find_column(self, cell: Cell) -> str | None:
        """Return the column of which `cell` is a label."""
        label = normalize_label(cell)
        for column, aliases in self.aliases.items():
            if label == column.lower() or label in aliases:
                return column
        return None

    def count_labels(self, cells: Iterable[Cell]) -> int:
        return len({self.find_column(cell) for cell in cells if cell} - {None})

    def is_header(self, cells: Iterable[Cell]) -> bool:
        return {self.find_column(cell) for cell in cells if cell}.issuperset(self.required_columns)


class SkippedRow(FrozenStruct):
    """A non-empty row that is not data, such as a total or a category heading."""

    row_number: int
    text: str


class SheetReport(FrozenStruct):
    """The parsed and ignored parts of a sheet, for a preview. `sheet_name` is "" for a text file."""

    sheet_name: str
    columns: tuple[str, ...]
    ignored_columns: tuple[str, ...]
    ignored_sheets: tuple[str, ...]
    skipped_rows: tuple[SkippedRow, ...]
    encoding_warning: str = ""

    def format_omissions(self) -> Iterator[str]:
        """Yield a line for the columns, the sheets and the rows that were not read."""
        if self.ignored_columns:
            yield f"Ignored columns: {', '.join(self.ignored_columns)}"
        if self.ignored_sheets:
            yield f"Ignored sheets: {', '.join(self.ignored_sheets)}"
        if self.skipped_rows:
            yield "Skipped rows: " + ", ".join(f"{row.row_number} (“{row.text}”)" for row in self.skipped_rows)


class Row(FrozenStruct):
    number: int
    cells: list[Cell]

    def get_values(self) -> list[Cell]:
        """Return the non-blank cells."""
        return [cell for cell in self.cells if not is_blank(cell)]


class Table:
    """The data rows below a header. It collects errors, so that one rejection can name several."""

    def __init__(self, filename: str, schema: TableSchema, grid: Grid, header: Row, other_sheets: list[str]) -> None:
        self._filename = truncate_text(normalize_whitespace(filename), 60)
        self._schema = schema
        self._grid = grid
        self._header = header
        self._other_sheets = other_sheets
        self._errors: list[str] = []
        self._invalid_cells: set[tuple[int, str]] = set()
        self._skipped_rows: list[SkippedRow] = []
        self.column_indexes = self._index_columns()
        self.raise_errors()
        self.rows = self._select_data_rows()

    def get_cell(self, row: Row, column: str) -> Cell:
        index = self.column_indexes.get(column)
        if index is None or index >= len(row.cells):
            return ""
        return row.cells[index]

    def parse_cell[T](self, row: Row, column: str, parser: Callable[[Cell], T]) -> T:
        """Return the parsed cell. If it is invalid, record the error and return the value of a blank cell."""
        try:
            return parser(self.get_cell(row, column))
        except CellValueError as error:
            self.add_error(row, column, str(error))
            return parser("")

    def add_error(self, row: Row, column: str, predicate: str) -> None:
        """Record an error for a cell, unless it already has one."""
        if (row.number, column) in self._invalid_cells:
            return
        self._invalid_cells.add((row.number, column))
        cell = self.get_cell(row, column)
        subject = "the cell" if is_blank(cell) else f"“{_format_cell(cell)}”"
        letter = _format_column_letter(self.column_indexes[column])
        self._errors.append(f"Row {row.number}, column {letter} ({column}): {subject} {predicate}.")

    def skip_row(self, row: Row) -> None:
        self._skipped_rows.append(SkippedRow(row_number=row.number, text=_format_cell(row.get_values()[0])))

    def raise_errors(self) -> None:
        """Reject the file if any error was recorded."""
        if not self._errors:
            return
        lines = [f"Nothing was read from {self._filename}.", *self._errors[: limits.MAX_REPORTED_ERRORS]]
        if len(self._errors) > limits.MAX_REPORTED_ERRORS:
            lines.append(f"And {len(self._errors) - limits.MAX_REPORTED_ERRORS:,} more.")
        raise ActionRejectedError("\n".join(lines))

    def build_report(self) -> SheetReport:
        used_indexes: set[int] = set()
        for row in [self._header, *self.rows]:
            for index, cell in enumerate(row.cells):
                if index not in used_indexes and not is_blank(cell):
                    used_indexes.add(index)
        ignored_columns = []
        for index in sorted(used_indexes - set(self.column_indexes.values())):
            label = _format_cell(self._header.cells[index]) if index < len(self._header.cells) else ""
            ignored_columns.append(label or f"column {_format_column_letter(index)}")
        return SheetReport(
            sheet_name=self._grid.name,
            columns=tuple(self.column_indexes),
            ignored_columns=tuple(ignored_columns),
            ignored_sheets=tuple(self._other_sheets),
            skipped_rows=tuple(sorted(self._skipped_rows, key=lambda row: row.row_number)),
            encoding_warning=self._grid.encoding_warning,
        )

    def _index_columns(self) -> dict[str, int]:
        indexes: dict[str, int] = {}
        for index, cell in enumerate(self._header.cells):
            column = self._schema.find_column(cell)
            if column in indexes:
                first_index = indexes[column]
                self._errors.append(
                    f"Row {self._header.number}: columns {_format_column_letter(first_index)} "
                    f"(“{_format_cell(self._header.cells[first_index])}”) and {_format_column_letter(index)} "
                    f"(“{_format_cell(cell)}”) both mean {column}. Rename one."
                )
            elif column is not None:
                indexes[column] = index
        return indexes

    def _select_data_rows(self) -> list[Row]:
        rows = []
        for number, cells in enumerate(self._grid.rows[self._header.number :], start=self._header.number + 1):
            row = Row(number=number, cells=cells)
            if all(map(is_blank, cells)):
                continue
            if all(self._schema.find_column(self.get_cell(row, column)) == column for column in self.column_indexes):
                self.skip_row(row)
            elif self._is_different_header(row):
                self._errors.append(f"Row {number} is a header that differs from row {self._header.number}.")
            elif not all(map(is_blank, cells[len(self._header.cells) :])):
                self._errors.append(
                    f"Row {number} has more cells than the header. Quote any cell that contains the delimiter."
                )
            else:
                rows.append(row)
        return self._remove_footer(rows)

    def _is_different_header(self, row: Row) -> bool:
        # Most rows have no label in a known column, and normalizing every cell of a wide table is slow.
        if not self._schema.count_labels(self.get_cell(row, column) for column in self.column_indexes):
            return False
        return self._schema.count_labels(row.cells) > 1 and self._schema.is_header(row.cells)

    def _remove_footer(self, rows: list[Row]) -> list[Row]:
        """Skip trailing one-cell rows that an empty row separates from a table with no such rows."""
        end = len(rows)
        while end and len(rows[end - 1].get_values()) == 1:
            end -= 1
        if end in (0, len(rows)) or rows[end].number == rows[end - 1].number + 1:
            return rows
        if any(len(row.get_values()) == 1 for row in rows[:end]):
            return rows
        for row in rows[end:]:
            self.skip_row(row)
        return rows[:end]


def read_table(data: bytes, filename: str, schema: TableSchema, locale: str = "") -> Table:
    """Return the table in `data` that matches `schema`.

    `filename` is used only in error messages. `locale`, such as "pl", selects among equally likely code pages.
    """
    limits.validate_limit(len(data), limits.MAX_FILE_BYTES, "bytes")
    if data.startswith(_ZIP_SIGNATURE):
        grids = read_workbook_grids(data)
    elif data.startswith(_XLS_SIGNATURE):
        grids = read_xls_grids(data)
    else:
        grids = [read_text_grid(data, schema.count_labels, locale)]

    candidates: dict[tuple[bool, bool, int], list[tuple[Grid, Row]]] = {}
    for grid in grids:
        if header := _find_header(grid, schema):
            has_keyword = any(keyword in grid.name.lower() for keyword in schema.sheet_keywords)
            rank = (grid.is_visible, has_keyword, schema.count_labels(header.cells))
            candidates.setdefault(rank, []).append((grid, header))
    if not candidates:
        raise ActionRejectedError(
            f"No header row with {format_list(schema.required_columns)} is in the file's first "
            f"{limits.MAX_HEADER_SEARCH_ROWS} rows.\nThe columns are {format_list(schema.aliases)}."
        )
    best_candidates = candidates[max(candidates)]
    if len(best_candidates) > 1:
        names = format_list(f"“{_format_cell(grid.name)}”" for grid, _ in best_candidates)
        raise ActionRejectedError(
            f"The sheets {names} match equally.\n"
            f"Keep one, or put “{schema.sheet_keywords[0]}” in the name of only the one to read."
        )
    grid, header = best_candidates[0]
    other_sheets = [other.name for other in grids if other is not grid and other.rows]
    return Table(filename, schema, grid, header, other_sheets)


def normalize_label(cell: Cell) -> str:
    """Return the lower-case words of `cell`, without punctuation or a unit in brackets."""
    if not isinstance(cell, str):
        return ""
    text = normalize_name(cell.strip()[:_MAX_LABEL_LENGTH])
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)|\[.*\]", "", text)))


def is_total_label(cell: Cell) -> bool:
    return _TOTAL_LABEL.fullmatch(normalize_label(cell)) is not None


def _find_header(grid: Grid, schema: TableSchema) -> Row | None:
    rows = (Row(number=number, cells=cells) for number, cells in enumerate(grid.rows, start=1) if any(cells))
    headers = [row for row in islice(rows, limits.MAX_HEADER_SEARCH_ROWS) if schema.is_header(row.cells)]
    # A title can be a single label, such as "Fighters". Otherwise the first header wins, so no data is above it.
    for header in headers:
        if schema.count_labels(header.cells) > 1:
            return header
    return headers[0] if headers else None


def _format_cell(cell: Cell) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return truncate_text(normalize_whitespace(text), 30)


def _format_column_letter(index: int) -> str:
    quotient, remainder = divmod(index, len(ascii_uppercase))
    prefix = ascii_uppercase[quotient - 1] if quotient else ""
    return prefix + ascii_uppercase[remainder]
