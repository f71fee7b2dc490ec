"""Entry text for sales, purchases, gains and the Shadow Market."""

from typing import Literal

from bot.cogs.gear.embeds import format_location
from bot.cogs.survival.embeds import format_dice, format_table_dice_notice, get_roll_heading
from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.formatting import format_order
from bot.ui.markdown import HeadingText, SmallText, format_amounts, format_balance_change
from bot.ui.replies import EmbedColor
from rules.model.actions import Buy, Gain, PayUpkeep, Spend, VisitMarket
from rules.model.events import (
    BoughtAtMarket,
    GearAdded,
    MarketOpened,
    RelicsSold,
    Rolled,
    filter_events,
    get_last_event,
    sum_banked,
)
from rules.text import format_count


def format_market_terms(allowance: int | Literal["any"], surcharge: int) -> str:
    """Return the item limit and price of a Shadow Market roll with `allowance` and `surcharge`."""
    if not allowance:
        return "Nothing can be bought"
    if allowance == "any":
        items = "any number of items"
    elif allowance == 1:
        items = "1 item"
    else:
        items = f"up to {format_count(allowance, 'item')}"
    text = f"May buy {items} at listed price"
    if surcharge:
        text += f" +{format_count(surcharge, 'Crown')}"
    return text


def describe_sale(context: RenderContext) -> EntryText:
    sold = get_last_event(RelicsSold, context.events)
    net_change = sum_banked(context.events)
    lines = [f"{context.retinue.name}: {format_balance_change(net_change)}", context.post_game_label]
    prior_sold_count = context.historical_retinue.post_game.relics_sold if context.historical_retinue else 0
    if prior_sold_count and sold.alone:
        lines.append("House rule: each sale is priced alone")
    elif prior_sold_count:
        lines.append(
            f"Sales in a post-game are priced together, so this pays the price of {prior_sold_count + sold.relics:,} "
            f"less the price of the {prior_sold_count:,} already sold"
        )
    if sold.over_list:
        lines.append("House rule: priced beyond the listed prices")
    title = f"Sold {format_count(sold.relics, 'Relic')} for {format_count(net_change.crowns + sold.withheld, 'Crown')}"
    if sold.withheld:
        title += f", less {sold.withheld:,} owed to the market"
    return EntryText(title, lines, EmbedColor.TREASURY)


def describe_gain_or_spend(action: Gain | Spend, context: RenderContext) -> EntryText:
    verb = "Gained" if isinstance(action, Gain) else "Spent"
    lines = [f"{context.retinue.name}: {format_balance_change(sum_banked(context.events))}", action.note]
    return EntryText(f"{verb} {format_amounts(crowns=action.crowns, relics=action.relics)}", lines, EmbedColor.TREASURY)


def describe_purchase(action: Buy, context: RenderContext) -> EntryText:
    order = action.order
    price = format_count(order.price, "Crown")
    market = context.historical_retinue.post_game.market if context.historical_retinue else None
    lines = [f"{context.retinue.name}: {format_balance_change(sum_banked(context.events)) or 'free'}"]
    for added in filter_events(GearAdded, context.events):
        lines.append(f"Now {format_location(added.holder)}")
    for bought in filter_events(BoughtAtMarket, context.events):
        surcharge = f" + {bought.surcharge:,} surcharge" if bought.surcharge else ""
        lines.append(f"Shadow Market: {order.quantity:,} at {price}{surcharge}")
        if market and market.allowance != "any":
            lines.append(f"Allowance left: {max(0, market.allowance - bought.quantity)}")
        lines.append(context.post_game_label)
    if not action.shadow_market:
        if order.quantity > 1:
            lines.append(f"{order.quantity:,} at {price} each")
        if market:
            lines.append("Ordinary gear, not from the Shadow Market")
    return EntryText(
        f"Bought {format_order(order)}", lines, EmbedColor.MARKET if action.shadow_market else EmbedColor.TREASURY
    )


def describe_upkeep(action: PayUpkeep, context: RenderContext) -> EntryText:
    lines = [f"{context.retinue.name}: {format_balance_change(sum_banked(context.events)) or 'nothing paid'}"]
    if action.note:
        lines.append(action.note)
    if action.roster_cost is not None:
        lines.append(f"Roster Cost: {action.roster_cost:,}")
    title = f"Paid {format_count(action.crowns, 'Crown')} of upkeep" if action.crowns else "Upkeep"
    return EntryText(title, lines, EmbedColor.TREASURY)


def describe_market_visit(action: VisitMarket, context: RenderContext) -> EntryText:
    roll = get_last_event(Rolled, context.events)
    opened = get_last_event(MarketOpened, context.events)
    lines = [
        f"{context.retinue.name} at the Shadow Market",
        context.post_game_label,
        SmallText(f"Roll: {format_dice(roll)}"),
        SmallText(format_table_dice_notice(roll)),
        roll.text,
        SmallText(_format_third_die(action, opened)),
    ]
    if opened.loss:
        paid = -sum_banked(context.events).crowns
        lines.append(HeadingText(f"Loss: {format_count(opened.loss, 'Crown')} rolled, {paid:,} paid"))
    if opened.unpaid:
        lines.append(f"Sales in this post-game pay the other {opened.unpaid:,}, and then the rest lapses")
    lines.append(HeadingText(format_market_terms(opened.allowance, opened.surcharge)))
    if action.order and opened.allowance:
        lines.append(f"Asked for: {action.order.item}")
    elif action.order:
        lines.append(f"Not bought: {action.order.item}")
    title, color = get_roll_heading(roll, EmbedColor.MARKET)
    return EntryText(title, lines, color)


def _format_third_die(action: VisitMarket, opened: MarketOpened) -> str:
    """Return the line for the loss or surcharge die of `opened`, or for an unused third table die in `action`."""
    if opened.die:
        purpose = "Loss" if opened.loss else "Surcharge"
        line = f"{purpose} die: [{opened.die}]"
        if len(action.table_dice) == 2:
            line += ", rolled by the bot"
        return line
    if len(action.table_dice) > 2:
        return f"Third die not needed: {action.table_dice[2]}"
    return ""
