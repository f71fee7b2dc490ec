"""Markdown escaping and formatting within Discord's length limits."""

import re
from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction

from rules.model.entry import Entry
from rules.model.events import Banked
from rules.text import (
    EMOJI_CODE_PATTERN,
    format_count,
    format_signed,
    normalize_whitespace,
    replace_emoji_codes,
    truncate_text,
)

MAX_DESCRIPTION_LENGTH = 4096  # Discord's limit for an embed description
# Clients render only about 200 markdown elements of a message, and drop the rest of its text.
_MAX_PAGE_ELEMENTS = 150  # leaves room for the lines around a page
MAX_MESSAGE_ELEMENTS = 190

_ESCAPED_CHARACTER = re.compile(r"\\.")
_ELEMENT = re.compile(r"\*\*.+?\*\*|~~.+?~~|`.+?`|<.+?>|^(?:#{1,3}|-#) ", re.MULTILINE)
_MARKUP = re.compile(
    r"""  [\\*_~|`<@]                           # emphasis, code, spoilers, mentions, timestamps
        | (?<=\])[(:]                           # masked links
        | :(?=//|[\w+-]+:) | (?<=\w)\.(?=[^\W\d])   # bare links, invites, emoji codes
        | ^> | ^[-+#](?=[\s#]) | (?<=\d)[.)](?=\ )  # quotes, headings, lists
        | &(?=\#?\w+;)
    """,
    re.VERBOSE,
)
# Every match starts with punctuation. Saying so first spares trying each alternative at every letter.
_EMOJI_OR_MARKUP = re.compile(
    rf"(?![A-Za-z0-9\ ]) (?: (?P<emoji>{EMOJI_CODE_PATTERN.pattern}) | {_MARKUP.pattern} )", re.VERBOSE
)


class Markup(str):
    """Intentional markdown. Build it only from literals and the output of `escape_markdown`."""


class BoldText(str):
    """Plain text that is bold in an embed and unformatted in a spreadsheet."""


class HeadingText(BoldText):
    """Plain text that an embed shows as a heading, for the main result."""


class SmallText(str):
    """Plain text that an embed shows as subtext, for calculation details."""


BLANK_LINE = Markup("\u200b")  # a blank line that no client collapses
_SEPARATOR = f"\n{BLANK_LINE}\n"
_OVERFLOW_LINE_LENGTH = 30  # characters reserved for "… and 12 more lines"


def escape_markdown(text: str) -> str:
    """Return `text` as one line that Discord displays literally. `Markup` is returned unchanged."""
    if isinstance(text, Markup):
        return text
    escaped = _EMOJI_OR_MARKUP.sub(_escape_match, normalize_whitespace(text))
    if isinstance(text, BoldText):
        return Markup(f"**{escaped}**")
    return Markup(escaped)


def _escape_match(match: re.Match[str]) -> str:
    """Return `match` escaped, unless it is a custom emoji, which can neither ping nor link."""
    return match["emoji"] or "\\" + match[0]


def apply_text_size(line: str) -> str:
    """Return `line` with its heading or subtext markup. Lists and quotations omit this, to keep one size."""
    if isinstance(line, HeadingText):
        return Markup(f"### {escape_markdown(str(line))}")
    if isinstance(line, SmallText):
        return Markup(f"-# {escape_markdown(line)}")
    return line


def strike_through_lines(lines: Iterable[str]) -> list[str]:
    """Return `lines` with strikethrough markup."""
    # A line that ends in a tilde would run into the closing marks, so a zero-width space separates them.
    return [Markup(f"~~{escape_markdown(line)}{BLANK_LINE if line.endswith('~') else ''}~~") for line in lines]


def format_entry_footer(entry: Entry) -> str:
    """Return the embed footer for `entry`: its number and a hash prefix for verification."""
    return f"#{entry.number} · {entry.hash[:12]}"


def parse_entry_footer(footer: str | None) -> tuple[int, str] | None:
    """Return the entry number and hash prefix in `footer`, or None if it is not from `format_entry_footer`."""
    match = re.fullmatch(r"#([0-9]+) · ([0-9a-f]{12})", footer or "")
    return (int(match[1]), match[2]) if match else None


