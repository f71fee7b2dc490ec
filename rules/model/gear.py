"""Stacks of gear, and the price list. These are stored types."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules.base import FrozenStruct
from rules.text import normalize_name

FIRST_GEAR_FORMAT = 3  # the first ledger format with gear events

# Gear is held by a fighter, or by one of these. No fighter's id is this low.
STASH_ID = 0
UNCLAIMED_ID = 1  # the gear of removed fighters, until the player picks what goes to the Stash


class Gear(FrozenStruct):
    """A stack of identical items."""

    name: str
    quantity: int = 1
    price: int | None = None  # paid for each, if that is known


class ListedItem(FrozenStruct):
    """A row of the campaign's price list."""

    name: str
    price: int
    is_shadow_market: bool = False


type Stacks = tuple[Gear, ...]


def add_stacks(stacks: Stacks, added: Iterable[Gear]) -> Stacks:
    """Return `stacks` with `added`, merging stacks that have the same name and price."""
    merged = list(stacks)
    for gear in added:
        key = normalize_name(gear.name)
        for index, stack in enumerate(merged):
            if stack.price == gear.price and normalize_name(stack.name) == key:
                merged[index] = replace(stack, quantity=stack.quantity + gear.quantity)
                break
        else:
            merged.append(gear)
    return tuple(merged)


def split_stacks(stacks: Stacks, name: str, quantity: int) -> tuple[Stacks, Stacks]:
    """Take up to `quantity` items called `name` from `stacks`, oldest first. Return the taken and the remaining."""
    key = normalize_name(name)
    taken = []
    remaining = []
    for stack in stacks:
        if not quantity or normalize_name(stack.name) != key:
            remaining.append(stack)
            continue
        taken_count = min(quantity, stack.quantity)
        quantity -= taken_count
        taken.append(replace(stack, quantity=taken_count))
        if taken_count < stack.quantity:
            remaining.append(replace(stack, quantity=stack.quantity - taken_count))
    return tuple(taken), tuple(remaining)


def group_by_name(stacks: Iterable[Gear]) -> list[Gear]:
    """Return one stack for each name in `stacks`, without prices."""
    groups: dict[str, Gear] = {}
    for stack in stacks:
        key = normalize_name(stack.name)
        group = groups.get(key, Gear(name=stack.name, quantity=0))
        groups[key] = replace(group, quantity=group.quantity + stack.quantity)
    return list(groups.values())


def count_items(stacks: Iterable[Gear], name: str) -> int:
    key = normalize_name(name)
    return sum(stack.quantity for stack in stacks if normalize_name(stack.name) == key)


def sum_prices(stacks: Iterable[Gear]) -> int:
    return sum((stack.price or 0) * stack.quantity for stack in stacks)


def format_gear(gear: Gear) -> str:
    """Format `gear` without its price, such as "Sword" or "2 × Dagger"."""
    return gear.name if gear.quantity == 1 else f"{gear.quantity:,} × {gear.name}"
