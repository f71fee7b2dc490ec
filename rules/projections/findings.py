"""Detection of audit findings in an entry."""

from collections.abc import Iterator

from rules import limits
from rules.actions.fighters import get_excused_fighter
from rules.actions.items import is_mishap_for_new_fighter
from rules.actions.market import is_listed_for_market
from rules.base import Member
from rules.battles.candidates import SESSION_DURATION
from rules.model.actions import (
    AddGear,
    Adjust,
    AnyAction,
    Buy,
    ChooseFighter,
    EditFighter,
    EditRetinue,
    Gain,
    Give,
    ImportRetinue,
    RemoveGear,
    Repair,
    RollCasualties,
    RollForItem,
    Survive,
    VisitMarket,
)
from rules.model.campaign import Campaign, Retinue, VoidedRoll
from rules.model.effective_entry import AuditFinding, EffectiveEntry, FindingReason
from rules.model.events import GearAdded, ItemClosed, MarketOpened, Rolled, SeatFilled, filter_events, get_last_event
from rules.model.ids import parse_id
from rules.model.roster import OpenItem
from rules.text import format_count, format_signed


def detect_entry_findings(campaign: Campaign, record: EffectiveEntry) -> Iterator[AuditFinding]:
    """Yield the findings of `record`. `campaign` is the state immediately before it."""
    # Format 1 had no way to clear a finding, so its entries have none.
    if record.is_void or record.entry.format == 1:
        return
    number = record.entry.number
    replaced = find_replaced_roll(campaign, record)
    replaced_number = replaced.entry if replaced else _find_void_roll_in_seat(campaign, record)
    if replaced_number:
        name = record.before.name if record.before else record.entry.actor.name
        text = f"{name} rolled again after #{replaced_number} was voided"
        yield AuditFinding(
            FindingReason.REPLACES_VOID, text, entries=(number,), raised_in=number, related_entries=(replaced_number,)
        )
    if not record.before:
        return
    reasons = list(_detect_action_reasons(campaign, record.action, record.entry.actor, record.before))
    if record.recipient and isinstance(record.action, Repair):
        reasons = reasons or list(
            _detect_action_reasons(campaign, record.action, record.entry.actor, record.recipient.before)
        )
    if record.amendments:
        # Drop findings that a moderator's fix introduced, and keep those of the original action.
        original_reasons = list(
            _detect_action_reasons(campaign, record.entry.action, record.entry.actor, record.before)
        )
        reasons = [reason for reason in reasons if reason in original_reasons]
    reasons += _detect_market_reasons(campaign, record, record.before)
    for reason, text in reasons:
        related_entries = (record.action.entry,) if isinstance(record.action, Repair) else ()
        yield AuditFinding(reason, text, entries=(number,), raised_in=number, related_entries=related_entries)
    for item in _find_unassigned_mishaps(record, record.before):
        post_game = record.before.find_post_game_for_item(item)
        if post_game and post_game.items_fixed_in > number:
            continue  # a fix opened the item when it was too late to choose a fighter
        season, rolled_in = parse_id(item.id)
        entries = (rolled_in, number) if season == campaign.season else (number,)
        text = f"{record.before.name} chose no fighter for {item.name}"
        yield AuditFinding(FindingReason.MISHAP, text, entries=entries, raised_in=number)


