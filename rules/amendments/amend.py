"""Undo, void, restore and fix: one operation, which gives an earlier entry a new version.

The target is executed again at its position, with its own dice, and the retinue's later entries are replayed. Any that
depend on the old version block the amendment. A moderator can then settle: those entries stay as played, and the
difference that the new version makes to the treasury is booked in the amendment's entry.
"""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from rules import limits
from rules.amendments.fixes import apply_fix
from rules.amendments.replay import DependentEntry, check_gear_removals, find_dependent_entries, replay_action
from rules.amendments.repricing import calculate_settlement, get_settled_records, is_repriced
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.model.actions import (
    ActionKind,
    Fix,
    Give,
    KeepDice,
    Repair,
    Restore,
    Review,
    SeatAction,
    Sell,
    Survive,
    Undo,
    Void,
)
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry, FindingReason
from rules.model.events import Amended, Banked, EntryVersion, Events, Settled, filter_events, sum_banked
from rules.model.preconditions import Preconditions
from rules.projections.history import History
from rules.tables.dice import DiceRollCache, Faces, RollPurpose


class Settlement(FrozenStruct):
    """The result of settling an amendment."""

    amended: Amended
    owed: Settled
    booked: Banked  # as much of that as the treasury can cover

    @property
    def events(self) -> Events:
        return self.amended, self.owed, self.booked


class DependentEntriesError(ActionRejectedError):
    """Raised when later entries depend on the target's current version."""

    def __init__(self, dependent_entries: Sequence[DependentEntry], settlement: Settlement, retinue: Retinue) -> None:
        super().__init__("\n".join(map(str, dependent_entries)))
        self.dependent_entries = dependent_entries
        self.settlement = settlement
        self.retinue = retinue  # the current state

    def list_recoverable_entries(self) -> list[int]:
        """Return the dependent gifts, or sales of a gift, whose void would recover what the settlement cannot take."""
        owed = self.settlement.owed
        booked = self.settlement.booked
        if abs(booked.crowns) >= abs(owed.crowns) and abs(booked.relics) >= abs(owed.relics):
            return []
        is_gift = isinstance(self.settlement.amended.latest_version.action, Give)
        action_types = (Give, Sell) if is_gift else (Give,)  # any other settlement reprices the sales
        records = (dependent.record for dependent in self.dependent_entries)
        return [record.entry.number for record in records if isinstance(record.action, action_types)]


def get_repair_target(history: History, repair: Repair) -> EffectiveEntry:
    """Return the target of `repair`, or reject it if that kind of repair does not apply to the entry."""
    limits.validate_reason(repair.reason)
    target = history.get_record(repair.entry)
    if target.action.kind is ActionKind.AMENDMENT:
        named = f"#{target.entry.amended_event.target}" if target.entry.amended_event else "the entry that it names"
        raise ActionRejectedError(f"#{repair.entry} is itself an amendment. Void, restore or fix {named}.")
    if target.action.kind is ActionKind.CAMPAIGN:
        raise ActionRejectedError(
            "Seasons, settings, tables and scenarios cannot be amended. Change them with /campaign or /scenario."
        )
    if isinstance(repair, Restore) and not target.is_void:
        raise ActionRejectedError(f"#{repair.entry} is not void.")
    if not isinstance(repair, Restore) and target.is_void:
        raise ActionRejectedError(f"#{repair.entry} is void. /ledger restore brings it back.")
    if isinstance(repair, Restore):
        _check_not_replaced(history, target)
    return target


def _check_not_replaced(history: History, target: EffectiveEntry) -> None:
    """Reject restoring the Survival Roll `target` if another replaced it, because a side has one roll per battle."""
    if not isinstance(target.action, Survive) or not target.before:
        return
    number = target.entry.number
    seat = history.campaign.battles.by_entry_id[target.entry.id].find_seat(target.before.side)
    replacements = [seat.roll.entry_number] if seat and seat.roll else []
    for later in map(history.get_record, history.entries_with_findings):
        for finding in later.findings:
            if finding.reason is FindingReason.REPLACES_VOID and number in finding.related_entries:
                replacements.append(finding.entry)
    if replacements:
        raise ActionRejectedError(
            f"#{replacements[0]} has replaced #{number}, and one battle gives one roll. Void that one first."
        )


def get_rolled_dice(history: History, target: EffectiveEntry) -> dict[RollPurpose, Faces]:
    """Return all dice that the bot rolled for `target`. Each entry that adds dice also stores the earlier ones."""
    number = target.entry.number
    latest = target.amendments[-1] if target.amendments else target.entry
    amendments = history.find_entry_numbers(kind=ActionKind.AMENDMENT)
    for later in map(history.get_record, amendments[bisect_right(amendments, latest.number) :]):
        if isinstance(later.action, KeepDice) and later.action.entry == number:
            latest = later.entry
    return latest.dice


