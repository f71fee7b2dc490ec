"""The delivery state of cards. Only an unposted card is written with its entry, and later changes are batched."""

import asyncio
import logging
from collections.abc import Iterable

from bot.storage import cards as card_queries
from bot.storage.errors import StorageError
from bot.storage.schema import HASH_PREFIX_LENGTH, CardRow
from bot.storage.store import Store
from rules.model.entry import Entry

log = logging.getLogger(__name__)

FLUSH_DELAY_SECONDS = 0.25  # a crash repeats the cards that were delivered within this time
_FLUSH_RETRY_SECONDS = 10.0

type _CardKey = tuple[int, int, int]  # guild id, season and entry number


def build_pending_card(guild: int, channel_id: int, entry: Entry) -> CardRow:
    return CardRow(
        guild_id=guild,
        season=entry.season,
        number=entry.number,
        hash_prefix=entry.hash[:HASH_PREFIX_LENGTH],
        channel_id=channel_id,
    )


class CardRepository:
    """A write-behind buffer over the `cards` table. Reads include the buffered rows."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[_CardKey, CardRow] = {}
        self._flush_task: asyncio.Task[None] | None = None
        # Without it, a row could leave the buffer after a read's snapshot was taken, and be missing from both.
        self._flush_lock = asyncio.Lock()

    def save_card(self, card: CardRow) -> None:
        """Buffer `card`, and schedule a flush."""
        self._unsaved[_get_key(card)] = card
        if not self._flush_task:
            self._flush_task = asyncio.create_task(self._flush_until_empty())

    async def list_guilds_with_pending_cards(self) -> list[int]:
        async with self._store.open_reader() as reader:
            return await card_queries.list_guilds_with_pending_cards(reader)

    async def get_pending_cards(self, guild: int) -> list[CardRow]:
        async with self._flush_lock, self._store.open_reader() as reader:
            stored = await card_queries.get_pending_cards(reader, guild)
        return [card for card in self._merge_unsaved(guild, stored) if card.is_pending]

    async def get_cards(self, guild: int, season: int, first_number: int, last_number: int) -> list[CardRow]:
        """Return the cards of `season` from `first_number` to `last_number`, inclusive and in order."""
        async with self._flush_lock, self._store.open_reader() as reader:
            stored = await card_queries.get_cards(reader, guild, season, first_number, last_number)
        cards = self._merge_unsaved(guild, stored)
        return [card for card in cards if card.season == season and first_number <= card.number <= last_number]

    async def get_unshown_cards(self, guild: int, season: int) -> list[CardRow]:
        async with self._flush_lock, self._store.open_reader() as reader:
            stored = await card_queries.get_unshown_cards(reader, guild, season)
        return [card for card in self._merge_unsaved(guild, stored) if card.season == season and not card.is_shown]

    async def get_outdated_cards(self, guild: int, season: int) -> list[CardRow]:
        async with self._flush_lock, self._store.open_reader() as reader:
            stored = await card_queries.get_outdated_cards(reader, guild, season)
        cards = self._merge_unsaved(guild, stored)
        return [card for card in cards if card.season == season and card.message_id and card.digest is None]

    def discard_guild(self, guild: int) -> None:
        self._unsaved = {key: card for key, card in self._unsaved.items() if card.guild_id != guild}

    async def close(self) -> None:
        """Flush the buffer without delay."""
        async with self._flush_lock:  # a commit is not interrupted
            if self._flush_task:
                self._flush_task.cancel()
                self._flush_task = None
        await self._flush_cards()

    def _merge_unsaved(self, guild: int, stored: Iterable[CardRow]) -> list[CardRow]:
        cards = {_get_key(card): card for card in stored}
        cards.update((key, card) for key, card in self._unsaved.items() if card.guild_id == guild)
        return [cards[key] for key in sorted(cards)]

    async def _flush_until_empty(self) -> None:
        while self._unsaved:
            await asyncio.sleep(FLUSH_DELAY_SECONDS)
            if not await self._flush_cards():
                await asyncio.sleep(_FLUSH_RETRY_SECONDS)
        self._flush_task = None

    async def _flush_cards(self) -> bool:
        """Write the buffer in one commit, and return whether that succeeded."""
        async with self._flush_lock:
            cards = dict(self._unsaved)
            if not cards:
                return True
            try:
                async with self._store.begin_transaction() as transaction:
                    await card_queries.save_cards(transaction, cards.values())
            except StorageError as error:
                log.warning("Saving %d message ids failed, so a restart may repeat their cards: %s", len(cards), error)
                return False
            self._unsaved = {key: card for key, card in self._unsaved.items() if cards.get(key) is not card}
            return True


def _get_key(card: CardRow) -> _CardKey:
    return card.guild_id, card.season, card.number
