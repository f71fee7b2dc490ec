"""Recalculation of a retinue's treasury from the latest version of every entry.

The player's decisions stand as played, but the amounts that follow from earlier entries are calculated again. A sale
sells only the Relics that the retinue would have had, at the price of that many. A Shadow Market loss takes what there
would have been. A balance can be negative here, so that the difference between two readings is exact.
"""

from bisect import bisect_left
from dataclasses import dataclass

from rules.amendments.replay import apply_amended_version
from rules.model.actions import Buy, RemoveGear, Sell, Survive
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.model.events import Amended, Banked, EntryVersion, MarketOpened, Settled, filter_events, sum_banked
from rules.model.post_game import PostGame
from rules.projections.campaign import apply_entry
from rules.projections.history import History

_FIRST_REPRICING_FORMAT = 3


@dataclass(slots=True)
class _Treasury:
    """A retinue's balances, and the state of its post-game that prices depend on."""

    crowns: int
    relics: int
    relics_sold: int
    unpaid_loss: int
    surcharge: int | None  # None before the post-game's Shadow Market roll

    def add_amount(self, amount: Banked) -> None:
        self.crowns += amount.crowns
        self.relics += amount.relics

    def add_sale_price(self, price: int) -> None:
        withheld = min(price, self.unpaid_loss)
        self.crowns += price - withheld
        self.unpaid_loss -= withheld


def calculate_settlement(history: History, target: EffectiveEntry, amended: Amended) -> Settled:
    """Return the difference that `amended` makes to the repriced treasury of the retinue of `target`."""
    settled = [record for record in get_settled_records(history, target) if is_repriced(record.amendments[-1].format)]
    start = min(record.entry.number for record in (target, *settled))
    before = _reprice_treasury(history, start, target, amended=None)
    after = _reprice_treasury(history, start, target, amended)
    post_game = _get_amended_post_game(history, target, amended)
    return Settled(
        crowns=after.crowns - before.crowns,
        relics=after.relics - before.relics,
        relics_sold=after.relics_sold - post_game.relics_sold,
        unpaid=after.unpaid_loss - post_game.market.unpaid if post_game.market else 0,
    )


def _get_amended_post_game(history: History, target: EffectiveEntry, amended: Amended) -> PostGame:
    """Return the retinue's current post-game with `amended` applied, and every later entry as played."""
    assert target.before
    campaign = apply_amended_version(history.get_state_before(target.entry.number), target, amended)
    for record in history.records[target.entry.number :]:
        campaign, _ = apply_entry(campaign, record.entry, record.amendments)
    return campaign.retinues[target.before.id].post_game


def get_settled_records(history: History, target: EffectiveEntry) -> list[EffectiveEntry]:
    """Return the settled records of the retinue of `target`, oldest first, except gifts: those are never repriced."""
    records = map(history.get_record, history.settled_entries)
    return [record for record in records if record.entry.retinue == target.entry.retinue and not record.recipient]


def is_repriced(ledger_format: int) -> bool:
    """Return whether a settlement in `ledger_format` priced later entries again. Earlier ones did not."""
    return ledger_format >= _FIRST_REPRICING_FORMAT


def _reprice_treasury(history: History, start: int, target: EffectiveEntry, amended: Amended | None) -> _Treasury:
    """Return the treasury after the retinue's entries from `start` on, with `amended` applied to `target`."""
    retinue = history.get_record(start).before
    assert retinue
    market = retinue.post_game.market
    treasury = _Treasury(
        crowns=retinue.crowns,
        relics=retinue.relics,
        relics_sold=retinue.post_game.relics_sold,
        unpaid_loss=retinue.post_game.unpaid_loss,
        surcharge=market.surcharge if market else None,
    )
    numbers = history.find_entry_numbers(retinue=retinue.id)
    for record in map(history.get_record, numbers[bisect_left(numbers, start) :]):
        if record.recipient:
            treasury.add_amount(record.get_change(retinue.id).net_change)
        elif record.entry.amended_event:
            subject = history.get_record(record.entry.amended_event.target)
            if _keeps_stored_amounts(subject, amended):
                treasury.add_amount(record.net_change)
        elif _keeps_stored_amounts(record, amended):
            treasury.add_amount(record.net_change)
            if not record.is_void and isinstance(record.action, Survive):
                _start_post_game(treasury)
        elif amended and record is target:
            if amended.after:
                _apply_version(treasury, amended.after, record, history)
        elif not record.is_void:
            _apply_version(treasury, EntryVersion(action=record.action, facts=record.events), record, history)
    return treasury


def _keeps_stored_amounts(record: EffectiveEntry, amended: Amended | None) -> bool:
    """Return whether `record` was last settled without repricing, and is not being amended now."""
    if amended and amended.target == record.entry.number:
        return False
    return bool(record.settlements) and not is_repriced(record.amendments[-1].format)


def _apply_version(treasury: _Treasury, version: EntryVersion, record: EffectiveEntry, history: History) -> None:
    market_rolls = filter_events(MarketOpened, version.facts)
    action = version.action
    if isinstance(action, Sell):
        _apply_sale(treasury, action.relics, history.get_state_before(record.entry.number))
    elif isinstance(action, RemoveGear):
        treasury.add_sale_price(action.crowns)
    elif isinstance(action, Buy) and action.shadow_market and treasury.surcharge is not None:
        treasury.crowns -= (action.order.price + treasury.surcharge) * action.order.quantity
    elif market_rolls:
        [opened] = market_rolls
        paid = min(opened.loss, max(treasury.crowns, 0))
        treasury.crowns -= paid
        # In earlier formats, the rest of a loss lapsed at once.
        treasury.unpaid_loss = opened.loss - paid if is_repriced(record.entry.format) else 0
        treasury.surcharge = opened.surcharge
    else:
        treasury.add_amount(sum_banked(version.facts))
        if isinstance(action, Survive):
            _start_post_game(treasury)


def _start_post_game(treasury: _Treasury) -> None:
    treasury.relics_sold = 0
    treasury.unpaid_loss = 0
    treasury.surcharge = None


def _apply_sale(treasury: _Treasury, requested_relics: int, campaign: Campaign) -> None:
    relics = min(requested_relics, max(treasury.relics, 0))
    priced_with = 0 if campaign.settings.split_sales else treasury.relics_sold
    price = campaign.rules.get_sale_value(priced_with + relics) - campaign.rules.get_sale_value(priced_with)
    treasury.add_sale_price(price)
    treasury.relics -= relics
    treasury.relics_sold += relics
