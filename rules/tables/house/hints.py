"""Suggest how to correct a line of a tables file."""

import re
import tomllib
from contextlib import suppress

from rules.tables.dice import normalize_notation

_ROW_HINT = 'A row looks like 3-4 = { name = "Empty Road", crowns = 10 }'
_MAX_CORRECTED_LENGTH = 1000
_END_OF_VALUE = r"(?=\s*(?:,\s*\w+\s*=|,?\s*}?\s*$))"
_THOUSANDS_SEPARATOR_PATTERN = re.compile(r"\b(\d{1,2})[,.' ](\d{3})\b")


def _escape_quotes(match: re.Match[str]) -> str:
    return match[1] + re.sub(r'\\?"', r'\\"', match[2]) + '"'


# Each pattern and replacement repairs one mistake in a `key = value`. They apply cumulatively.
_CORRECTIONS = (
    ("[“”„]", '"'),  # an unpaired curly quote
    (r'\\(?![\\"])', r"\\\\"),  # an unescaped backslash
    (rf'(=\s*")([^=]*?)"{_END_OF_VALUE}', _escape_quotes),  # an inch mark, or other quotes inside a string
    (r'(["\d]) +(\w+ *=)', r"\1, \2"),  # a missing comma
    (r"(= *\d+),(\d{3})\b", r"\1\2"),  # a thousands separator
    (rf'(=\s*)"?([^\W\d][^"={{}}]*?)"?{_END_OF_VALUE}', r'\1"\2"'),  # missing quotes
    (r'^([^=]*=\s*)(".*",.*=.*)', r"\1{ name = \2 }"),  # missing braces
    (r"^([^{]*{[^}]*=[^}]*[^,}])$", r"\1 }"),  # an unclosed brace
)


def suggest_correction(statement: str, line_index: int = 0) -> str:
    """Return advice for a line of `statement` that is invalid TOML: the corrected line, if a known repair parses."""
    if re.match("relic.?price", statement, re.IGNORECASE):
        return suggest_prices(statement) or "Write the prices like relic_prices = [15, 30, 40]"
    if statement.startswith("["):
        return 'A heading stands alone on its line in single brackets, like [survival."Sunken Keep"].'
    key, _, value = statement.split("\n")[line_index].strip()[:_MAX_CORRECTED_LENGTH].partition("=")
    if not key or not value:
        return f"This is neither a heading nor a row. Start a note with #. {_ROW_HINT}"
    corrected = f"={value}"
    for pattern, replacement in _CORRECTIONS:
        corrected = re.sub(pattern, replacement, corrected)
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(f"key {corrected.removesuffix(',')}")
            if corrected != f"={value}":
                return f"Write it as: {key}{corrected}"
    return f"Quote text, close each bracket, put commas between parts, and give each key once. {_ROW_HINT}"


def suggest_prices(line: str) -> str | None:
    """Return advice with the price list in `line` rewritten, or None if it has no reading in ascending order."""
    text = normalize_notation(line[:_MAX_CORRECTED_LENGTH])
    for candidate in text, _THOUSANDS_SEPARATOR_PATTERN.sub(r"\1\2", text):
        prices = [int(digits) for digits in re.findall(r"\d+", candidate)]
        if prices and prices == sorted(prices) and not re.search(r"[-.]\d", candidate):
            return f"Write it as: relic_prices = {prices}"
    return None
