"""The projection of a gift's second side, of an old purchase's gear, and of the season's latest orders."""

from msgspec.structs import replace
from rpds import HashTrieMap

from rules.model.actions import Buy, Order
from rules.model.campaign import Campaign, Retinue
from rules.model.effective_entry import EffectiveEntry, RetinueChange
from rules.model.events import Transferred, filter_events, sum_banked
from rules.model.gear import FIRST_GEAR_FORMAT, STASH_ID, Gear
from rules.model.inventory import put_gear, receive_gear
from rules.projections.post_game import append_step
from rules.text import normalize_name, normalize_whitespace


def project_recipient(campaign: Campaign, record: EffectiveEntry) -> RetinueChange | None:
    """Return the change to the recipient of `record`, if it has one. It gains exactly what the giver loses."""
    amended = record.entry.amended_event
    transfers = filter_events(Transferred, amended.latest_version.facts if amended else record.events)
    if not transfers:
        return None
    [transfer] = transfers
    assert record.before
    before = campaign.retinues[transfer.recipient.retinue_id or 0]
    after = append_step(before, record)
    if not amended and not record.is_void:
        after = receive_gear(after, record.before, transfer)
    net = record.net_change
    after = replace(after, crowns=after.crowns - net.crowns, relics=after.relics - net.relics)
    return RetinueChange(before=before, after=after)


def apply_legacy_purchase(retinue: Retinue, record: EffectiveEntry) -> Retinue:
    """Return `retinue` with the items in its Stash, if `record` is a purchase in a format that has no gear events."""
    if not isinstance(record.action, Buy) or record.entry.format >= FIRST_GEAR_FORMAT:
        return retinue
    order = record.action.order
    price = -sum_banked(record.events).crowns // order.quantity
    gear = Gear(name=normalize_whitespace(order.item), quantity=order.quantity, price=price)
    return put_gear(retinue, STASH_ID, (gear,))


def update_latest_orders(campaign: Campaign, record: EffectiveEntry) -> HashTrieMap[str, Order]:
    if record.is_void or not isinstance(record.action, Buy):
        return campaign.latest_orders
    return campaign.latest_orders.insert(normalize_name(record.action.order.item), record.action.order)