def format_timestamp(moment: datetime) -> str:
    """Return `moment` as timestamp markup, which Discord shows in each reader's time zone."""
    return f"<t:{int(moment.timestamp())}:f>"


def format_date(moment: datetime) -> str:
    """Return `moment` as date-only timestamp markup."""
    return f"<t:{int(moment.timestamp())}:d>"


def format_label(text: str, length: int) -> str:
    """Return `text` truncated to `length` for a button, select menu or modal, which cannot render emoji codes."""
    return truncate_text(replace_emoji_codes(text), length)


def get_utf16_length(text: str) -> int:
    """Return the length of `text` in UTF-16 code units, the strictest measure that Discord might use."""
    return len(text.encode("utf-16-le")) // 2


def count_elements(markup: str) -> int:
    """Return the number of styled spans, headings, mentions, emoji and timestamps in `markup`."""
    return len(_ELEMENT.findall(_ESCAPED_CHARACTER.sub(" ", markup)))


def join_within_limit(lines: Iterable[str], max_length: int = MAX_DESCRIPTION_LENGTH) -> Markup:
    """Escape and join `lines`, replacing those beyond `max_length` or the element limit with their count."""
    escaped = [escape_markdown(line) for line in lines]
    joined = "\n".join(escaped)
    # An element takes at least three characters, so a short text needs no count.
    has_few_elements = len(joined) <= 3 * MAX_MESSAGE_ELEMENTS or count_elements(joined) <= MAX_MESSAGE_ELEMENTS
    if has_few_elements and get_utf16_length(joined) <= max_length:
        return Markup(joined)
    shown = take_within_limit(escaped, max_length - _OVERFLOW_LINE_LENGTH, MAX_MESSAGE_ELEMENTS)
    return Markup("\n".join([*shown, f"… and {format_count(len(escaped) - len(shown), 'more line')}"]))


def take_within_limit(blocks: Iterable[str], max_length: int, max_elements: int = _MAX_PAGE_ELEMENTS) -> list[str]:
    """Return the leading `blocks` that fit in `max_elements` and `max_length`, including a separator for each."""
    taken: list[str] = []
    for block in blocks:
        max_length -= get_utf16_length(block) + len(_SEPARATOR)
        max_elements -= count_elements(block)
        if max_length < 0 or (taken and max_elements < 0):
            break
        taken.append(block)
    return taken


def join_blocks(blocks: Iterable[str]) -> Markup:
    """Join the already escaped `blocks` with blank lines."""
    return Markup(_SEPARATOR.join(blocks))


def format_balance(crowns: int, relics: int) -> str:
    """Return `crowns` and `relics` as a balance, such as "30 Crowns, 1 Relic"."""
    return f"{format_count(crowns, 'Crown')}, {format_count(relics, 'Relic')}"


def format_amounts(*, crowns: int, relics: int) -> str:
    """Return the nonzero amounts of `relics` and `crowns`, such as "1 Relic and 5 Crowns"."""
    return " and ".join(format_count(number, noun) for number, noun in ((relics, "Relic"), (crowns, "Crown")) if number)


def format_balance_change(banked: Banked) -> str:
    """Return `banked` as signed amounts, such as "+1 Relic, +5 Crowns", or an empty string if both are 0."""
    parts = []
    for number, noun in (banked.relics, "Relic"), (banked.crowns, "Crown"):
        if abs(number) == 1:
            parts.append(f"{format_signed(number)} {noun}")
        elif number:
            parts.append(f"{format_signed(number)} {noun}s")
    return ", ".join(parts)


def format_percent(chance: Fraction) -> str:
    """Return `chance` as a percentage, never rounded to 0% or 100%."""
    if 0 < chance < Fraction(1, 10_000):
        return "<0.01%"
    if Fraction(9_999, 10_000) < chance < 1:
        return ">99.99%"
    return f"{float(chance):.2%}"