def _detect_action_reasons(
    campaign: Campaign, action: AnyAction, actor: Member, retinue: Retinue
) -> Iterator[tuple[FindingReason, str]]:
    if isinstance(action, Survive | VisitMarket | RollForItem | RollCasualties) and action.modifier:
        yield FindingReason.MODIFIER, f"{retinue.name} rolled with a modifier of {format_signed(action.modifier)}"
    if isinstance(action, Survive) and retinue.is_scavenger_count_excessive(action.scavengers):
        fighters = format_count(len(retinue.fighters), "fighter")
        yield FindingReason.SCAVENGERS, f"{retinue.name} had {action.scavengers} scavengers, and lists {fighters}"
    if isinstance(action, Gain) and actor.id == retinue.owner.id:
        for amount in _format_large_amounts(campaign, crowns=action.crowns, relics=action.relics):
            yield FindingReason.LARGE_GAIN, f"{retinue.name} gained {amount}"
    if isinstance(action, Survive) and actor.id == retinue.owner.id:
        # A saved scenario's rewards are set by a moderator, so only an amount above them can be too large.
        rewards = action.scenario_rewards
        crowns = rewards.crowns if rewards.crowns > action.default_rewards.crowns else 0
        relics = rewards.relics if rewards.relics > action.default_rewards.relics else 0
        for amount in _format_large_amounts(campaign, crowns=crowns, relics=relics):
            yield FindingReason.LARGE_SCENARIO_REWARD, f"{retinue.name} took {amount} from a scenario"
    if isinstance(action, ChooseFighter) and is_mishap_for_new_fighter(retinue, action):
        yield (
            FindingReason.NEW_FIGHTER,
            f"{retinue.name} gave {retinue.get_item(action.item).name} to a fighter who joined later",
        )
    if isinstance(action, EditFighter) and actor.id == retinue.owner.id:
        fighter = get_excused_fighter(retinue, action)
        if fighter:
            yield FindingReason.ABSENCE_CLEARED, f"{retinue.name} let {fighter.name} off missing a battle"
    yield from _detect_gear_reasons(campaign, action, actor, retinue)
    if isinstance(action, Repair | Adjust) and actor.id == retinue.owner.id:
        yield FindingReason.OWN_RETINUE, f"{actor.name} corrected their own retinue, {retinue.name}"
    if retinue.is_held:
        return  # an imported retinue is expected to be handed on
    if isinstance(action, EditRetinue) and action.owner and action.owner.id == actor.id:
        yield FindingReason.OWN_RETINUE, f"{actor.name} handed {retinue.name} to themselves"
    elif isinstance(action, EditRetinue) and action.owner and retinue.owner.id == actor.id:
        yield (
            FindingReason.OWN_RETINUE,
            f"{actor.name} handed their own retinue, {retinue.name}, to {action.owner.name}",
        )


def _detect_gear_reasons(
    campaign: Campaign, action: AnyAction, actor: Member, retinue: Retinue
) -> Iterator[tuple[FindingReason, str]]:
    match action:
        case Give():
            recipient = campaign.get_retinue(action.recipient)
            if recipient.owner.id == retinue.owner.id:
                yield FindingReason.OWN_GIFT, f"{retinue.name} gave to {recipient.name}, which has the same player"
            elif recipient.owner.id == actor.id:
                yield FindingReason.OWN_RETINUE, f"{actor.name} had {retinue.name} give to their own retinue"
            for amount in _format_large_amounts(campaign, crowns=action.crowns, relics=action.relics):
                yield FindingReason.LARGE_GIFT, f"{retinue.name} gave {amount} to {recipient.name}"
            debtor = next((side for side in (retinue, recipient) if side.post_game.unpaid_loss), None)
            if debtor and (action.crowns or action.relics):
                text = f"{retinue.name} gave to {recipient.name} while {debtor.name} owed the Shadow Market"
                yield FindingReason.UNPAID_LOSS_GIFT, text
        case RemoveGear() if actor.id == retinue.owner.id:
            for amount in _format_large_amounts(campaign, crowns=action.crowns, relics=0):
                yield FindingReason.LARGE_GAIN, f"{retinue.name} sold gear for {amount}"
        case Buy() if actor.id == retinue.owner.id:
            listed = campaign.find_listed_item(action.order.item)
            if listed and action.order.price < listed.price:
                price = format_count(action.order.price, "Crown")
                yield (
                    FindingReason.BELOW_LIST_PRICE,
                    f"{retinue.name} paid {price} for an item listed at {listed.price:,}",
                )


