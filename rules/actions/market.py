"""Purchases and the Shadow Market."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.gear import get_holder
from rules.actions.rolls import look_up_roll
from rules.errors import ActionRejectedError
from rules.model.actions import AnyAction, Buy, FighterChoice, LoadPrices, Order, VisitMarket
from rules.model.campaign import Campaign, Retinue
from rules.model.confirmation import ConfirmationChoice, ConfirmationRequired
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, BoughtAtMarket, GearAdded, MarketOpened, PricesLoaded
from rules.model.gear import FIRST_GEAR_FORMAT, Gear
from rules.model.post_game import MarketVisit
from rules.model.preconditions import ConfirmationTopic
from rules.names import find_similar_name
from rules.text import format_count, normalize_name, normalize_whitespace

_MAX_SUGGESTIONS = 5


def visit_market(visit: VisitMarket, context: RuleContext) -> Iterator[AnyEvent]:
    """Make the post-game's one market roll for `visit`. A surcharge or a swindle takes a third die."""
    retinue = context.retinue
    previous_visit = retinue.post_game.market
    if previous_visit:
        raise ActionRejectedError(
            f"{retinue.name} has made its one Shadow Market roll of this post-game.",
            related_entry_number=previous_visit.entry,
        )
    if len(visit.table_dice) not in (0, 2, 3):
        raise ActionRejectedError("The Shadow Market takes two dice, and a third for a surcharge or a swindle.")
    if visit.order:
        _check_order(visit.order)

    table_faces = visit.table_dice[:2]
    faces = table_faces or context.dice_cache.roll_faces("pool", 2)
    rolled, row = look_up_roll(context.campaign.rules.market, faces, visit.modifier, typed_count=len(table_faces))
    yield rolled
    if not (row.surcharge or row.loss):
        yield MarketOpened(name=row.name, allowance=row.allowance, order=visit.order)
        return

    [die] = visit.table_dice[2:] or context.dice_cache.roll_faces("surcharge")
    loss = row.loss * die
    paid = min(loss, retinue.crowns)
    yield MarketOpened(
        name=row.name,
        allowance=row.allowance,
        die=die,
        surcharge=row.surcharge * die,
        loss=loss,
        order=visit.order,
        unpaid=loss - paid if context.format_version >= 3 else 0,  # in earlier formats it lapsed at once
    )
    if loss:
        yield Banked(crowns=-paid)


def is_listed_for_market(campaign: Campaign, item: str) -> bool:
    listed = campaign.find_listed_item(item)
    return listed is not None and listed.is_shadow_market


def has_listed_market_items(campaign: Campaign) -> bool:
    return any(listed.is_shadow_market for listed in campaign.price_list.values())


def is_listed_as_ordinary(campaign: Campaign, item: str) -> bool:
    """Return whether the price list has `item` as ordinary gear. Return False if the list has no market item."""
    listed = campaign.find_listed_item(item)
    return listed is not None and not listed.is_shadow_market and has_listed_market_items(campaign)


def build_order(
    campaign: Campaign, item: str, *, price: int | None, quantity: int, fighter: FighterChoice | None
) -> Order:
    """Return the order for `item`, with the price list's spelling, and its price if `price` is None."""
    limits.validate_text("An item's name", item, limits.MAX_NAME_LENGTH)
    listed = campaign.find_listed_item(item)
    if listed:
        item = listed.name
        price = listed.price if price is None else price
    if price is None and not campaign.price_list:
        raise ActionRejectedError(
            f"Give the price of {item}.\nA moderator can load a price list with /campaign prices."
        )
    if price is None:
        suggestion = " or ".join(_suggest_listed_names(campaign, item))
        advice = f"Did you mean {suggestion}? If not, give its price." if suggestion else "Give its price."
        raise ActionRejectedError(f"“{item}” is not on the price list.\n{advice}")
    return Order(item=item, price=price, quantity=quantity, fighter=fighter)


def _suggest_listed_names(campaign: Campaign, item: str) -> list[str]:
    """Return the first listed names that contain `item`, or else its closest fuzzy match."""
    query = normalize_name(item)
    names = [listed.name for key, listed in campaign.price_list.items() if query in key]
    if names:
        return names[:_MAX_SUGGESTIONS]
    similar_name = find_similar_name(item, (listed.name for listed in campaign.price_list.values()))
    return [similar_name] if similar_name else []


