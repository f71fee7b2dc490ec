"""Rendering cards from the ledger. A season's history is loaded only for an entry that the latest state lacks."""

import asyncio
import logging
from contextlib import nullcontext
from typing import NamedTuple

from bot.cogs.cards.messages import render_card, render_latest_roll_card
from bot.ui.base_bot import LedgerQueries
from bot.ui.replies import Reply
from rules.model.campaign import Campaign
from rules.model.effective_entry import EffectiveEntry
from rules.model.ids import build_id
from rules.projections.history import History

log = logging.getLogger(__name__)


class CardSource(NamedTuple):
    """A snapshot of the ledger, from which some cards of `season` can be rendered."""

    guild: int
    season: int
    current: Campaign
    history: History | None  # None if those cards are all of latest rolls, or the ledger has no such season

    def find_record(self, number: int, hash_prefix: str) -> EffectiveEntry | None:
        """Return entry `number`, or None if it is missing or its hash does not start with `hash_prefix`."""
        if self.history and 1 <= number <= len(self.history.records):
            record = self.history.get_record(number)
        elif roll := self.current.find_latest_roll(build_id(self.season, number)):
            record = roll.record
        else:
            return None
        return record if record.entry.hash.startswith(hash_prefix) else None

    def render_card(self, number: int, hash_prefix: str) -> Reply | None:
        """Return the card of entry `number`, or None if that was erased or cannot be rendered."""
        record = self.find_record(number, hash_prefix)
        if not record:
            return None
        try:
            roll = self.current.find_latest_roll(record.entry.id)
            if roll:
                return render_latest_roll_card(roll, self.current)
            assert self.history
            return render_card(self.history, record, self.current)
        except Exception:  # a bug in one card must not block the guild's other cards
            log.exception("Rendering the card of #%d failed in guild %s", number, self.guild)
            return None


class CardLoader:
    """Reads one guild's ledger for one short job, such as a pass over its backlog."""

    def __init__(self, ledger: LedgerQueries, guild: int) -> None:
        self._ledger = ledger
        self._guild = guild
        # Other guilds can evict a history from the shared cache between two reads of one job.
        self._histories: dict[int, History] = {}  # by season
        self._head_hash = ""  # of the state for which `_histories` is valid

    async def load_source(self, season: int, *numbers: int, load_lock: asyncio.Lock | None = None) -> CardSource:
        """Return a source for the entries of `season` with `numbers`, and for their amendments."""
        current = await self._ledger.get_campaign(self._guild)
        rolls = (current.find_latest_roll(build_id(season, number)) for number in numbers)
        history = None
        if not all(roll and not roll.record.amendments for roll in rolls):
            history = await self.find_history(season, load_lock)
            current = await self._ledger.get_campaign(self._guild)
        return CardSource(guild=self._guild, season=season, current=current, history=history)

    async def find_history(self, season: int, load_lock: asyncio.Lock | None = None) -> History | None:
        """Return the history of `season`, or None if the ledger has no such season, as after an erasure.

        A history that is not cached is loaded while holding `load_lock`.
        """
        current = await self._ledger.get_campaign(self._guild)
        if not 1 <= season <= current.season:
            return None
        if current.head_hash != self._head_hash:
            self._head_hash = current.head_hash
            self._histories = {}
        if season not in self._histories:
            if await self._ledger.is_history_cached(self._guild, season):
                load_lock = None
            async with load_lock or nullcontext():
                self._histories[season] = await self._ledger.get_history(self._guild, season)
        return self._histories[season]
