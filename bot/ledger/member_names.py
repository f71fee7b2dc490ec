"""Indexes of one ledger: the names that it records, and the authors of the texts that contain a member's name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.ledger.name_matching import NameMatcher
from bot.ledger.text_fields import FieldKind, TextValue, iter_structs, iter_text_values
from rules.base import Member, MemberId
from rules.model.actions import Survive
from rules.model.entry import Entry, RetinueFounding
from rules.model.events import RetinueEdited
from rules.model.season import CarriedRetinue
from rules.tables.ruleset import Ruleset
from rules.text import normalize_name

ALL_RETINUES = 0  # in place of a retinue's id, for text whose authors are counted over the whole ledger


@dataclass(frozen=True, kw_only=True)
class LedgerNames:
    """The names in one ledger, as spelled there."""

    display_names: set[str]  # of the member to forget
    other_member_names: set[str]
    retinue_names: set[str]
    table_texts: set[str]


def collect_names(entries: Sequence[Entry], member_id: MemberId | None) -> LedgerNames:
    """Return the names in `entries`. Every struct is visited, so a new `Member` field needs no change here."""
    members: set[Member] = set()
    format_1_opponents: set[Member] = set()
    retinue_names: set[str] = set()
    rulesets: set[Ruleset] = set()
    for struct in iter_structs(tuple(entries)):
        match struct:
            case Member():
                members.add(struct)
            case Survive() if struct.opponent:
                format_1_opponents.add(Member(id=struct.opponent, name=struct.opponent_name))
            case RetinueFounding() | CarriedRetinue() | RetinueEdited() if struct.name:
                retinue_names.add(struct.name)
            case Ruleset():
                rulesets.add(struct)

    # Format 1 stores an opponent's retinue name if they have a retinue, and otherwise their display name.
    retinue_keys = set(map(normalize_name, retinue_names))
    members.update(opponent for opponent in format_1_opponents if normalize_name(opponent.name) not in retinue_keys)
    return LedgerNames(
        display_names={member.name for member in members if member.id == member_id},
        other_member_names={member.name for member in members if member.id != member_id},
        retinue_names=retinue_names,
        table_texts={value.text for value in iter_text_values(tuple(rulesets))},
    )


class AuthorIndex:
    """Records who wrote each text in which `matcher` finds a name.

    Events, amendments and carried retinues copy text, so an entry's actor is not always its author. Within a retinue,
    a text's authors are the actor of the first entry that contains it and every actor whose action repeats it. The
    author of a default retinue name is the retinue's owner.
    """

    def __init__(self, entries: Sequence[Entry], matcher: NameMatcher) -> None:
        self._matcher = matcher
        self._authors: dict[TextValue, set[MemberId]] = {}
        # By season and name key, because a quoted retinue name carries no retinue id.
        self._retinue_name_authors: dict[tuple[int, str], set[MemberId]] = defaultdict(set)
        for entry in entries:
            if entry.founded:
                self._index_texts(entry, entry.founded, entry.founded.owner.id, is_copy=False)
            self._index_texts(entry, entry.action, entry.actor.id, is_copy=False)
            self._index_texts(entry, entry.facts, entry.actor.id, is_copy=True)

    def get_text_authors(self, text: str, retinue_id: int | None) -> set[MemberId]:
        """Return the authors of the free text `text` within the retinue `retinue_id`."""
        return self._authors.get(
            TextValue(kind=FieldKind.FREE_TEXT, text=normalize_name(text), retinue_id=retinue_id), set()
        )

    def get_retinue_name_authors(self, name: str, season: int) -> set[MemberId]:
        """Return the authors of the retinue name `name`, or an empty set if no retinue had it in `season`."""
        return self._retinue_name_authors.get((season, normalize_name(name)), set())

    def _index_texts(self, entry: Entry, source: object, author_id: MemberId, *, is_copy: bool) -> None:
        for value in iter_text_values(source, entry.retinue):
            if not self._matcher.find_matches(value.text):
                continue
            text_key = normalize_name(value.text)
            key = value._replace(text=text_key)
            if value.kind in (FieldKind.SHARED_TEXT, FieldKind.SHARED_COPY):
                key = TextValue(kind=FieldKind.FREE_TEXT, text=text_key, retinue_id=ALL_RETINUES)
            authors = self._authors.setdefault(key, {author_id})
            if not is_copy and value.kind is not FieldKind.SHARED_COPY:
                authors.add(author_id)
            if value.kind is FieldKind.RETINUE_NAME:
                self._retinue_name_authors[entry.season, text_key] |= authors
