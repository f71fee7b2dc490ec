"""Entry text for gear, gifts and the price list."""

from collections.abc import Iterable

from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import SmallText, format_amounts, format_balance_change
from bot.ui.replies import EmbedColor
from rules.model.actions import ClaimGear, Give, LoadPrices, RemoveGear
from rules.model.campaign import Retinue
from rules.model.events import (
    FighterRemoved,
    GearAdded,
    GearMoved,
    GearRemoved,
    PricesLoaded,
    Transferred,
    filter_events,
    get_last_event,
    sum_banked,
)
from rules.model.gear import Gear, format_gear, group_by_name, sum_prices
from rules.model.inventory import sum_roster_costs
from rules.model.roster import STASH, FighterRef, format_holder
from rules.text import format_count, format_list, truncate_text

_MAX_GEAR_LIST_LENGTH = 400


def format_gear_list(stacks: Iterable[Gear]) -> str:
    return truncate_text(", ".join(map(format_gear, group_by_name(stacks))), _MAX_GEAR_LIST_LENGTH)


def format_location(holder: FighterRef) -> str:
    return "in the Stash" if holder == STASH else f"carried by {holder.name}"


def format_recorded_costs(retinue: Retinue) -> str:
    text = f"Recorded costs: {sum_roster_costs(retinue):,} in fighters and their gear"
    stash_cost = sum_prices(retinue.stash)
    return f"{text}, {stash_cost:,} in the Stash" if stash_cost else text


def format_unclaimed_gear(context: RenderContext) -> str:
    """Return a line that lists the gear of the fighters whom the entry removed, or "" if they had none."""
    retinue = context.historical_retinue
    if not retinue:
        return ""
    removed_ids = {removed.fighter.id for removed in filter_events(FighterRemoved, context.events)}
    stacks = [stack for fighter in retinue.fighters if fighter.id in removed_ids for stack in fighter.gear]
    return f"Gear to claim: {format_gear_list(stacks)}" if stacks else ""


def describe_added_gear(context: RenderContext) -> EntryText:
    added = filter_events(GearAdded, context.events)
    item_count = sum(event.gear.quantity for event in added)
    gear = format_gear_list(event.gear for event in added)
    lines = [f"{context.retinue.name}: {gear}, {format_location(added[0].holder)}"]
    return EntryText(f"Listed {format_count(item_count, 'item')}", lines)


def describe_moved_gear(context: RenderContext) -> EntryText:
    moved = get_last_event(GearMoved, context.events)
    line = f"{context.retinue.name}: from {format_holder(moved.source)} to {format_holder(moved.holder)}"
    return EntryText(f"Moved {format_gear(moved.gear)}", [line])


def describe_removed_gear(action: RemoveGear, context: RenderContext) -> EntryText:
    removed = get_last_event(GearRemoved, context.events)
    source = f"from {format_holder(removed.source)}"
    if not action.crowns:
        return EntryText(f"Removed {format_gear(removed.gear)}", [f"{context.retinue.name}: {source}", action.note])
    lines = [f"{context.retinue.name}: {format_balance_change(sum_banked(context.events))}", f"Taken {source}"]
    if removed.withheld:
        lines.append(f"Sold for {format_count(action.crowns, 'Crown')}, less {removed.withheld:,} owed to the market")
    return EntryText(f"Sold {format_gear(removed.gear)}", [*lines, action.note], EmbedColor.TREASURY)


def describe_claimed_gear(action: ClaimGear, context: RenderContext) -> EntryText:
    lines = [context.retinue.name]
    if action.kept:
        lines.append(f"To the Stash: {format_gear_list(action.kept)}")
    if action.lost:
        lines.append(f"Lost: {format_gear_list(action.lost)}")
    return EntryText("Gear claimed", lines)


def format_gift(action: Give, transfer: Transferred) -> str:
    amounts = format_amounts(crowns=action.crowns, relics=action.relics) if action.crowns or action.relics else ""
    return format_list(filter(None, [format_gear(transfer.gear) if transfer.gear else "", amounts]))


def describe_gift(action: Give, context: RenderContext) -> EntryText:
    transfer = get_last_event(Transferred, context.events)
    lines = [f"From {context.retinue.name} to {transfer.recipient.retinue_name}"]
    if transfer.gear:
        lines.append(SmallText(f"From {format_holder(transfer.source)}, to the Stash of its new owner"))
    return EntryText(f"Gave {format_gift(action, transfer)}", lines, EmbedColor.TREASURY)


def describe_loaded_prices(action: LoadPrices, context: RenderContext) -> EntryText:
    if not action.items:
        return EntryText("Price list cleared", ["Every purchase now needs its price"])
    loaded = get_last_event(PricesLoaded, context.events)
    market_count = sum(item.is_shadow_market for item in action.items)
    lines = [
        f"{format_count(len(action.items), 'item')}, {market_count:,} of them from the Shadow Market",
        f"{loaded.added_count:,} added, {loaded.changed_count:,} changed, {loaded.removed_count:,} removed",
    ]
    return EntryText("Price list loaded", lines)
