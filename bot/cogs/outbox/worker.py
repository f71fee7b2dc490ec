"""One pass over a guild's backlog: post the unposted cards, and then edit the stale ones."""

import asyncio
import logging
from collections.abc import Collection, Iterable
from itertools import groupby

import discord

from bot.cogs.cards.affected import list_amendment_ids, list_entries_affected_from
from bot.cogs.outbox.backlog import GuildBacklog, PressedMessage, UnpostedCard
from bot.cogs.outbox.card_loader import CardLoader, CardSource
from bot.ledger.cards import build_pending_card
from bot.storage.schema import CardRow
from bot.ui.base_bot import BaseBot
from bot.ui.delivery.attempts import UNKNOWN_MESSAGE_CODE, Attempt, DeliveryOutcome, attempt_request
from bot.ui.delivery.sender import store_button_payloads
from bot.ui.replies import Reply
from rules.model.effective_entry import EffectiveEntry
from rules.model.ids import build_id, parse_id

log = logging.getLogger(__name__)

_POST_TIMEOUT_SECONDS = 60.0  # discord.py waits for the channel's rate limit inside the request
_EDIT_TIMEOUT_SECONDS = 15.0  # shorter, because a button press on the same card waits for the edit
_UNKNOWN_CHANNEL_CODE = 10003


class DiscordUnavailableError(Exception):
    """Raised when a request has an unknown outcome, so that the pass is repeated later."""