def build_listed_item_confirmation(campaign: Campaign, retinue: Retinue, purchase: Buy) -> ConfirmationRequired | None:
    """Return a confirmation if the ordinary `purchase` may be a misspelling of a listed Shadow Market item."""
    if campaign.find_listed_item(purchase.order.item):
        return None
    name = find_similar_name(purchase.order.item, (listed.name for listed in campaign.price_list.values()))
    if not name or not is_listed_for_market(campaign, name):
        return None
    order = replace(purchase.order, item=name)
    corrected: AnyAction = (
        Buy(order=order, shadow_market=True) if retinue.post_game.market else VisitMarket(order=order)
    )
    return ConfirmationRequired(
        f"“{purchase.order.item}” is not on the price list, but {name} is, as a Shadow Market item.",
        ConfirmationTopic.LISTED_ITEM,
        [ConfirmationChoice(f"I meant {name}", corrected), ConfirmationChoice("Another item", purchase)],
    )


def buy_item(purchase: Buy, context: RuleContext) -> Iterator[AnyEvent]:
    """Charge the listed price of `purchase`. Apply the allowance and surcharge to a Shadow Market item."""
    order = purchase.order
    _check_order(order)
    if not purchase.shadow_market:
        if is_listed_for_market(context.campaign, order.item):
            raise ActionRejectedError(
                f"{order.item} is a Shadow Market item on the price list, so it cannot be bought as ordinary gear."
            )
        yield Banked(crowns=-order.price * order.quantity)
        yield from _deliver_order(order, order.price, context)
        return
    market = context.retinue.post_game.market
    if not market:
        raise ActionRejectedError(
            f"{context.retinue.name} has made no Shadow Market roll this post-game.\nUse /market."
        )
    if purchase.offered and not market.order:
        raise ActionRejectedError("That is already bought.\n/buy makes another purchase.")
    if market.allowance != "any" and order.quantity > market.allowance:
        remaining_text = format_count(market.allowance, "more item") if market.allowance else "no more items"
        raise ActionRejectedError(f"The Shadow Market ({market.name}) allows {remaining_text} this post-game.")
    as_ordered = market.order is not None and normalize_name(market.order.item) == normalize_name(order.item)
    yield BoughtAtMarket(quantity=order.quantity, surcharge=market.surcharge, as_ordered=as_ordered)
    yield Banked(crowns=-get_order_cost(order, market))
    yield from _deliver_order(order, order.price + market.surcharge, context)


def _deliver_order(order: Order, price_paid: int, context: RuleContext) -> Iterator[AnyEvent]:
    if context.format_version >= FIRST_GEAR_FORMAT:
        gear = Gear(name=normalize_whitespace(order.item), quantity=order.quantity, price=price_paid)
        yield GearAdded(gear=gear, holder=get_holder(context.retinue, order.fighter))


def load_prices(load: LoadPrices, context: RuleContext) -> Iterator[AnyEvent]:
    limits.validate_range("The number of items in a price list", len(load.items), 0, limits.MAX_LISTED_ITEMS)
    old = context.campaign.price_list
    new = {normalize_name(item.name): item for item in load.items}
    if new == old:
        raise ActionRejectedError(
            "That is the price list that you already have." if new else "No price list is loaded."
        )
    yield PricesLoaded(
        added_count=len(new.keys() - old.keys()),
        changed_count=sum(new[key] != old[key] for key in new.keys() & old.keys()),
        removed_count=len(old.keys() - new.keys()),
    )


def get_order_cost(order: Order, market: MarketVisit) -> int:
    """Return the total cost of `order`, including the per-item surcharge of `market`."""
    return (order.price + market.surcharge) * order.quantity


def get_market_offer(market: MarketVisit) -> Order | None:
    """Return the pending order of `market`, with its quantity capped at the allowance."""
    if not (market.order and market.allowance):
        return None
    if market.allowance == "any":
        return market.order
    return replace(market.order, quantity=min(market.order.quantity, market.allowance))


def _check_order(order: Order) -> None:
    limits.validate_text("An item's name", order.item, limits.MAX_NAME_LENGTH)
    limits.validate_range("The price", order.price)
    limits.validate_range("The quantity", order.quantity, 1)
