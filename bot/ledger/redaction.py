"""Rewriting of entries so that they no longer identify a member, and still project and replay to the same state."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.ledger.member_names import ALL_RETINUES, AuthorIndex, collect_names
from bot.ledger.name_matching import WORD_CHARACTER, NameMatch, NameMatcher
from bot.ledger.text_fields import FieldKind, get_redactable_fields
from bot.storage.schema import EntryRow
from rules import limits
from rules.base import Member, MemberId
from rules.model.actions import Survive
from rules.model.entry import Entry
from rules.model.season import CarriedRetinue
from rules.text import casefold_name, normalize_name


class MatchId(NamedTuple):
    """Identifies a match in every copy and spelling of a text, so that all of them are redacted identically."""

    text_key: str
    match_index: int


@dataclass(frozen=True, kw_only=True)
class AmbiguousMatch:
    """A name in a text that another member wrote, with the first entry that contains the text."""

    id: MatchId
    text: str
    span: NameMatch
    season: int
    entry_number: int


def allocate_placeholder(rows: Sequence[EntryRow]) -> Member:
    """Return a placeholder member that `rows` do not contain. Its id is smaller than any Discord id."""
    used = {int(number) for row in rows for number in re.findall(r"forgotten ([0-9]{1,9})", row.body.casefold())}
    number = min(set(range(1, len(used) + 2)) - used)
    return Member(id=str(number), name=f"Forgotten {number}")


class Redactor:
    """Replaces one member with `placeholder` in the entries of one ledger.

    The id, mentions, generated text and text that only the member wrote are always redacted. A match in any other
    text is redacted only if it is in `accepted_matches`. If `member_id` is None, that applies to every match.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        *,
        member_id: MemberId | None,
        names: Collection[str],
        placeholder: Member,
        accepted_matches: Collection[MatchId],
    ) -> None:
        self.pending_matches: dict[MatchId, AmbiguousMatch] = {}  # found, and not in `accepted_matches`
        self.protected_texts: set[str] = set()  # table texts and other members' names that contain a name

        self._member_id = member_id
        self._placeholder = placeholder
        self._accepted_matches = accepted_matches

        ledger_names = collect_names(entries, member_id)
        protected_names = ledger_names.other_member_names | ledger_names.table_texts
        self._protected_keys = set(map(normalize_name, protected_names))
        self._table_keys = set(map(normalize_name, ledger_names.table_texts))
        self._matcher = NameMatcher(names, other_names=protected_names)
        self._unrestricted_matcher = NameMatcher(names)
        self._authors = AuthorIndex(entries, self._matcher)
        quotable_names = protected_names | ledger_names.retinue_names | ledger_names.display_names
        self._quoted_name_pattern = _compile_verbatim_pattern(
            name for name in quotable_names if self._unrestricted_matcher.find_matches(name)
        )

        # Each name has its own replacement, so that two retinues or fighters named after the member stay distinct.
        self._replacement_keys = [(name_key, 0) for name_key in sorted(self._matcher.name_keys)]
        self._retinue_spellings: dict[str, list[str]] = {}

    def redact_entry(self, entry: Entry) -> Entry:
        """Return the redacted `entry`, and add to `pending_matches` and `protected_texts` what remains in it."""
        return self._redact_struct(entry, entry, entry.retinue)

    def _redact_struct[S: Struct](self, struct: S, entry: Entry, retinue_id: int | None) -> S:
        if isinstance(struct, CarriedRetinue):
            retinue_id = struct.id
        changes: dict[str, object] = {}
        if isinstance(struct, Survive) and self._is_member_named_as_opponent(struct):
            changes["opponent_name"] = self._replace_all_matches(struct.opponent_name)
        for field_name, kind in get_redactable_fields(type(struct)).items():
            if field_name not in changes:
                changes[field_name] = self._redact_value(getattr(struct, field_name), kind, entry, retinue_id)
        return replace(struct, **changes)

    def _is_member_named_as_opponent(self, survive: Survive) -> bool:
        """Return whether a format 1 action stores the member's id together with one of their display names."""
        if survive.opponent is None or survive.opponent != self._member_id:
            return False
        return normalize_name(survive.opponent_name) in self._matcher.name_keys

    def _redact_value(self, value: object, kind: FieldKind, entry: Entry, retinue_id: int | None) -> object:
        match value:
            case Member() if value.id == self._member_id:
                return self._placeholder
            case Struct():
                return self._redact_struct(value, entry, retinue_id)
            case tuple():
                return tuple(self._redact_value(element, kind, entry, retinue_id) for element in value)
            case str():
                return self._redact_id(self._redact_names(value, kind, entry, retinue_id))
        return value

    def _redact_id(self, text: str) -> str:
        if self._member_id is None or self._member_id not in text:
            return text
        text = re.sub(f"<@!?{self._member_id}>", self._placeholder.name, text)
        return re.sub(f"(?<![0-9]){self._member_id}(?![0-9])", self._placeholder.id, text)

    def _redact_names(self, text: str, kind: FieldKind, entry: Entry, retinue_id: int | None) -> str:
        if not self._unrestricted_matcher.find_matches(text):
            return text
        match kind:
            case FieldKind.FREE_TEXT:
                return self._redact_free_text(text, entry, retinue_id)
            case FieldKind.SHARED_TEXT | FieldKind.SHARED_COPY:
                return self._redact_free_text(text, entry, ALL_RETINUES)
            case FieldKind.NOTE_LINES:
                lines = text.split("\n")
                return "\n".join(self._redact_names(line, FieldKind.FREE_TEXT, entry, retinue_id) for line in lines)
            case FieldKind.RETINUE_NAME | FieldKind.QUOTED_NAME:
                return self._redact_whole_name(text, entry)
            case FieldKind.GENERATED:
                return self._quoted_name_pattern.sub(lambda quoted: self._redact_whole_name(quoted[0], entry), text)
            case FieldKind.MEMBER_NAME:
                self.protected_texts.add(text)
                return text
            case FieldKind.TABLE_REFERENCE:
                return text

    def _redact_free_text(self, text: str, entry: Entry, retinue_id: int | None) -> str:
        if text.isdecimal():
            return text  # an id field, even if a display name has the same digits
        if normalize_name(text) in self._table_keys:
            self.protected_texts.add(text)
            return text
        matches = self._select_matches(text, self._authors.get_text_authors(text, retinue_id), entry)
        return _replace_matches(text, {match: self._get_replacement(match.name_key) for match in matches})

    def _redact_whole_name(self, name: str, entry: Entry) -> str:
        """Redact `name`, which is the complete name of a retinue, a member or a table row."""
        authors = self._authors.get_retinue_name_authors(name, entry.season)
        if not authors and normalize_name(name) in self._protected_keys:
            return name
        if not authors and self._member_id and normalize_name(name) in self._matcher.name_keys:
            return self._replace_all_matches(name)
        replacements = {}
        for match in self._select_matches(name, authors, entry):
            # Stored retinue names can differ only by an accent, and must stay unique.
            spelling = casefold_name(name[match.start : match.end])
            spelling_index = _get_or_append_index(self._retinue_spellings.setdefault(match.name_key, []), spelling)
            replacements[match] = self._get_replacement(match.name_key, spelling_index)
        return _replace_matches(name, replacements)

    def _replace_all_matches(self, text: str) -> str:
        matches = self._matcher.find_matches(text)
        return _replace_matches(text, {match: self._get_replacement(match.name_key) for match in matches})

    def _select_matches(self, text: str, authors: set[MemberId], entry: Entry) -> list[NameMatch]:
        """Return the matches in `text` to replace, and add the others to `pending_matches`."""
        selected = []
        for match_index, match in enumerate(self._matcher.find_matches(text)):
            match_id = MatchId(text_key=normalize_name(text), match_index=match_index)
            if authors == {self._member_id} or match_id in self._accepted_matches:
                selected.append(match)
            elif match_id not in self.pending_matches:
                self.pending_matches[match_id] = AmbiguousMatch(
                    id=match_id,
                    text=text,
                    span=match,
                    season=entry.season,
                    entry_number=entry.number,
                )
        return selected

    def _get_replacement(self, name_key: str, spelling_index: int = 0) -> str:
        index = _get_or_append_index(self._replacement_keys, (name_key, spelling_index))
        if index == 0:
            return self._placeholder.name
        return f"{self._placeholder.name}.{index + 1}"


def _get_or_append_index[T](items: list[T], item: T) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


def _replace_matches(text: str, replacements: dict[NameMatch, str]) -> str:
    """Apply `replacements` to `text`, or mask the matches with × if the result would exceed a length limit."""
    redacted = text
    masked = text
    for match in sorted(replacements, reverse=True):
        redacted = redacted[: match.start] + replacements[match] + redacted[match.end :]
        masked = masked[: match.start] + "×" * (match.end - match.start) + masked[match.end :]
    # An amendment replays later entries, and would reject a name or note that exceeds its limit.
    if any(len(text) <= limit < len(redacted) for limit in (limits.MAX_NAME_LENGTH, limits.MAX_NOTE_LENGTH)):
        return masked
    return redacted


def _compile_verbatim_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that matches each of `names` exactly as spelled, as whole words and longest first."""
    alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(f"(?<!{WORD_CHARACTER})(?:{alternatives})(?!{WORD_CHARACTER})")
