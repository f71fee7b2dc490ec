"""The rows of one sheet, independent of the file format."""

from datetime import date, time, timedelta

from rules.base import FrozenStruct

type Cell = str | int | float | bool | date | time | timedelta


class Grid(FrozenStruct):
    """A sheet's cells, starting at A1. An empty cell is "", and a formula error is its text, such as "#REF!"."""

    rows: list[list[Cell]]
    name: str = ""
    is_visible: bool = True
    encoding_warning: str = ""  # set if the text is in a code page, which a file does not declare
