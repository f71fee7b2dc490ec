"""Decoding of a text file, which may be in a Windows code page."""

import re

lazy from charset_normalizer import from_bytes

from rules.errors import ActionRejectedError
from rules.text import format_list, normalize_whitespace, truncate_text

_UNICODE_ENCODINGS = ["utf_8", "utf_16"]
# Each code page, in order of preference, with the languages of Discord for which Windows uses it.
_LANGUAGES_BY_CODE_PAGE = {
    "cp1252": (),
    "cp1250": ("cs", "hr", "hu", "pl", "ro"),
    "cp1251": ("bg", "ru", "uk"),
    "cp1253": ("el",),
    "cp1254": ("tr",),
    "cp1257": ("lt",),
}
# A few names score almost equally in several code pages, so a less preferred one must win by this margin.
_CHAOS_MARGIN = 0.15
_MAX_SAMPLE_BYTES = 20_000
_MAX_EXAMPLES = 3
_WORD_PATTERN = re.compile(r'[^\s,;"]+')


def decode_text(data: bytes, locale: str) -> tuple[str, str]:
    """Return the text of `data`, and a warning if its encoding is a guess. `locale` is the uploader's."""
    # A high threshold keeps every candidate that decodes, because tables of short names score as noise.
    matches = from_bytes(data, cp_isolation=_UNICODE_ENCODINGS, threshold=100, preemptive_behaviour=False)
    texts = {encoding: str(match) for match in matches for encoding in match.could_be_from_charset}
    for encoding in _UNICODE_ENCODINGS:
        if encoding in texts and "\0" not in texts[encoding]:
            return texts[encoding].lstrip("\ufeff"), ""
    for code_page in _rank_code_pages(data, locale):
        text = data.decode(code_page, errors="replace")
        if "\0" not in text and "\ufffd" not in text:
            return text, _format_warning(text, code_page)
    raise ActionRejectedError(
        "The file is not an .xlsx, .xls or .ods workbook, or text in UTF-8, UTF-16 or a European Windows code page.\n"
        "Save it as .xlsx or as CSV UTF-8, without a password."
    )


def _rank_code_pages(data: bytes, locale: str) -> list[str]:
    """Return the code pages that fit `data` best, in order of preference for `locale`."""
    code_pages = sorted(_LANGUAGES_BY_CODE_PAGE, key=lambda page: locale not in _LANGUAGES_BY_CODE_PAGE[page])
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_MAX_SAMPLE_BYTES]
    sample = sample.replace(b"\x80", b"")  # € scores as noise, and that byte is a letter in Windows-1251
    matches = from_bytes(sample, cp_isolation=code_pages, threshold=100, preemptive_behaviour=False)
    chaos = {encoding: match.chaos for match in matches for encoding in match.could_be_from_charset}
    max_chaos = min(chaos.values(), default=0) + _CHAOS_MARGIN
    return [page for page in code_pages if page in chaos and chaos[page] <= max_chaos]


def _format_warning(text: str, code_page: str) -> str:
    words = list(dict.fromkeys(word for word in _WORD_PATTERN.findall(text) if not word.isascii()))
    if not words:
        return ""
    examples = format_list(f"“{truncate_text(normalize_whitespace(word), 30)}”" for word in words[:_MAX_EXAMPLES])
    return (
        f"The file does not state its encoding, and was read as Windows-{code_page.removeprefix('cp')}. "
        f"Check the spelling of {examples}. If it is wrong, save the file as .xlsx or CSV UTF-8."
    )
