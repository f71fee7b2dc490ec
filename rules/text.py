"""Text normalization and English formatting."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import timedelta

# Control characters, blank glyphs, and the marks that would reverse the text after them. All count as whitespace.
_BLANK_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\u2800\u3164\uffa0]")
# Spaces, lone accents and Unicode's default-ignorable code points. These render only next to another character.
_INVISIBLE_TEXT_PATTERN = re.compile(
    r"[ \u00ad\u0300-\u036f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u2060-\u206f\ufe00-\ufe0f"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a\U000e0000-\U000e0fff]*"
)
# A guild's custom emoji arrives as a code, such as <:pike:123456789012345678>.
EMOJI_CODE_PATTERN = re.compile(r"<a?:([A-Za-z0-9_]{2,32}):[0-9]{15,20}>")
# The accents of Latin, Greek and Cyrillic letters, but not the marks that make other letters in other scripts.
# Then invisible characters: soft hyphens, joiners, direction marks, and the choice of an emoji's style or skin tone.
_IGNORED_CHARACTER_PATTERN = re.compile("[\u0300-\u036f\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]")
_ASCII_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‚‛ʼʻ′´`", "'") | dict.fromkeys("“”„‟«»″", '"') | dict.fromkeys("‐‑‒–—−", "-")
)
_ASCII_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def normalize_whitespace(text: str) -> str:
    """Return `text` as one line with single spaces, or "" if it has no visible character."""
    if text.isascii() and text.isprintable():  # neither pattern matches more than spaces here
        return " ".join(text.split())
    line = " ".join(_BLANK_PATTERN.sub(" ", text).split())
    return "" if _INVISIBLE_TEXT_PATTERN.fullmatch(line) else line


def replace_emoji_codes(text: str) -> str:
    """Replace custom emoji codes in `text` with their :name: form, for where images cannot be rendered."""
    return EMOJI_CODE_PATTERN.sub(r":\1:", text)


def casefold_name(name: str) -> str:
    """Return a comparison key for `name` that ignores case and curly apostrophes."""
    return unicodedata.normalize("NFKC", normalize_whitespace(name)).casefold().replace("’", "'")


def normalize_name(name: str) -> str:
    """Return a comparison key for `name` that ignores case, accents, and quote, dash and emoji variants."""
    text = replace_emoji_codes(name).translate(_ASCII_PUNCTUATION)
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    text = _IGNORED_CHARACTER_PATTERN.sub("", text).translate(_ASCII_LETTERS)
    return normalize_whitespace(unicodedata.normalize("NFC", text))


def truncate_text(text: str, length: int) -> str:
    """Truncate `text` to `length` characters, ending with an ellipsis if it was longer."""
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"


def format_count(number: int, noun: str, plural: str = "") -> str:
    """Format `number` with `noun`, such as "1 Relic" or "1,200 Crowns"."""
    if abs(number) != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def format_signed(number: int) -> str:
    """Format `number` with its sign, such as "+3" or "−3"."""
    return f"{number:+,}".replace("-", "−")


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    """Join `items` with commas and `conjunction`, such as "A, B and C"."""
    *leading, last = items
    if not leading:
        return last
    return f"{', '.join(leading)} {conjunction} {last}"


def format_age(age: timedelta) -> str:
    """Format `age` in words, because a modal cannot render Discord timestamps."""
    if age.days >= 2:
        return f"{age.days} days ago"
    hours = age // timedelta(hours=1)
    if hours >= 1:
        return f"{format_count(hours, 'hour')} ago"
    return "within the hour"
