"""Name lookup, typo detection and parsing of name lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import count
from typing import Protocol

from rules import limits
from rules.errors import ActionRejectedError
from rules.text import casefold_name, format_list, normalize_name, normalize_whitespace, truncate_text

LIST_SEPARATORS = ",;\n，、､；﹐﹑﹔،؛፣፤"

_SEPARATOR_PATTERN = re.compile(f"[{LIST_SEPARATORS}]")
_OPENING_BRACKETS = r"(\[{\uff08【「『"
_CLOSING_BRACKETS = r")\]}\uff09】」』"
_BRACKETED_PATTERN = re.compile(
    f"[{_OPENING_BRACKETS}][^{_OPENING_BRACKETS}{_CLOSING_BRACKETS}\n]*[{_CLOSING_BRACKETS}]"
)
# A quotation mark opens only at the start of a word, so that inch marks and apostrophes do not.
_QUOTED_PATTERN = re.compile(r"""(?<!\w)(?:["“„«][^"“”„«»\n]+["”“»]|['‘][^'‘’\n]+['’])(?!\w)""")
_QUANTITY_PATTERNS = (
    re.compile(r"(?P<quantity>[1-9]\d{0,8})(?: ?[xX×] | ?×|x(?=[^\W\d]))(?P<name>.+)"),
    re.compile(r"(?P<name>.+?)(?: \(?[xX]| ?\(?×) ?(?P<quantity>[1-9]\d{0,8})\)?"),
)
_MAX_BRACKET_DEPTH = 3
_CONJUNCTION_PATTERN = re.compile(r"(?:^| )(?:and|or|&) ", re.IGNORECASE)
_MIN_SIMILARITY_RATIO = 0.75  # one wrong letter in four


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


def find_by_name[Named: _HasName](query: str, candidates: Iterable[Named]) -> Named | None:
    """Return the candidate whose normalized name matches `query`, or None.

    The closest spelling takes precedence, because a stored roster may contain both Zoe and Zoë.
    """
    normalized_query = normalize_name(query)
    matches = [candidate for candidate in candidates if normalize_name(candidate.name) == normalized_query]
    if len(matches) <= 1:
        return matches[0] if matches else None
    for candidate in matches:
        if casefold_name(candidate.name) == casefold_name(query):
            return candidate
    raise ActionRejectedError(
        f"“{truncate_text(normalize_whitespace(query), 60)}” could be "
        f"{format_list((candidate.name for candidate in matches), 'or')}.\nPick one."
    )


def find_similar_name(query: str, names: Iterable[str]) -> str | None:
    """Return the closest fuzzy match for `query` in `names`. Names with different digits never match."""
    normalized_query = normalize_name(query)
    digits = re.findall(r"\d", normalized_query)
    by_key = {normalize_name(name): name for name in names if re.findall(r"\d", normalize_name(name)) == digits}
    closest = get_close_matches(normalized_query, by_key, n=1, cutoff=_MIN_SIMILARITY_RATIO)
    return by_key[closest[0]] if closest else None


def is_single_typo(query: str, name: str) -> bool:
    """Return whether `query` differs from `name` by at most one substitution, deletion, insertion or transposition."""
    left = normalize_name(query)
    right = normalize_name(name)
    while left and right and left[0] == right[0]:
        left = left[1:]
        right = right[1:]
    while left and right and left[-1] == right[-1]:
        left = left[:-1]
        right = right[:-1]
    if any(map(str.isdigit, left + right)):
        return False  # Table 2 is not a typo of Table 1
    return (len(left) <= 1 and len(right) <= 1) or (len(left) == 2 and left == right[::-1])


def split_names(text: str, is_known: Callable[[str], object] = lambda name: False) -> tuple[str, ...]:
    """Split `text`, such as "Captain (sword, pistol), 2x Scout and Hound", into names. A quantity repeats its name.

    With no comma, "Salt and Pepper" is one name, unless `is_known` accepts both halves and not the whole.
    """
    names = _split_outside_delimiters(text, _SEPARATOR_PATTERN)
    if names and not is_known(names[-1]):
        halves = _split_outside_delimiters(names[-1], _CONJUNCTION_PATTERN, max_splits=1)
        has_quantity = any(pattern.fullmatch(half) for half in halves for pattern in _QUANTITY_PATTERNS)
        if len(names) > 1 or has_quantity or (len(halves) == 2 and all(map(is_known, halves))):
            names[-1:] = halves
    expanded_names = []
    for name in names:
        expanded_names += [name] if is_known(name) else _expand_quantity(name)
    return tuple(expanded_names)


def _split_outside_delimiters(text: str, separator: re.Pattern[str], max_splits: int = 0) -> list[str]:
    """Return the non-blank parts of `text`, split at each `separator` that is outside brackets and quotes."""
    masked_text = text
    for pattern in (_QUOTED_PATTERN, *[_BRACKETED_PATTERN] * _MAX_BRACKET_DEPTH):
        masked_text = pattern.sub(lambda match: "_" * len(match[0]), masked_text)
    matches = list(separator.finditer(masked_text))
    parts = []
    start = 0
    for match in matches[: max_splits or None]:
        parts.append(text[start : match.start()])
        start = match.end()
    parts.append(text[start:])
    return [part for part in map(normalize_whitespace, parts) if part]


def _expand_quantity(text: str) -> list[str]:
    """Return the name in `text`, without enclosing quotes, as many times as its quantity states."""
    name = text
    quantity = 1
    for pattern in _QUANTITY_PATTERNS:
        if match := pattern.fullmatch(text):
            name = match["name"].strip()
            quantity = min(int(match["quantity"]), limits.MAX_FIGHTERS + 1)  # enough for the caller to reject
            break
    if _QUOTED_PATTERN.fullmatch(name):
        name = name[1:-1].strip()
    return [name] * quantity


def number_duplicate_names(names: Sequence[str], existing_names: Iterable[str]) -> list[str]:
    """Return `names` with the next unused number appended to each duplicate: Warrior 1, Warrior 2."""
    name_counts = Counter(map(normalize_name, names))
    used_keys = {*map(normalize_name, existing_names), *name_counts}
    counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    distinct_names = []
    for name in names:
        key = normalize_name(name)
        if name_counts[key] > 1:
            number = next(number for number in counters[key] if f"{key} {number}" not in used_keys)
            name = f"{name} {number}"
        distinct_names.append(name)
    return distinct_names


def find_numbered_names(query: str, names: Iterable[str]) -> list[str]:
    """Return the `names` that consist of `query` followed by a number."""
    pattern = re.compile(rf"{re.escape(normalize_name(query))} \d+")
    return [name for name in names if pattern.fullmatch(normalize_name(name))]
