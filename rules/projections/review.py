"""Moderator review: informational labels, and the queue of open findings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum

from rules.base import Member
from rules.battles.findings import detect_battle_findings
from rules.errors import ActionRejectedError
from rules.model.battles import Battle
from rules.model.campaign import Campaign
from rules.model.effective_entry import AuditFinding, EffectiveEntry
from rules.model.events import Reviewed, Rolled, filter_events
from rules.model.ids import build_id
from rules.projections.history import History
from rules.projections.scenario_findings import detect_scenario_findings


class EntryLabel(StrEnum):
    """An informational attribute of an entry. It is displayed and exported, and requires no review."""

    TABLE_DICE = "table dice"
    OTHER_PLAYER = "acting for another"
    AMENDED = "amended"


def get_labels(record: EffectiveEntry) -> Iterator[EntryLabel]:
    if any(roll.typed for roll in filter_events(Rolled, record.events)):
        yield EntryLabel.TABLE_DICE
    if record.before and record.before.owner.id != record.entry.actor.id and not record.action.for_moderators:
        yield EntryLabel.OTHER_PLAYER
    if record.amendments:
        yield EntryLabel.AMENDED


def get_open_findings(campaign: Campaign, record: EffectiveEntry, now: datetime) -> list[AuditFinding]:
    """Return the findings of `record` that are still open in `campaign` at `now`."""
    return _filter_uncleared(campaign, record.findings) + get_open_battle_findings(campaign, record.entry.number, now)


def get_open_battle_findings(campaign: Campaign, number: int, now: datetime) -> list[AuditFinding]:
    """Return the open findings from the battle of entry `number`, if it has one."""
    battle = campaign.battles.by_entry_id.get(build_id(campaign.season, number))
    findings = _detect_findings(campaign, battle, now) if battle else ()
    return [finding for finding in _filter_uncleared(campaign, findings) if number in finding.entries]


def is_in_open_dispute(campaign: Campaign, battle: Battle) -> bool:
    """Return whether the results of `battle` conflict, and no moderator has repaired or cleared that."""
    if not battle.is_disputed:
        return False
    return bool(_filter_uncleared(campaign, detect_battle_findings(campaign, battle, campaign.updated_at)))


def _detect_findings(campaign: Campaign, battle: Battle, now: datetime) -> list[AuditFinding]:
    return [*detect_scenario_findings(campaign, battle), *detect_battle_findings(campaign, battle, now)]


def _filter_uncleared(campaign: Campaign, findings: Iterable[AuditFinding]) -> list[AuditFinding]:
    return [finding for finding in findings if campaign.reviewed.get(finding.entry, 0) < finding.raised_in]


def get_review_queue(history: History, now: datetime) -> dict[int, list[AuditFinding]]:
    """Return the open findings in `history` by entry number, oldest first."""
    queue: dict[int, list[AuditFinding]] = defaultdict(list)
    campaign = history.campaign
    findings = [finding for number in history.entries_with_findings for finding in history.get_record(number).findings]
    for battle in campaign.battles.iter_battles():
        findings += _detect_findings(campaign, battle, now)
    for finding in _filter_uncleared(campaign, findings):
        queue[finding.entry].append(finding)
    return dict(sorted(queue.items()))


def get_flagged_entries(history: History, now: datetime) -> set[int]:
    """Return the numbers of all entries that an open finding in `history` refers to."""
    return {
        number
        for findings in get_review_queue(history, now).values()
        for finding in findings
        for number in finding.entries
    }


def review_entry(history: History, number: int, moderator: Member, now: datetime) -> Reviewed:
    """Return the event by which `moderator` clears the open findings of entry `number`."""
    findings = get_review_queue(history, now).get(number)
    if not findings:
        raise ActionRejectedError(f"#{number} no longer needs a look.\n/audit has the list as it stands.")
    records = [history.get_record(entry) for finding in findings for entry in finding.entries]
    retinues = [change.before for record in records for change in record.changes]
    return Reviewed(
        entry=number,
        concerns=tuple(finding.text for finding in findings),
        own=any(retinue.owner.id == moderator.id for retinue in retinues),
    )
