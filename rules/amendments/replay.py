"""Replay of the entries after an amended entry, to find those that depend on its previous version.

An entry is dependent if it would now be rejected, or would transfer different amounts. Names and other display fields
are never compared. Differences that the amendment did not cause are ignored, so a change to a rule's code cannot block
a repair of an older ledger.
"""

from msgspec.structs import replace

from rules.actions.dispatch import execute_action
from rules.actions.economy import get_sale_price
from rules.actions.retinues import check_retinue_unique
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.model.actions import (
    ActionKind,
    AnyAction,
    AwardExperience,
    ChooseFighter,
    RecordCasualties,
    Resolve,
    RollCasualties,
    RollForItem,
    Sell,
    SkipStep,
)
from rules.model.campaign import Campaign, Retinue
from rules.model.context import RuleContext
from rules.model.effective_entry import EffectiveEntry
from rules.model.entry import Entry
from rules.model.events import (
    Amended,
    Banked,
    Events,
    FighterChosen,
    FighterEdited,
    FighterRemoved,
    GearRemoved,
    ItemClosed,
    filter_events,
    sum_banked,
)
from rules.model.gear import count_items, format_gear
from rules.model.inventory import get_stacks
from rules.projections.campaign import add_founded_retinue, apply_entry
from rules.projections.history import History
from rules.tables.dice import DiceRollCache
from rules.text import format_count, format_list


class DependentEntry(FrozenStruct):
    """A later entry that depends on an amendment's target, with a player-facing reason."""

    record: EffectiveEntry
    reason: str

    @property
    def has_changed_fighters(self) -> bool:
        """Whether the entry changed a fighter. Settling corrects only the treasury, so only a void reverts that."""
        return any(isinstance(event, FighterEdited | FighterRemoved) for event in self.record.events)

    def __str__(self) -> str:
        return f"#{self.record.entry.number} ({self.record.action.kind}) is in the way: {self.reason}"


class _Outcome(FrozenStruct):
    """The parts of an entry's events that a replay compares."""

    net: Banked
    effects: frozenset[tuple[object, ...]]  # on fighters and open items


def replay_action(campaign: Campaign, entry: Entry, action: AnyAction, dice_cache: DiceRollCache) -> Events:
    """Execute `action` in the context of `entry`. `campaign` is the state immediately before `entry`."""
    campaign = add_founded_retinue(campaign, entry.retinue, entry.founded)
    return execute_action(
        action,
        RuleContext(
            campaign=campaign,
            retinue_id=entry.retinue,
            dice_cache=dice_cache,
            now=entry.at,
            format_version=entry.format,
        ),
    )


def find_dependent_entries(
    history: History, campaign: Campaign, target: EffectiveEntry, amended: Amended
) -> list[DependentEntry]:
    """Return the entries that depend on `target`. `campaign` is the state immediately before `target`."""
    if target.entry.retinue is None:
        return []
    if target.settlements:
        # Later entries still depend on what the target originally paid, so each further change is settled too.
        settled = history.get_record(target.amendments[-1].number)
        return [DependentEntry(record=settled, reason="It settled this entry once already.")]

    dependents = []
    affected_ids = {change.after.id for change in target.changes}
    campaign = apply_amended_version(campaign, target, amended)
    for record in history.records[target.entry.number :]:
        reason = None
        retinue_ids = {change.after.id for change in record.changes}
        if retinue_ids & affected_ids:
            affected_ids |= retinue_ids  # a gift passes a difference on to its recipient
            reason = _describe_replay_difference(campaign, record)
        campaign, replayed = apply_entry(campaign, record.entry, record.amendments)
        _check_names_and_owners(campaign, replayed)
        for retinue in (change.after for change in replayed.changes):
            if retinue.crowns < 0 or retinue.relics < 0:
                reason = reason or "The treasury could not have covered it."
                # Clamp the balances to zero, so that this shortfall is not attributed to later entries.
                clamped = replace(retinue, crowns=max(retinue.crowns, 0), relics=max(retinue.relics, 0))
                campaign = _replace_retinues(campaign, clamped)
        if reason:
            dependents.append(DependentEntry(record=record, reason=reason))
    return dependents


def apply_amended_version(campaign: Campaign, target: EffectiveEntry, amended: Amended) -> Campaign:
    """Return the state just after `target`, as `amended` defines it. `campaign` is the state just before."""
    provisional_amendment = replace(target.entry, facts=(amended,))
    return apply_entry(campaign, target.entry, (provisional_amendment,))[0]


def check_gear_removals(history: History, campaign: Campaign, target: EffectiveEntry, amended: Amended) -> None:
    """Reject `amended` if a later entry would sell or lose gear that is not there. Settling cannot return an item."""
    campaign = apply_amended_version(campaign, target, amended)
    for record in history.records[target.entry.number :]:
        campaign, replayed = apply_entry(campaign, record.entry, record.amendments)
        if record.is_void or not replayed.before:
            continue
        for removed in filter_events(GearRemoved, record.events):
            if count_items(get_stacks(replayed.before, removed.source.id), removed.gear.name) < removed.gear.quantity:
                reason = f"It removed {format_gear(removed.gear)}, which would not have been there."
                raise ActionRejectedError(
                    f"{DependentEntry(record=record, reason=reason)}\n"
                    f"A moderator must void #{record.entry.number} first, because settling cannot return an item."
                )