class BacklogWorker:
    """Runs one pass over the backlog of a guild. If it raises, the backlog keeps all unfinished work."""

    def __init__(self, bot: BaseBot, guild: int, backlog: GuildBacklog, load_lock: asyncio.Lock) -> None:
        self._bot = bot
        self._ledger = bot.writer
        self._cards = bot.writer.cards
        self._guild = guild
        self._backlog = backlog
        self._load_lock = load_lock
        self._loader = CardLoader(bot.ledger, guild)

    async def run_pass(self) -> None:
        backlog = self._backlog
        if backlog.needs_recovery:
            await self._load_pending_cards()
        while unposted_card := backlog.find_next_card():
            await self._post_card(unposted_card)
        for message_id in list(backlog.pressed_messages):
            await self._adopt_message(message_id)

        pending_ids = set(backlog.pending_ids)
        stale_ids, backlog.stale_ids = backlog.stale_ids, set()
        first_stale_numbers, backlog.first_stale_numbers = backlog.first_stale_numbers, {}
        try:
            for season, number in first_stale_numbers.items():
                history = await self._loader.find_history(season, self._load_lock)
                stale_ids.update(list_entries_affected_from(history, number) if history else ())
            for season, entry_ids in groupby(sorted(stale_ids, reverse=True), lambda entry_id: parse_id(entry_id)[0]):
                await self._redraw_season(season, set(entry_ids))
        except BaseException:
            backlog.stale_ids |= stale_ids
            for season, number in first_stale_numbers.items():
                backlog.mark_stale_from(season, number)
            raise
        await self._clear_pending_flags(pending_ids)

    async def _load_pending_cards(self) -> None:
        """Add the stored pending rows to the backlog. Their redraws are unknown, so whole seasons are compared."""
        backlog = self._backlog
        backlog.needs_recovery = False  # first, so that a request made during the query is kept
        try:
            rows = await self._ledger.get_pending_cards(self._guild)
        except BaseException:
            backlog.needs_recovery = True
            raise
        for row in rows:
            entry_id = build_id(row.season, row.number)
            if row.is_shown:
                backlog.pending_ids.add(entry_id)
            else:
                backlog.unposted_cards.setdefault(entry_id, UnpostedCard(row=row, is_stale=True))
            # An entry can also change the previous season's cards, through a carried battle or post-game.
            for season in row.season - 1, row.season:
                backlog.mark_stale_from(season, 1)

    async def _clear_pending_flags(self, entry_ids: set[int]) -> None:
        if not entry_ids:
            return
        for row in await self._cards.get_pending_cards(self._guild):
            if build_id(row.season, row.number) in entry_ids:
                self._cards.save_card(row._replace(is_pending=False))
        self._backlog.pending_ids -= entry_ids

    # Posting.

    async def _post_card(self, unposted_card: UnpostedCard) -> None:
        row = unposted_card.row
        card = await self._render_current_card(row)
        attempt = await self._send_card(unposted_card, card) if card else Attempt(DeliveryOutcome.REJECTED)
        if attempt.outcome is DeliveryOutcome.UNKNOWN:
            raise DiscordUnavailableError(f"posting the card of #{row.number} failed")
        if card and attempt.message:
            row = row._replace(message_id=attempt.message.id, digest=card.compute_digest(), is_shown=True)
            if not _has_same_descriptions(attempt.message, card):  # an earlier attempt with this nonce created it
                row = row._replace(digest=None)
                unposted_card.is_stale = True
        else:
            log.warning(
                "The card of #%d · %s could not be posted in channel %s of guild %s. /audit lists it",
                row.number, row.hash_prefix, row.channel_id, self._guild,
            )  # fmt: skip
        self._cards.save_card(self._backlog.remove_unposted_card(build_id(row.season, row.number), row))

    async def _send_card(self, unposted_card: UnpostedCard, card: Reply) -> Attempt:
        """Post `card` in its channel or, if the bot lacks the permission, on the interaction's webhook."""
        await store_button_payloads(self._ledger, self._guild, card)
        channel = self._bot.get_partial_messageable(unposted_card.row.channel_id)
        # For a few minutes, Discord answers a repeated nonce with the first message instead of a new one.
        request = channel.send(**card.build_send_kwargs(), nonce=unposted_card.row.hash_prefix)
        attempt = await attempt_request(request, timeout_seconds=_POST_TIMEOUT_SECONDS, guild=self._guild)
        if attempt.outcome is DeliveryOutcome.REJECTED and unposted_card.responder:
            return await unposted_card.responder.send_message(card)
        return attempt

    # Redrawing.

    async def _adopt_message(self, message_id: int) -> None:
        """Store `message_id` as its entry's card, unless that has another message. Mark the card as stale."""
        backlog = self._backlog
        record = await self._find_pressed_record(backlog.pressed_messages[message_id])
        if not record:
            del backlog.pressed_messages[message_id]
            return
        entry = record.entry
        rows = await self._cards.get_cards(self._guild, entry.season, entry.number, entry.number)
        pressed = backlog.pressed_messages.pop(message_id)
        backlog.stale_ids.add(entry.id)
        if entry.id in backlog.unposted_cards:
            return
        row = rows[0] if rows else build_pending_card(self._guild, pressed.channel_id, entry)._replace(is_pending=False)
        if row.message_id is None:
            self._cards.save_card(
                row._replace(channel_id=pressed.channel_id, message_id=message_id, digest=pressed.digest, is_shown=True)
            )
        elif row.message_id == message_id and pressed.digest is not None:
            self._cards.save_card(row._replace(digest=pressed.digest))
        elif row.message_id != message_id and pressed.digest is None:
            await self._redraw_duplicate(row._replace(channel_id=pressed.channel_id, message_id=message_id))

    async def _redraw_duplicate(self, row: CardRow) -> None:
        """Edit the message of `row`, a second copy of a card. Its id is not stored, so a failure is not retried."""
        assert row.message_id
        with self._bot.message_locks.enqueue_ticket(row.message_id) as ticket:
            await ticket.wait()
            if card := await self._render_current_card(row):
                await self._edit_message(row, card)

    async def _find_pressed_record(self, pressed: PressedMessage) -> EffectiveEntry | None:
        """Return the entry of `pressed` from the current or the previous season. A footer names no season."""
        current = await self._ledger.get_campaign(self._guild)
        for season in current.season, current.season - 1:
            source = await self._loader.load_source(season, pressed.entry_number)
            record = source.find_record(pressed.entry_number, pressed.hash_prefix)
            if record:
                return record
        return None

    async def _redraw_season(self, season: int, entry_ids: set[int]) -> None:
        stale_numbers = (parse_id(entry_id)[1] for entry_id in entry_ids)
        source = await self._loader.load_source(season, *stale_numbers, load_lock=self._load_lock)
        if source.history:
            entry_ids |= set(list_amendment_ids(source.history, entry_ids))
        for entry_id in entry_ids & self._backlog.unposted_cards.keys():
            self._backlog.unposted_cards[entry_id].is_stale = True
        numbers = {parse_id(entry_id)[1] for entry_id in entry_ids}
        rows = await self._cards.get_cards(self._guild, season, min(numbers), max(numbers))
        posted_rows = [row for row in rows if row.number in numbers and row.message_id]
        # Newest first, because edits to old messages have a lower rate limit.
        for row in await asyncio.to_thread(_filter_changed_rows, reversed(posted_rows), source):
            await self._redraw_card(row)

    async def _redraw_card(self, row: CardRow) -> None:
        assert row.message_id
        # A button press replaces the message under the same lock, so the last write has the latest state.
        with self._bot.message_locks.enqueue_ticket(row.message_id) as ticket:
            await ticket.wait()
            card = await self._render_current_card(row)
            if not card:
                return
            pressed = self._backlog.pressed_messages.pop(row.message_id, None)
            shown_digest = pressed.digest if pressed and pressed.digest is not None else row.digest
            digest = card.compute_digest()
            attempt = Attempt(DeliveryOutcome.SENT)
            if digest != shown_digest:
                attempt = await self._edit_message(row, card)
        if attempt.error_code in (UNKNOWN_MESSAGE_CODE, _UNKNOWN_CHANNEL_CODE):
            self._cards.save_card(row._replace(message_id=None, digest=None))
        else:
            # Without a digest, the card is edited again when it is stale or pressed, or when /audit lists it.
            self._cards.save_card(row._replace(digest=digest if attempt.is_sent else None))
        if attempt.outcome is DeliveryOutcome.UNKNOWN:
            raise DiscordUnavailableError(f"editing the card of #{row.number} failed")

    async def _edit_message(self, row: CardRow, card: Reply) -> Attempt:
        assert row.message_id
        await store_button_payloads(self._ledger, self._guild, card)
        message = self._bot.get_partial_messageable(row.channel_id).get_partial_message(row.message_id)
        request = message.edit(**card.build_edit_kwargs())
        return await attempt_request(request, timeout_seconds=_EDIT_TIMEOUT_SECONDS, guild=self._guild)

    async def _render_current_card(self, row: CardRow) -> Reply | None:
        source = await self._loader.load_source(row.season, row.number)
        return source.render_card(row.number, row.hash_prefix)


def _has_same_descriptions(message: discord.Message, card: Reply) -> bool:
    return [embed.description for embed in message.embeds] == [embed.description for embed in card.embeds]


def _filter_changed_rows(rows: Iterable[CardRow], source: CardSource) -> Collection[CardRow]:
    changed_rows = []
    for row in rows:
        card = source.render_card(row.number, row.hash_prefix)
        if card and card.compute_digest() != row.digest:
            changed_rows.append(row)
    return changed_rows