def build_amendment_events(
    history: History, target: EffectiveEntry, action: Undo | Repair, dice_cache: DiceRollCache
) -> Events:
    """Return the events of the entry that applies `action` to `target`.

    Raise `DependentEntriesError` if later entries depend on `target`, unless `action.settle` is set.
    """
    number = target.entry.number
    campaign = history.get_state_before(number)
    before = None
    if not target.is_void:
        before = EntryVersion(action=target.action, facts=target.events)
    after = _build_amended_version(campaign, target, action, dice_cache)
    amended = Amended(target=number, before=before, after=after)

    if target.entry.retinue is None:
        return (amended,)

    dependents = find_dependent_entries(history, campaign, target, amended)
    settled = get_settled_records(history, target)
    if not dependents and (target.recipient or not settled):
        return (amended,)
    check_gear_removals(history, campaign, target, amended)
    retinue = history.campaign.retinues[target.entry.retinue]
    if target.recipient:
        recipient = history.campaign.retinues[target.recipient.after.id]
        return _get_settlement_events(
            action, dependents, _build_gift_settlement(retinue, recipient, target, amended), retinue
        )
    owed = calculate_settlement(history, target, amended)
    if not dependents:
        if owed == Settled(crowns=amended.balance_change.crowns, relics=amended.balance_change.relics):
            return (amended,)
        settling = history.get_record(max(record.amendments[-1].number for record in settled))
        dependents = [DependentEntry(record=settling, reason="It settled a difference that allowed for this entry.")]
    if isinstance(action, Fix) and action.keep_rewards:
        owed = Settled()
    return _get_settlement_events(action, dependents, _build_settlement(retinue, target, amended, owed), retinue)


def _get_settlement_events(
    action: Undo | Repair, dependents: Sequence[DependentEntry], settlement: Settlement, retinue: Retinue
) -> Events:
    if isinstance(action, Repair) and action.settle:
        return settlement.events
    raise DependentEntriesError(dependents, settlement, retinue)


def _build_amended_version(
    campaign: Campaign,
    target: EffectiveEntry,
    amendment: Undo | Repair,
    dice_cache: DiceRollCache,
) -> EntryVersion | None:
    """Return the new version of `target` (None if void), under its original rules."""
    if isinstance(amendment, Undo | Void):
        return None
    action = target.action
    if isinstance(amendment, Fix):
        action = apply_fix(target, amendment, campaign.rules, dice_cache.dice)
    if isinstance(action, Review | SeatAction):  # no rule derives these, so their events are restored unchanged
        return EntryVersion(action=action, facts=target.events)
    try:
        return EntryVersion(action=action, facts=replay_action(campaign, target.entry, action, dice_cache))
    except ActionRejectedError as rejection:
        cause = f"#{target.entry.number} could not stand in its place. {rejection.summary}"
        raise ActionRejectedError(f"{cause}\nUse /ledger adjust instead.") from None


def _build_settlement(retinue: Retinue, target: EffectiveEntry, amended: Amended, owed: Settled) -> Settlement:
    uncollected = _get_uncollected_amount(target)
    booked = Banked(
        crowns=_get_bookable_amount(owed.crowns, balance=retinue.crowns, uncollected=uncollected.crowns),
        relics=_get_bookable_amount(owed.relics, balance=retinue.relics, uncollected=uncollected.relics),
    )
    return Settlement(amended=replace(amended, paid=target.net_change), owed=owed, booked=booked)


def _build_gift_settlement(giver: Retinue, recipient: Retinue, target: EffectiveEntry, amended: Amended) -> Settlement:
    """Settle a gift as a transfer, limited to what the paying side holds, so that the two treasuries keep their sum."""
    expected = sum_banked(amended.after.facts if amended.after else ())
    actual = sum_banked([target.net_change, *target.settlements])
    owed = Settled(crowns=expected.crowns - actual.crowns, relics=expected.relics - actual.relics)
    booked = Banked(
        crowns=min(max(owed.crowns, -giver.crowns), recipient.crowns),
        relics=min(max(owed.relics, -giver.relics), recipient.relics),
    )
    return Settlement(amended=replace(amended, paid=target.net_change), owed=owed, booked=booked)


def _get_uncollected_amount(target: EffectiveEntry) -> Banked:
    """Return what the repriced settlements of `target` could not take, less what they have since withheld."""
    events = [event for amendment in target.amendments if is_repriced(amendment.format) for event in amendment.facts]
    booked = sum_banked(events)
    owed = filter_events(Settled, events)
    return Banked(
        crowns=booked.crowns - sum(settled.crowns for settled in owed),
        relics=booked.relics - sum(settled.relics for settled in owed),
    )


def _get_bookable_amount(owed: int, *, balance: int, uncollected: int) -> int:
    """Limit `owed`. The rules have no debt, so what was `uncollected` is neither collected later nor given back."""
    if owed < 0:
        return max(owed, -balance)
    return max(owed - uncollected, 0)


def check_unamended(history: History, preconditions: Preconditions) -> None:
    """Reject a repair if an entry in `preconditions.unamended` was amended or cleared after its button was shown."""
    for number in preconditions.unamended:
        amendments = history.get_record(number).amendments
        latest = max(amendments[-1].number if amendments else 0, history.campaign.reviewed.get(number, 0))
        if latest > (preconditions.seen or 0):
            raise ActionRejectedError(
                f"That button is stale: #{latest}, below, has dealt with #{number} since it was shown.\n"
                "/audit has the list as it stands.",
                related_entry_number=latest,
            )