def _describe_replay_difference(campaign: Campaign, record: EffectiveEntry) -> str | None:
    """Return the reason that `record` has a different outcome in `campaign`, or None if it does not."""
    if record.is_void or record.action.kind in (ActionKind.AMENDMENT, ActionKind.BATTLE) or not record.before:
        return None
    played = _extract_outcome(record.events)
    replayed = _replay_outcome(campaign, record)
    if replayed == played:
        return None
    unamended = _replay_outcome(_replace_retinues(campaign, *(change.before for change in record.changes)), record)
    if isinstance(replayed, ActionRejectedError) and isinstance(unamended, ActionRejectedError):
        return None
    if isinstance(replayed, ActionRejectedError) and _is_subject_missing(
        campaign.retinues[record.before.id], record.action
    ):
        return "That would not have come up."
    if isinstance(replayed, ActionRejectedError):
        return _describe_relic_shortfall(campaign, record) or f"It would have been refused: {replayed.summary}"
    if replayed == unamended:
        return None
    if replayed.net != played.net:
        return (
            f"It {_format_balance_change(played.net)}, but would have {_format_balance_change(replayed.net)} instead."
        )
    return "It would have done something else to the fighters."


def _describe_relic_shortfall(campaign: Campaign, record: EffectiveEntry) -> str | None:
    """Describe the Relics that `record` sold beyond the balance in `campaign`, or return None if there are none."""
    if not isinstance(record.action, Sell) or record.entry.retinue is None:
        return None
    retinue = campaign.retinues[record.entry.retinue]
    missing = record.action.relics - retinue.relics
    if missing <= 0:
        return None
    proceeds = get_sale_price(campaign, retinue, record.action.relics) - get_sale_price(
        campaign, retinue, retinue.relics
    )
    return (
        f"It sold {format_count(missing, 'Relic')} that would not have been there, "
        f"for {format_count(proceeds, 'Crown')}."
    )


def _is_subject_missing(retinue: Retinue, action: AnyAction) -> bool:
    """Return whether `retinue` lacks the open item or the post-game that `action` refers to."""
    if isinstance(action, ChooseFighter | Resolve | RollForItem):
        return all(item.id != action.item for item in retinue.items)
    if isinstance(action, AwardExperience | RecordCasualties | RollCasualties | SkipStep) and action.post_game:
        return retinue.find_post_game(action.post_game) is None
    return False


def _replay_outcome(campaign: Campaign, record: EffectiveEntry) -> _Outcome | ActionRejectedError:
    latest = record.amendments[-1] if record.amendments else record.entry
    try:
        return _extract_outcome(
            replay_action(campaign, record.entry, record.action, DiceRollCache(_reject_new_roll, latest.dice))
        )
    except ActionRejectedError as rejection:
        return rejection


def _reject_new_roll(sides: int) -> int:
    raise ActionRejectedError("It would have needed dice that it never rolled.")


def _extract_outcome(events: Events) -> _Outcome:
    effects: set[tuple[object, ...]] = set()
    for event in events:
        if isinstance(event, FighterEdited) and (event.experience or event.condition):
            effects.add((event.fighter.id, event.experience, event.condition))
        elif isinstance(event, FighterChosen | ItemClosed):
            fighter = event.item.fighter
            effects.add((event.item.id, event.item.effect, fighter and fighter.id))
    return _Outcome(net=sum_banked(events), effects=frozenset(effects))


def _format_balance_change(net: Banked) -> str:
    """Format `net` to follow "It" or "would have", for example "paid 30 Crowns and cost 2 Relics"."""
    parts = []
    for amount, noun in (net.crowns, "Crown"), (net.relics, "Relic"):
        if amount > 0:
            parts.append(f"paid {format_count(amount, noun)}")
        elif amount < 0:
            parts.append(f"cost {format_count(-amount, noun)}")
    return format_list(parts) if parts else "cost nothing"


def _check_names_and_owners(campaign: Campaign, record: EffectiveEntry) -> None:
    """Reject a duplicate name or owner in `record`: the only conflicts between retinues, and not settleable."""
    if not record.after or not (record.entry.founded or record.action.kind is ActionKind.RETINUE):
        return
    try:
        check_retinue_unique(campaign, record.after)
    except ActionRejectedError as rejection:
        dependent = DependentEntry(record=record, reason=rejection.summary)
        raise ActionRejectedError(f"{dependent}\nChange the name, owner or retirement with /retinue edit.") from None


def _replace_retinues(campaign: Campaign, *retinues: Retinue) -> Campaign:
    return replace(campaign, retinues={**campaign.retinues, **{retinue.id: retinue for retinue in retinues}})