def _detect_market_reasons(
    campaign: Campaign, record: EffectiveEntry, retinue: Retinue
) -> Iterator[tuple[FindingReason, str]]:
    """Yield a reason if `record` bypasses a Shadow Market roll, or if an earlier gift leaves its loss unpaid."""
    if isinstance(record.action, VisitMarket) and get_last_event(MarketOpened, record.events).unpaid:
        own_actions = (step.action for step in retinue.post_game.steps if not step.is_void and not step.giver_name)
        if any(isinstance(action, Give) and (action.crowns or action.relics) for action in own_actions):
            yield FindingReason.UNPAID_LOSS_GIFT, f"{retinue.name} made a gift, then could not pay the Shadow Market"
    if isinstance(record.action, AddGear | ImportRetinue) and record.entry.actor.id == retinue.owner.id:
        # Until a retinue has played, it lists its starting gear. A carried fighter has played.
        has_carried_fighter = any(parse_id(fighter.id)[0] < campaign.season for fighter in retinue.fighters)
        has_played = retinue.post_game.battle or retinue.post_game.market or has_carried_fighter
        names = (added.gear.name for added in filter_events(GearAdded, record.events))
        if has_played and any(is_listed_for_market(campaign, name) for name in names):
            yield FindingReason.MARKET_ITEM, f"{retinue.name} listed a Shadow Market item without buying it"


def _format_large_amounts(campaign: Campaign, *, crowns: int, relics: int) -> Iterator[str]:
    """Yield each of `crowns` and `relics` that exceeds the largest sale of both price lists, as text."""
    prices = campaign.rules.relic_prices
    if crowns > max(prices[-1], limits.LARGE_GAIN_CROWNS):
        yield format_count(crowns, "Crown")
    if relics > max(len(prices), limits.LARGE_GAIN_RELICS):
        yield format_count(relics, "Relic")


def _find_unassigned_mishaps(record: EffectiveEntry, retinue: Retinue) -> list[OpenItem]:
    """Return the harmful items of `retinue` that `record` closes with no fighter chosen."""
    if isinstance(record.action, Survive) and record.after:
        return [item for item in retinue.items_expiring_at_next_battle if item not in record.after.items]
    # Without a full roster, it is unknown whether any fighter survived.
    if isinstance(record.action, ChooseFighter) and record.action.fighter is None and retinue.has_full_roster:
        item = get_last_event(ItemClosed, record.events).item
        return [item] if item.effect.is_harmful else []
    return []


def find_replaced_roll(campaign: Campaign, record: EffectiveEntry) -> VoidedRoll | None:
    """Return the recently voided roll of the same type as `record`."""
    for voided_roll in campaign.voided_rolls:
        is_same_type = voided_roll.action_type is type(record.action) and voided_roll.retinue == record.entry.retinue
        if is_same_type and record.entry.at - voided_roll.voided_at < SESSION_DURATION:
            return voided_roll
    return None


def _find_void_roll_in_seat(campaign: Campaign, record: EffectiveEntry) -> int | None:
    """Return the number of the void roll that held the seat which `record` fills, if there is one."""
    for filled in filter_events(SeatFilled, record.entry.upcast_events or record.entry.facts):
        battle = campaign.battles.by_entry_id.get(filled.battle)
        seat = battle.find_seat(record.before.side) if battle and record.before else None
        if seat and seat.void_roll:
            return parse_id(seat.void_roll)[1]
    return None


def update_voided_rolls(campaign: Campaign, record: EffectiveEntry) -> tuple[VoidedRoll, ...]:
    """Return the recently voided rolls that are neither rerolled nor restored after `record`."""
    entry = record.entry
    amended = entry.amended_event
    if not amended and not campaign.voided_rolls:
        return ()
    replaced = find_replaced_roll(campaign, record)
    retained = [
        voided_roll
        for voided_roll in campaign.voided_rolls
        if voided_roll is not replaced and entry.at - voided_roll.voided_at < SESSION_DURATION
    ]
    if amended:
        retained = [voided_roll for voided_roll in retained if voided_roll.entry != amended.target]
        target = amended.latest_version
        if amended.after is None and filter_events(Rolled, target.facts):
            retained.append(
                VoidedRoll(
                    entry=amended.target, voided_at=entry.at, retinue=entry.retinue, action_type=type(target.action)
                )
            )
    return tuple(retained)
