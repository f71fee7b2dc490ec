"""A season's effective entries, with all amendments applied."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import Self

from msgspec import field

from rules.base import FrozenStruct, MemberId
from rules.errors import ActionRejectedError
from rules.legacy_battles.upcast import upcast_entries
from rules.model.actions import ActionKind
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.model.entry import Entry
from rules.model.events import Rolled, filter_events
from rules.projections.campaign import apply_entry
from rules.projections.chunked_sequence import ChunkedSequence
from rules.tables.house.reader import get_default_ruleset

IndexKey = int | str  # a retinue id, a member id, an action kind, or one of these constants:
_FINDINGS_KEY = "findings"
_SETTLED_KEY = "settled"
_CHECKPOINT_INTERVAL = 8  # entries; an amendment reapplies at most this many before its target


class InvalidEntryError(Exception):
    """Raised for an entry that no rule could have produced from the preceding entries."""

    def __init__(self, number: int, message: str) -> None:
        super().__init__(message)
        self.entry_number = number


class History(FrozenStruct):
    campaign: Campaign
    records: ChunkedSequence[EffectiveEntry] = field(default_factory=ChunkedSequence)
    index: Mapping[IndexKey, array[int]] = field(default_factory=dict)  # sorted entry numbers by key
    # The states just before entry 1, entry 1 + _CHECKPOINT_INTERVAL, and so on.
    checkpoints: ChunkedSequence[Campaign] = field(default_factory=ChunkedSequence)

    @classmethod
    def create_empty(cls) -> Self:
        return cls(campaign=Campaign(rules=get_default_ruleset()))

    def get_record(self, number: int) -> EffectiveEntry:
        if not 1 <= number <= len(self.records):
            latest = f"The latest is #{len(self.records)}." if self.records else "Nothing is recorded yet."
            raise ActionRejectedError(f"There is no entry #{number} in this season. {latest}")
        return self.records[number - 1]

    def get_state_before(self, number: int) -> Campaign:
        """Return the state immediately before entry `number`."""
        checkpoint = (number - 1) // _CHECKPOINT_INTERVAL
        campaign = self.checkpoints[checkpoint]
        for record in self.records[checkpoint * _CHECKPOINT_INTERVAL : number - 1]:
            campaign, _ = apply_entry(campaign, record.entry, record.amendments)
        return campaign

    @property
    def entries_with_findings(self) -> Sequence[int]:
        """The numbers of the entries that have findings of their own, including cleared ones."""
        return self.index.get(_FINDINGS_KEY, ())

    @property
    def settled_entries(self) -> Sequence[int]:
        """The numbers of the entries whose difference a later amendment has booked."""
        return self.index.get(_SETTLED_KEY, ())

    def find_entry_numbers(
        self, *, retinue: int | None = None, player: MemberId | None = None, kind: ActionKind | None = None
    ) -> Sequence[int]:
        """Return the sorted numbers of the entries that match each given `retinue`, `player` and `kind`."""
        number_lists = [self.index.get(key, ()) for key in (retinue, player, kind) if key]
        if not number_lists:
            return range(1, len(self.records) + 1)
        if len(number_lists) == 1:
            return number_lists[0]
        shortest, *others = sorted(number_lists, key=len)
        return sorted(set(shortest).intersection(*others))

    def apply_entries(self, entries: Sequence[Entry]) -> History:
        """Return a new history with `entries` appended."""
        if not self.records:
            entries = upcast_entries(entries)
        # An amendment applies at its target's position, so the projection restarts at the earliest target.
        targets = [entry.amended_event.target for entry in entries if entry.amended_event]
        start = max(1, min([*targets, len(self.records) + 1]))
        campaign = self.get_state_before(start) if start <= len(self.records) else self.campaign
        entries = [*(record.entry for record in self.records[start - 1 :]), *entries]
        return self._replace_records_from(start, campaign, _project_entries(campaign, entries))

    def append_projected(self, projected: Iterable[tuple[Campaign, EffectiveEntry]]) -> History:
        """Return a new history with `projected` appended: results of `apply_entry`, none of them an amendment."""
        return self._replace_records_from(len(self.records) + 1, self.campaign, projected)

    def _replace_records_from(
        self, start: int, campaign: Campaign, projected: Iterable[tuple[Campaign, EffectiveEntry]]
    ) -> History:
        """Return a new history with `projected` from entry `start` on. `campaign` is the state before `start`."""
        retained_count = start - 1
        records: list[EffectiveEntry] = []
        checkpoints = []
        index = {key: numbers[: bisect_left(numbers, start)] for key, numbers in self.index.items()}
        for after, record in projected:
            if (retained_count + len(records)) % _CHECKPOINT_INTERVAL == 0:
                checkpoints.append(campaign)
            campaign = after
            records.append(record)
            for key in _get_index_keys(record):
                if key not in index:
                    index[key] = array("I")
                index[key].append(record.entry.number)
        return History(
            campaign=campaign,
            records=self.records.replace_tail(retained_count, records),
            index=index,
            checkpoints=self.checkpoints.replace_tail(ceil(retained_count / _CHECKPOINT_INTERVAL), checkpoints),
        )


def _project_entries(campaign: Campaign, entries: Sequence[Entry]) -> Iterator[tuple[Campaign, EffectiveEntry]]:
    amendments = _group_amendments_by_target(entries)
    for entry in entries:
        campaign, record = _apply_and_validate_entry(campaign, entry, amendments.get(entry.number, ()))
        yield campaign, record


def _group_amendments_by_target(entries: Sequence[Entry]) -> dict[int, tuple[Entry, ...]]:
    amendments: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.amended_event:
            amendments[entry.amended_event.target].append(entry)
    return {target: tuple(group) for target, group in amendments.items()}


def _get_index_keys(record: EffectiveEntry) -> set[IndexKey]:
    keys: set[IndexKey] = {record.action.kind, record.entry.actor.id}
    for change in record.changes:
        keys |= {change.after.id, change.before.owner.id, change.after.owner.id}
    if filter_events(Rolled, record.events):
        keys.add(ActionKind.ROLL)
    if record.findings:
        keys.add(_FINDINGS_KEY)
    if record.settlements:
        keys.add(_SETTLED_KEY)
    return keys


def _apply_and_validate_entry(
    campaign: Campaign, entry: Entry, amendments: tuple[Entry, ...]
) -> tuple[Campaign, EffectiveEntry]:
    try:
        campaign, record = apply_entry(campaign, entry, amendments)
    except LookupError:
        raise InvalidEntryError(entry.number, "names a retinue that was never founded, or a roll never made") from None
    if any(change.after.crowns < 0 or change.after.relics < 0 for change in record.changes):
        raise InvalidEntryError(entry.number, "takes a balance below zero")
    return campaign, record
