"""Handlers that add, move, remove and give gear."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.economy import get_withheld_crowns
from rules.errors import ActionRejectedError
from rules.model.actions import AddGear, ClaimGear, FighterChoice, Give, MoveGear, RemoveGear
from rules.model.campaign import Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, Events, FighterListed, GearAdded, GearMoved, GearRemoved, Transferred
from rules.model.gear import STASH_ID, UNCLAIMED_ID, Gear, count_items
from rules.model.inventory import apply_gear_event, get_stacks, iter_holders, receive_gear
from rules.model.preconditions import ConfirmationTopic
from rules.model.roster import STASH, UNCLAIMED, Fighter, FighterRef, format_holder
from rules.names import find_similar_name
from rules.text import format_count, normalize_name, truncate_text

_MAX_SOURCE_CHOICES = 25  # the buttons that a message holds


def get_holder(retinue: Retinue, choice: FighterChoice | None) -> FighterRef:
    """Return the holder that `choice` names. None is the Stash."""
    if choice is None or choice == STASH_ID:
        return STASH
    if choice == UNCLAIMED_ID:
        return UNCLAIMED
    return retinue.get_fighter(choice).ref


def build_added_gear(gear: Iterable[Gear], holder: FighterRef) -> Iterator[GearAdded]:
    """Validate each stack in `gear`, and yield the event that gives it to `holder`."""
    for stack in gear:
        name = limits.validate_text("An item's name", stack.name, limits.MAX_NAME_LENGTH)
        limits.validate_range("The quantity", stack.quantity, 1)
        limits.validate_range("The price", stack.price or 0)
        yield GearAdded(gear=replace(stack, name=name), holder=holder)


def add_gear(add: AddGear, context: RuleContext) -> Iterator[AnyEvent]:
    if not add.gear:
        raise ActionRejectedError("Give at least one item.\nPut commas between several.")
    limits.validate_range("The number of items listed at once", len(add.gear), 1, limits.MAX_FIGHTER_STACKS)
    yield from build_added_gear(add.gear, get_holder(context.retinue, add.fighter))


def move_gear(move: MoveGear, context: RuleContext) -> Iterator[AnyEvent]:
    holder = get_holder(context.retinue, move.fighter)
    gear, source = _get_held_gear(context.retinue, move)
    if source.id == holder.id:
        raise ActionRejectedError(
            f"{gear.name} is already with {format_holder(holder)}.\n"
            "The fighter option says who gets it. Without that, it goes to the Stash."
        )
    yield GearMoved(gear=gear, source=source, holder=holder)


def remove_gear(remove: RemoveGear, context: RuleContext) -> Iterator[AnyEvent]:
    limits.validate_note(remove.note)
    limits.validate_range("Crowns", remove.crowns)
    gear, source = _get_held_gear(context.retinue, remove)
    withheld = get_withheld_crowns(context.retinue, remove.crowns)
    yield GearRemoved(gear=gear, source=source, withheld=withheld)
    if remove.crowns:
        yield Banked(crowns=remove.crowns - withheld)


def claim_gear(claim: ClaimGear, context: RuleContext) -> Iterator[AnyEvent]:
    if not (claim.kept or claim.lost):
        raise ActionRejectedError(f"{context.retinue.name} has no unclaimed gear.")
    for gear in (*claim.kept, *claim.lost):
        if count_items(context.retinue.unclaimed_gear, gear.name) < gear.quantity:
            raise ActionRejectedError(f"{gear.name} is no longer unclaimed.\n/roster shows where it is.")
    for gear in claim.kept:
        yield GearMoved(gear=gear, source=UNCLAIMED, holder=STASH)
    for gear in claim.lost:
        yield GearRemoved(gear=gear, source=UNCLAIMED)


def transfer_gift(gift: Give, context: RuleContext) -> Iterator[AnyEvent]:
    recipient = context.campaign.get_retinue(gift.recipient)
    if recipient.id == context.retinue.id:
        raise ActionRejectedError(f"{recipient.name} cannot give to itself.\nPick another retinue in the to option.")
    recipient.check_active()
    limits.validate_range("Crowns", gift.crowns)
    limits.validate_range("Relics", gift.relics)
    if not (gift.crowns or gift.relics or gift.item):
        raise ActionRejectedError("Say what to give: crowns, relics or an item.")
    if not gift.item and gift.quantity != 1:
        raise ActionRejectedError(f"quantity is {gift.quantity:,}, but no item is given.")
    if max(recipient.crowns + gift.crowns, recipient.relics + gift.relics) > limits.MAX_BALANCE:
        raise ActionRejectedError(f"The treasury of {recipient.name} holds {limits.MAX_BALANCE:,} of each at most.")
    transfer = Transferred(recipient=recipient.side)
    if gift.item:
        gear, source = _get_held_gear(context.retinue, gift)
        transfer = replace(transfer, gear=gear, source=source)
        _check_stack_counts(recipient, receive_gear(recipient, context.retinue, transfer))
    yield transfer
    yield Banked(crowns=-gift.crowns, relics=-gift.relics)


def select_source[A: MoveGear | RemoveGear | Give](retinue: Retinue, action: A) -> A:
    """Return `action` with the holder that its item comes from. Ask if there is more than one candidate."""
    if action.source is not None or not action.item:
        return action
    holders = [holder for holder, stacks in iter_holders(retinue) if count_items(stacks, action.item)]
    if not holders:
        names = (stack.name for _, stacks in iter_holders(retinue) for stack in stacks)
        suggestion = find_similar_name(action.item, names)
        advice = f"Did you mean {suggestion}?" if suggestion else "/roster lists its gear, and /gear add lists more."
        raise ActionRejectedError(f"{retinue.name} has no “{truncate_text(action.item, 60)}”.\n{advice}")
    if isinstance(action, MoveGear):
        destination = get_holder(retinue, action.fighter)
        holders = [holder for holder in holders if holder.id != destination.id] or holders
        if count_items(retinue.stash, action.item) >= action.quantity:
            holders = holders[:1] if holders[0] == STASH else holders  # a spare is used before a fighter's own
    if len(holders) == 1:
        return replace(action, source=holders[0].id)
    choices = [
        ConfirmationChoice(f"From {format_holder(holder)}", replace(action, source=holder.id))
        for holder in holders[:_MAX_SOURCE_CHOICES]
    ]
    raise ConfirmationRequired(
        f"{retinue.name} has more than one {action.item}. Which is it?", ConfirmationTopic.GEAR_SOURCE, choices
    )


def _get_held_gear(retinue: Retinue, action: MoveGear | RemoveGear | Give) -> tuple[Gear, FighterRef]:
    """Return the gear that `action` names, as its holder spells it, and that holder. Reject a shortfall."""
    limits.validate_text("An item's name", action.item, limits.MAX_NAME_LENGTH)
    limits.validate_range("The quantity", action.quantity, 1)
    source = get_holder(retinue, action.source)
    stacks = get_stacks(retinue, source.id)
    held_count = count_items(stacks, action.item)
    if not held_count:
        raise ActionRejectedError(f"There is no {action.item} with {format_holder(source)}.\n/roster lists the gear.")
    name = next(stack.name for stack in stacks if normalize_name(stack.name) == normalize_name(action.item))
    if held_count < action.quantity:
        raise ActionRejectedError(
            f"quantity is {action.quantity:,}, but {format_holder(source)} has {held_count:,} × {name}."
        )
    return Gear(name=name, quantity=action.quantity), source


def check_gear_limits(retinue: Retinue, events: Events) -> None:
    """Reject `events` if they take `retinue`, or one of its fighters, past the limit on stacks of gear."""
    if not any(isinstance(event, GearAdded | GearMoved) for event in events):
        return
    after = retinue
    for event in events:
        if isinstance(event, FighterListed):
            after = replace(after, fighters=(*after.fighters, Fighter(id=event.fighter.id, name=event.fighter.name)))
        elif isinstance(event, GearAdded | GearMoved | GearRemoved):
            after = apply_gear_event(after, event)
    _check_stack_counts(retinue, after)


def _check_stack_counts(before: Retinue, after: Retinue) -> None:
    """Reject only a count that grows, because older ledgers had no limit on purchases."""
    counts_before = {holder.id: len(stacks) for holder, stacks in iter_holders(before)}
    for fighter in after.fighters:
        if len(fighter.gear) > max(limits.MAX_FIGHTER_STACKS, counts_before.get(fighter.id, 0)):
            raise ActionRejectedError(
                f"{fighter.name} can carry {format_count(limits.MAX_FIGHTER_STACKS, 'different item')} at most.\n"
                "/gear move makes room."
            )
    stack_count = sum(len(stacks) for _, stacks in iter_holders(after))
    if stack_count > max(limits.MAX_RETINUE_STACKS, sum(counts_before.values())):
        raise ActionRejectedError(
            f"{after.name} can list {format_count(limits.MAX_RETINUE_STACKS, 'different item')} at most.\n"
            "/gear remove makes room."
        )
