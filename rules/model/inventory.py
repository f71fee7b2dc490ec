"""A retinue's gear by holder, and the effect of gear events on it.

A move or a gift transfers only the items that its source holds, so it cannot create one after a settled amendment.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.model.campaign import Retinue
from rules.model.events import GearAdded, GearMoved, GearRemoved, Transferred
from rules.model.gear import STASH_ID, UNCLAIMED_ID, Gear, Stacks, add_stacks, split_stacks, sum_prices
from rules.model.roster import STASH, UNCLAIMED, FighterRef


def iter_holders(retinue: Retinue) -> Iterator[tuple[FighterRef, Stacks]]:
    """Yield each holder in `retinue` with its gear: the Stash, the unclaimed gear, then the fighters."""
    yield STASH, retinue.stash
    yield UNCLAIMED, retinue.unclaimed_gear
    for fighter in retinue.fighters:
        yield fighter.ref, fighter.gear


def get_stacks(retinue: Retinue, holder_id: int) -> Stacks:
    """Return the gear of `holder_id`. A fighter who is not on the roster resolves to the Stash."""
    if holder_id == UNCLAIMED_ID:
        return retinue.unclaimed_gear
    fighter = retinue.find_fighter(holder_id)
    return fighter.gear if fighter else retinue.stash


def _replace_stacks(retinue: Retinue, holder_id: int, stacks: Stacks) -> Retinue:
    if holder_id == UNCLAIMED_ID:
        return replace(retinue, unclaimed_gear=stacks)
    if not retinue.find_fighter(holder_id):
        return replace(retinue, stash=stacks)
    fighters = (replace(fighter, gear=stacks) if fighter.id == holder_id else fighter for fighter in retinue.fighters)
    return replace(retinue, fighters=tuple(fighters))


def put_gear(retinue: Retinue, holder_id: int, added: Stacks) -> Retinue:
    if not added:
        return retinue
    return _replace_stacks(retinue, holder_id, add_stacks(get_stacks(retinue, holder_id), added))


def _take_gear(retinue: Retinue, holder_id: int, gear: Gear) -> tuple[Retinue, Stacks]:
    taken, remaining = split_stacks(get_stacks(retinue, holder_id), gear.name, gear.quantity)
    return _replace_stacks(retinue, holder_id, remaining), taken


def apply_gear_event(retinue: Retinue, event: GearAdded | GearMoved | GearRemoved | Transferred) -> Retinue:
    """Return `retinue` with `event` applied. For a gift, `retinue` is the giver."""
    if isinstance(event, GearAdded):
        return put_gear(retinue, event.holder.id, (event.gear,))
    if not event.gear:
        return retinue
    retinue, taken = _take_gear(retinue, event.source.id, event.gear)
    if isinstance(event, GearMoved):
        return put_gear(retinue, event.holder.id, taken)
    return retinue


def receive_gear(recipient: Retinue, giver: Retinue, transfer: Transferred) -> Retinue:
    """Return `recipient` with the items that `transfer` takes from `giver` in its Stash."""
    if not transfer.gear:
        return recipient
    _, taken = _take_gear(giver, transfer.source.id, transfer.gear)
    return put_gear(recipient, STASH_ID, taken)


def sum_roster_costs(retinue: Retinue) -> int:
    """Return the recorded costs of the fighters of `retinue`, plus the prices paid for the gear that they carry."""
    return sum((fighter.cost or 0) + sum_prices(fighter.gear) for fighter in retinue.fighters)
