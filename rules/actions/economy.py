"""Selling Relics, and plain gains and payments."""

from collections.abc import Iterator

from rules import limits
from rules.errors import ActionRejectedError
from rules.model.actions import Adjust, Gain, PayUpkeep, Sell, Spend
from rules.model.campaign import Campaign, Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, RelicsSold, RetinueEdited
from rules.text import format_count


def _count_prior_relics_sold(campaign: Campaign, retinue: Retinue) -> int:
    """Return how many Relics that `retinue` has already sold count towards the next sale's price."""
    if campaign.settings.split_sales:
        return 0
    # Priced over the whole post-game, or selling in pairs would bypass the discount.
    return retinue.post_game.relics_sold


def get_sellable_count(campaign: Campaign, retinue: Retinue) -> int:
    """Return the maximum number of Relics that `retinue` can sell in one sale."""
    if campaign.settings.over_eight:
        return retinue.relics
    prices_left = len(campaign.rules.relic_prices) - _count_prior_relics_sold(campaign, retinue)
    return max(0, min(retinue.relics, prices_left))


def get_sale_price(campaign: Campaign, retinue: Retinue, relics: int) -> int:
    """Return the Crowns that `retinue` would receive for selling `relics` Relics."""
    prior_count = _count_prior_relics_sold(campaign, retinue)
    return campaign.rules.get_sale_value(prior_count + relics) - campaign.rules.get_sale_value(prior_count)


def get_withheld_crowns(retinue: Retinue, price: int) -> int:
    """Return the part of a sale's `price` that pays the post-game's unpaid Shadow Market loss."""
    return min(price, retinue.post_game.unpaid_loss)


def check_sale(campaign: Campaign, retinue: Retinue, relics: int) -> None:
    limits.validate_range("The number of Relics", relics, 1)
    if not retinue.relics:
        raise ActionRejectedError(
            f"{retinue.name} has no Relics to sell.\nIf some were never recorded, add them with /gain."
        )
    if relics > retinue.relics:
        raise ActionRejectedError(
            f"{retinue.name} has {format_count(retinue.relics, 'Relic')} to sell, not {relics:,}.\n"
            "If some were never recorded, add them with /gain."
        )
    sellable_count = get_sellable_count(campaign, retinue)
    if relics > sellable_count:
        scope = "one sale" if campaign.settings.split_sales else "one post-game"
        raise ActionRejectedError(
            f"Prices stop at {format_count(len(campaign.rules.relic_prices), 'Relic')} in {scope}, "
            f"so {retinue.name} can sell {sellable_count or 'no'} more now.\nThe rest carry over."
        )


def sell_relics(sale: Sell, context: RuleContext) -> Iterator[AnyEvent]:
    campaign = context.campaign
    retinue = context.retinue
    check_sale(campaign, retinue, sale.relics)
    over_list = _count_prior_relics_sold(campaign, retinue) + sale.relics > len(campaign.rules.relic_prices)
    price = get_sale_price(campaign, retinue, sale.relics)
    withheld = get_withheld_crowns(retinue, price)
    yield RelicsSold(relics=sale.relics, alone=campaign.settings.split_sales, over_list=over_list, withheld=withheld)
    yield Banked(crowns=price - withheld, relics=-sale.relics)


def record_gain(gain: Gain) -> Iterator[AnyEvent]:
    limits.validate_note(gain.note, required=True)
    _check_amounts(gain)
    yield Banked(crowns=gain.crowns, relics=gain.relics)


def record_spending(spend: Spend) -> Iterator[AnyEvent]:
    limits.validate_note(spend.note, required=True)
    _check_amounts(spend)
    yield Banked(crowns=-spend.crowns, relics=-spend.relics)


def pay_upkeep(upkeep: PayUpkeep) -> Iterator[AnyEvent]:
    """Record `upkeep` as entered, since the upkeep and Roster Cost formulas are not built in."""
    limits.validate_note(upkeep.note)
    limits.validate_range("Crowns", upkeep.crowns)
    if not upkeep.crowns and upkeep.roster_cost is None:
        raise ActionRejectedError("Give the Crowns paid, the Roster Cost, or both.")
    yield Banked(crowns=-upkeep.crowns)
    if upkeep.roster_cost is not None:
        yield RetinueEdited(roster_cost=limits.validate_range("Roster Cost", upkeep.roster_cost))


def adjust_treasury(adjust: Adjust) -> Iterator[AnyEvent]:
    limits.validate_reason(adjust.reason)
    _check_amounts(adjust, minimum=-limits.MAX_AMOUNT)
    yield Banked(crowns=adjust.crowns, relics=adjust.relics)


def _check_amounts(action: Gain | Spend | Adjust, minimum: int = 0) -> None:
    limits.validate_range("Crowns", action.crowns, minimum)
    limits.validate_range("Relics", action.relics, minimum)
    if not (action.crowns or action.relics):
        raise ActionRejectedError("Say how much: give crowns, relics or both.")
