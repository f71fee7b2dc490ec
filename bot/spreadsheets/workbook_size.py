"""Size checks that run before calamine opens a workbook.

calamine allocates a dense grid up to the last non-empty cell, and a failed allocation aborts the process.
"""

import io
import re
import zipfile
from xml.parsers import expat

from bot.spreadsheets import limits

_CELL_REFERENCE = re.compile(r"([A-Za-z]{1,7})([0-9]{1,10})")
_SCANNED_ELEMENT = re.compile(rb"[<:](?:sheetData|sst|table-row)[\s>]")
_CHUNK_BYTES = 16 * 1024


def validate_workbook_size(data: bytes) -> None:
    """Reject the archive `data` if it exceeds a limit. Raise `ValueError` if its size cannot be determined."""
    scanner = _ExtentScanner()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        limits.validate_limit(len(members), limits.MAX_ARCHIVE_MEMBERS, "archive members")
        unpacked_bytes = sum(member.file_size for member in members)
        limits.validate_limit(unpacked_bytes, limits.MAX_UNPACKED_BYTES, "unpacked bytes")
        for member in members:
            if member.filename.lower().endswith("workbook.bin"):
                raise ValueError("the .xlsb format is not supported")
            with archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            if _SCANNED_ELEMENT.search(content):
                scanner.scan_document(content)


class _ExtentScanner:
    """Tracks the position of each non-empty cell in SpreadsheetML and OpenDocument XML."""

    def __init__(self) -> None:
        self.row_number = 0
        self.row_repeat_count = 1
        self.column_number = 0
        self.column_repeat_count = 1
        self.sheet_width = 0
        self.sheet_cell_count = 0
        self.total_cell_count = 0
        self.value_count = 0
        self.text_length = 0
        self.max_text_length = 0

    def scan_document(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start_element
        parser.CharacterDataHandler = lambda text: self._add_text_length(len(text))
        parser.StartDoctypeDeclHandler = self._reject_doctype
        for offset in range(0, len(content), _CHUNK_BYTES):
            parser.Parse(content[offset : offset + _CHUNK_BYTES])
        parser.Parse(b"", True)
        expanded_length = self.value_count * self.max_text_length
        limits.validate_limit(expanded_length, limits.MAX_EXPANDED_CHARACTERS, "characters of expanded text")

    def _reject_doctype(self, *_declaration: object) -> None:
        raise ValueError("the XML has a document type declaration")

    def _start_element(self, tag: str, qualified_attributes: dict[str, str]) -> None:
        attributes = {name.rpartition(":")[2]: value for name, value in qualified_attributes.items()}
        match tag.rpartition(":")[2]:
            case "sheetData" | "table":
                self.row_number = self.sheet_width = self.sheet_cell_count = 0
            case "row" | "table-row":
                self.row_repeat_count = _parse_count(attributes.get("number-rows-repeated", "1"))
                self.row_number += self.row_repeat_count
                if "r" in attributes:
                    self.row_number = _parse_count(attributes["r"])
                self.column_number = 0
            case "c":
                self.column_number += 1
                if "r" in attributes:
                    self._move_to_reference(attributes["r"])
                self.text_length = 0
            case "v" | "is":
                self._add_value()
            case "table-cell" | "covered-table-cell":
                self.column_repeat_count = _parse_count(attributes.get("number-columns-repeated", "1"))
                self.column_number += self.column_repeat_count
                self.text_length = 0
                self._add_text_length(len(attributes.get("string-value", "")))
                if any("value" in name or name == "formula" for name in attributes):
                    self._add_value()
            case "si":
                self.text_length = 0
            case "s":  # a run of spaces in OpenDocument
                self._add_text_length(_parse_count(attributes.get("c", "1")))

    def _move_to_reference(self, reference: str) -> None:
        match = _CELL_REFERENCE.fullmatch(reference)
        if match is None:
            raise ValueError(f"invalid cell reference: {reference!r}")
        self.row_number = int(match[2])
        self.column_number = 0
        for letter in match[1].upper():
            self.column_number = self.column_number * 26 + ord(letter) - ord("A") + 1

    def _add_text_length(self, length: int) -> None:
        self.text_length += length
        self.max_text_length = max(self.max_text_length, self.text_length)

    def _add_value(self) -> None:
        limits.validate_limit(self.row_number, limits.MAX_ROWS, "rows")
        limits.validate_limit(self.column_number, limits.MAX_COLUMNS, "columns")
        self.value_count += self.row_repeat_count * self.column_repeat_count
        self.sheet_width = max(self.sheet_width, self.column_number)
        added_count = max(0, self.row_number * self.sheet_width - self.sheet_cell_count)
        self.sheet_cell_count += added_count
        self.total_cell_count += added_count
        limits.validate_limit(self.total_cell_count, limits.MAX_GRID_CELLS, "cells")


def _parse_count(text: str) -> int:
    count = int(text)
    if count < 0:
        raise ValueError(f"negative count: {text!r}")
    return count
