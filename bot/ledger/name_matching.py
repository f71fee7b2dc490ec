"""Whole-word search for names in text, under the equivalence that `rules.text.normalize_name` defines."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rules.text import normalize_name

# A letter or digit of a script that separates words with spaces: not Thai, Lao, Chinese, Japanese or Korean.
WORD_CHARACTER = r"[^\W_\u0e00-\u0eff\u1100-\u11ff\u2e80-\ud7ff\uf900-\uffff]"
_WORD_CHARACTER_PATTERN = re.compile(WORD_CHARACTER)
_PLACEHOLDER_PATTERN = re.compile(r"Forgotten \d+(?:\.\d+)?")


class NameMatch(NamedTuple):
    """An occurrence of a name at `text[start:end]`."""

    start: int
    end: int
    name_key: str


class _Grapheme(NamedTuple):
    start: int
    end: int
    normalized: str


class NameMatcher:
    """Finds `names` in text, except inside a placeholder or inside a longer name among `other_names`."""

    def __init__(self, names: Iterable[str], other_names: Iterable[str] = ()) -> None:
        self.name_keys = frozenset(map(normalize_name, names)) - {""}
        longer_keys = {
            other_key for other_key in map(normalize_name, other_names) if self._contains_name_key(other_key)
        }
        self._search_keys = self.name_keys | longer_keys
        self._cache: dict[str, list[NameMatch]] = {}

    def find_matches(self, text: str) -> list[NameMatch]:
        """Return the non-overlapping matches in `text`, in order. Of two that start together, the longer is used."""
        if text not in self._cache:
            self._cache[text] = list(self._iter_matches(text))
        return self._cache[text]

    def _contains_name_key(self, text_key: str) -> bool:
        return any(name_key in text_key for name_key in self.name_keys)

    def _iter_matches(self, text: str) -> Iterator[NameMatch]:
        if not self._contains_name_key(normalize_name(text)):
            return
        placeholders = list(_PLACEHOLDER_PATTERN.finditer(text))
        previous_end = 0
        for match in sorted(_iter_occurrences(text, self._search_keys), key=lambda each: (each.start, -each.end)):
            in_placeholder = any(each.start() <= match.start and match.end <= each.end() for each in placeholders)
            if match.start < previous_end or in_placeholder:
                continue
            previous_end = match.end
            if match.name_key in self.name_keys:
                yield match


def _iter_occurrences(text: str, name_keys: Iterable[str]) -> Iterator[NameMatch]:
    """Yield every whole-word occurrence of `name_keys`, with offsets into the original `text`."""
    graphemes = _split_graphemes(text)
    normalized_text = "".join(grapheme.normalized for grapheme in graphemes)
    index_by_offset = {0: 0}
    offset = 0
    for index, grapheme in enumerate(graphemes, 1):
        offset += len(grapheme.normalized)
        index_by_offset[offset] = index

    for name_key in name_keys:
        for candidate in re.finditer(f"(?={re.escape(name_key)})", normalized_text):
            start_index = index_by_offset.get(candidate.start())
            end_index = index_by_offset.get(candidate.start() + len(name_key))
            if start_index is None or end_index is None:
                continue  # the candidate starts or ends inside a grapheme
            # Neighbours are tested before normalization, which turns a symbol such as ™ into letters.
            if start_index > 0 and _is_same_word(text[graphemes[start_index - 1].start], name_key[0]):
                continue
            if end_index < len(graphemes) and _is_same_word(
                graphemes[end_index - 1].normalized[0], text[graphemes[end_index].start]
            ):
                continue
            yield NameMatch(start=graphemes[start_index].start, end=graphemes[end_index - 1].end, name_key=name_key)


def _split_graphemes(text: str) -> list[_Grapheme]:
    """Return the graphemes of `text`, without those that `normalize_name` drops: invisibles and repeated spaces."""
    graphemes: list[_Grapheme] = []
    end = 0
    for segment in map(str, unicodedata.iter_graphemes(text)):
        start, end = end, end + len(segment)
        normalized = _normalize_grapheme(segment)
        is_repeated_space = normalized == " " and bool(graphemes) and graphemes[-1].normalized == " "
        if normalized and not is_repeated_space:
            graphemes.append(_Grapheme(start=start, end=end, normalized=normalized))
    return graphemes


@lru_cache(maxsize=4096)
def _normalize_grapheme(grapheme: str) -> str:
    # The delimiters stop `key` from stripping whitespace.
    return normalize_name(f"|{grapheme}|")[1:-1]


def _is_same_word(left_character: str, right_character: str) -> bool:
    return bool(_WORD_CHARACTER_PATTERN.match(left_character) and _WORD_CHARACTER_PATTERN.match(right_character))
