"""Command options that name an item, and their autocomplete."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from discord.app_commands import Choice, Transform

from bot.ui.context import Interaction
from bot.ui.markdown import format_label
from bot.ui.options import MAX_CHOICE_LENGTH, MAX_CHOICES, AutocompleteTransformer, find_target_retinue
from rules.model.campaign import Campaign
from rules.model.gear import group_by_name
from rules.model.inventory import iter_holders
from rules.model.roster import format_holder
from rules.text import format_count, normalize_name

_HELD_ITEM_PATTERN = re.compile(r"@(?P<holder>[0-9]{1,18}) (?P<name>.+)")
# A client sends a suggestion's label, not its value, if the member edits the option after picking it.
_HOLDER_SUFFIX_PATTERN = re.compile(r" · (?:[0-9,]+ )?with .+")
_PRICE_SUFFIX_PATTERN = re.compile(r" · (?:last bought for )?[0-9,]+ Crowns?(?: · Shadow Market)?$")


def parse_held_item(value: str) -> tuple[str, int | None]:
    """Return the item name in `value`, and the id of its holder if `value` is a suggestion."""
    match = _HELD_ITEM_PATTERN.fullmatch(value)
    return (match["name"], int(match["holder"])) if match else (_HOLDER_SUFFIX_PATTERN.sub("", value), None)


def _iter_purchase_suggestions(campaign: Campaign) -> Iterator[tuple[str, str]]:
    """Yield the name and label of each listed item, then of each other item that this guild has bought."""
    for item in campaign.price_list.values():
        suffix = " · Shadow Market" if item.is_shadow_market else ""
        yield item.name, f"{item.name} · {format_count(item.price, 'Crown')}{suffix}"
    for key, order in sorted(campaign.latest_orders.items()):
        if key not in campaign.price_list:
            yield order.item, f"{order.item} · last bought for {format_count(order.price, 'Crown')}"
    seen_keys = {*campaign.price_list, *campaign.latest_orders}
    held_names = dict.fromkeys(
        stack.name for retinue in campaign.retinues.values() for _, stacks in iter_holders(retinue) for stack in stacks
    )
    for name in held_names:  # gear that was imported, or carried into the season
        if (key := normalize_name(name)) not in seen_keys:
            seen_keys.add(key)
            yield name, name


class _PurchaseTransformer(AutocompleteTransformer):
    async def transform(self, interaction: Interaction, value: Any, /) -> Any:
        return _PRICE_SUFFIX_PATTERN.sub("", value)

    async def get_choices(self, campaign: Campaign, interaction: Interaction, query: str) -> list[Choice[Any]]:
        choices = (
            Choice(name=format_label(label, MAX_CHOICE_LENGTH), value=name)
            for name, label in _iter_purchase_suggestions(campaign)
            if query in normalize_name(name)
        )
        return list(islice(choices, MAX_CHOICES))


class _HeldItemTransformer(AutocompleteTransformer):
    async def get_choices(self, campaign: Campaign, interaction: Interaction, query: str) -> list[Choice[Any]]:
        retinue = find_target_retinue(campaign, interaction)
        choices = []
        for holder, stacks in iter_holders(retinue) if retinue else ():
            for gear in group_by_name(stacks):
                quantity = f"{gear.quantity:,} " if gear.quantity > 1 else ""
                label = f"{gear.name} · {quantity}with {format_holder(holder)}"
                if query in normalize_name(label):
                    choices.append(
                        Choice(name=format_label(label, MAX_CHOICE_LENGTH), value=f"@{holder.id} {gear.name}")
                    )
        return choices[:MAX_CHOICES]


PurchaseOption = Transform[str, _PurchaseTransformer]
HeldItemOption = Transform[str, _HeldItemTransformer]
