"""Collect the errors of a tables file, so that one upload reports all of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from rules.errors import ActionRejectedError
from rules.text import format_count, normalize_whitespace, truncate_text

_MAX_ERRORS = 100


class Line(NamedTuple):
    """A line number, and the statement that starts on that line."""

    number: int
    text: str


class ErrorCollector:
    """Accumulates error messages by line. `footer` ends the report."""

    def __init__(self, footer: str) -> None:
        self._footer = footer
        self._errors: list[tuple[Line, str]] = []

    def add_error(self, line: Line, message: str) -> None:
        """Record an error. Raises the report at once when it reaches `_MAX_ERRORS`."""
        self._errors.append((line, message))
        if len(self._errors) >= _MAX_ERRORS:
            raise self._build_report(f"That file has many problems. These are the first {_MAX_ERRORS}:")

    @contextmanager
    def capture_rejection(self, line: Line) -> Iterator[None]:
        """Record an `ActionRejectedError` raised in the block as an error on `line`, and continue after the block."""
        try:
            yield
        except ActionRejectedError as rejection:
            self.add_error(line, str(rejection))

    def raise_if_any(self) -> None:
        if self._errors:
            raise self._build_report(f"That file has {format_count(len(self._errors), 'problem')}:")

    def _build_report(self, header: str) -> ActionRejectedError:
        report = [header]
        errors = sorted(self._errors[:_MAX_ERRORS], key=lambda error: error[0])
        for line, line_errors in groupby(errors, key=lambda error: error[0]):
            report.append(f"Line {line.number}: {truncate_text(normalize_whitespace(line.text[:800]), 80)}")
            report.extend(f"↳ {message}" for _, message in line_errors)
        return ActionRejectedError("\n".join([*report, self._footer]))
