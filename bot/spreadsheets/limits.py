"""Size limits for an uploaded spreadsheet."""

from rules.errors import ActionRejectedError

MAX_FILE_BYTES = 2 * 1024**2
MAX_XLS_FILE_BYTES = 512 * 1024  # an .xls sheet's extent is known only after it is loaded
MAX_UNPACKED_BYTES = 10 * 1024**2
MAX_ARCHIVE_MEMBERS = 1000
MAX_SHEETS = 50
MAX_ROWS = 5000
MAX_COLUMNS = 100
MAX_GRID_CELLS = 500_000  # rows × columns, summed over a workbook's sheets
MAX_EXPANDED_CHARACTERS = 100_000_000  # longest text × non-empty cells, since cells can share one stored text
MAX_CELL_LENGTH = 5000
MAX_HEADER_SEARCH_ROWS = 50
MAX_REPORTED_ERRORS = 10


def validate_limit(count: int, maximum: int, unit: str) -> None:
    """Reject the file if `count` exceeds `maximum`."""
    if count > maximum:
        raise ActionRejectedError(
            f"The file exceeds the limit of {maximum:,} {unit}: it reaches {count:,}.\n"
            "Copy only the table into a new file, and upload that."
        )
