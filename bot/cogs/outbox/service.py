"""The outbox's entry points: sending a new entry's card as its interaction's response, and scheduling the rest."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence

import discord

from bot.cogs.cards.affected import find_affected_entries
from bot.cogs.cards.messages import find_summary_roll, render_new_card
from bot.cogs.outbox.backlog import GuildBacklog, PressedMessage, UnpostedCard
from bot.cogs.outbox.card_loader import CardLoader
from bot.cogs.outbox.worker import BacklogWorker, DiscordUnavailableError
from bot.ledger.cards import build_pending_card
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.requests import SubmitResult
from bot.storage.errors import StorageError
from bot.storage.schema import CardRow
from bot.ui.base_bot import BaseBot
from bot.ui.context import Interaction, get_guild_id
from bot.ui.delivery.responder import Responder
from bot.ui.delivery.sender import deliver_reply, store_button_payloads
from bot.ui.markdown import parse_entry_footer
from bot.ui.replies import Reply
from rules.model.events import Rolled, filter_events
from rules.model.ids import build_id

log = logging.getLogger(__name__)

PASS_DELAY_SECONDS = 1.0  # changes to one card within this time share an edit
_MIN_RETRY_SECONDS = 10.0
_MAX_RETRY_SECONDS = 120.0
_SHUTDOWN_TIMEOUT_SECONDS = 10.0  # for the last pass; any remaining work is resumed at the next start


class Outbox:
    """Runs one background task for each guild whose backlog has work."""

    def __init__(self, bot: BaseBot) -> None:
        self._bot = bot
        self._cards = bot.writer.cards
        self._backlogs: dict[int, GuildBacklog] = defaultdict(GuildBacklog)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._sleeping_guilds: set[int] = set()
        self._is_closing = False
        # Redraws load one history at a time, so that a burst over many guilds leaves CPU and memory for commands.
        self._history_load_lock = asyncio.Lock()

    async def deliver_entry(
        self, responder: Responder, result: SubmitResult, preface: Reply | None, extra_embeds: Sequence[discord.Embed]
    ) -> None:
        """Respond with `preface`, if any, and a card for each entry of `result`. The worker posts any that fail.

        Call it with no `await` after `LedgerService.submit`, so that the backlog lists entries in order.
        """
        interaction = responder.interaction
        guild = get_guild_id(interaction)
        backlog = self._backlogs[guild]
        deliveries = []
        for recorded in result, *result.additional:
            entry = recorded.record.entry
            unposted_card = backlog.unposted_cards[entry.id] = UnpostedCard(
                row=build_pending_card(guild, interaction.channel_id or 0, entry),
                responder=responder,
                is_in_flight=True,
            )
            deliveries.append((recorded, unposted_card))
        try:
            for recorded, unposted_card in deliveries:
                unposted_card.has_redraws = _mark_affected_cards(backlog, recorded)
            if preface:
                await deliver_reply(responder, preface)
            for recorded, unposted_card in deliveries:
                embeds = extra_embeds if recorded is result else ()
                shown_row = await self._show_entry(responder, recorded, unposted_card.row, embeds)
                if shown_row:
                    self._cards.save_card(backlog.remove_unposted_card(recorded.record.entry.id, shown_row))
        finally:
            for _, unposted_card in deliveries:
                unposted_card.is_in_flight = False
            self._schedule_pass(guild)

    def adopt_pressed_card(self, interaction: Interaction) -> None:
        """Schedule a redraw of the card whose button started `interaction`, even if its message id is not stored."""
        pressed = _read_pressed_card(interaction)
        if pressed and interaction.message and interaction.guild_id:
            self._backlogs[interaction.guild_id].pressed_messages.setdefault(interaction.message.id, pressed)
            self._schedule_pass(interaction.guild_id)

    def schedule_recovery(self, guild: int) -> None:
        """Make the worker read the pending cards of `guild` from the database."""
        self._backlogs[guild].needs_recovery = True
        self._schedule_pass(guild)

    async def list_unshown_entries(self, guild: int, season: int) -> list[int]:
        """Return the numbers of the entries in `season` whose response failed, and that have not been posted since."""
        rows = await self._cards.get_unshown_cards(guild, season)
        unposted_cards = self._backlogs[guild].unposted_cards if guild in self._backlogs else {}
        failed_ids = {entry_id for entry_id, unposted_card in unposted_cards.items() if not unposted_card.is_in_flight}
        return [row.number for row in rows if not row.is_pending or build_id(season, row.number) in failed_ids]

    async def retry_failed_redraws(self, guild: int, season: int) -> list[int]:
        """Schedule a redraw of the cards in `season` whose last edit failed, and return their entry numbers."""
        numbers = [row.number for row in await self._cards.get_outdated_cards(guild, season)]
        self._backlogs[guild].stale_ids.update(build_id(season, number) for number in numbers)
        self._schedule_pass(guild)
        return numbers

    def discard_guild(self, guild: int) -> None:
        """Drop the backlog of `guild`, whose ledger was erased."""
        self._backlogs.pop(guild, None)
        self._sleeping_guilds.discard(guild)
        if guild in self._tasks:
            self._tasks.pop(guild).cancel()

    async def close(self) -> None:
        """Run a last pass for every guild, and store the message ids."""
        self._is_closing = True
        for guild in self._sleeping_guilds:
            self._tasks[guild].cancel()
            self._tasks[guild] = asyncio.create_task(self._process_backlog(guild))
        self._sleeping_guilds.clear()
        tasks = list(self._tasks.values())
        if tasks:
            await asyncio.wait(tasks, timeout=_SHUTDOWN_TIMEOUT_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await self._cards.close()

    # The interaction's response.

    async def _show_entry(
        self, responder: Responder, result: SubmitResult, row: CardRow, extra_embeds: Sequence[discord.Embed]
    ) -> CardRow | None:
        """Show the entry of `result`, and return its updated `row`, or None on failure."""
        is_in_summary = await self._update_pressed_card(responder, result)
        if is_in_summary and not filter_events(Rolled, result.record.events):  # dice always get their own card
            return row._replace(is_shown=True)
        if not is_in_summary:
            self.adopt_pressed_card(responder.interaction)
        card = render_new_card(result.record, result.campaign)
        digest = card.compute_digest()
        card.embeds = [*card.embeds, *extra_embeds]
        if card.buttons:
            await self._store_payloads(row.guild_id, card)
        # The cards of one commit are all rendered before any is sent, which keeps each stage in the CPU's caches.
        await asyncio.sleep(0)
        attempt = await responder.send_message(card)
        if not attempt.is_sent:
            return None
        return row._replace(message_id=attempt.message.id if attempt.message else None, digest=digest, is_shown=True)

    async def _update_pressed_card(self, responder: Responder, result: SubmitResult) -> bool:
        """If the pressed card has the summary that lists the entry of `result`, replace it. Return whether it was."""
        interaction = responder.interaction
        pressed = _read_pressed_card(interaction)
        if not pressed or not interaction.message:
            return False
        if find_summary_roll(result.record) != pressed.entry_number:
            return False
        guild = get_guild_id(interaction)
        loader = CardLoader(self._bot.ledger, guild)
        with self._bot.message_locks.enqueue_ticket(interaction.message.id) as ticket:
            await ticket.wait()
            try:
                source = await loader.load_source(result.campaign.season, pressed.entry_number)
            except StorageError, LedgerCorruptedError:
                return False  # the entry's own card needs no history
            card = source.render_card(pressed.entry_number, pressed.hash_prefix)
            if not card:
                return False
            await self._store_payloads(guild, card)
            if not await responder.update_message(card):
                return False
            digest = card.compute_digest()
            self._backlogs[guild].pressed_messages[interaction.message.id] = pressed._replace(digest=digest)
        return True

    async def _store_payloads(self, guild: int, card: Reply) -> None:
        try:
            await store_button_payloads(self._bot.writer, guild, card)
        except StorageError as error:
            log.warning("A card in guild %s is sent with a button whose payload is not stored: %s", guild, error)

    # The background tasks.

    def _schedule_pass(self, guild: int) -> None:
        """Start the task of `guild` if its backlog has work, and drop a backlog that is empty."""
        backlog = self._backlogs.get(guild)
        if not backlog or guild in self._tasks:
            return
        if backlog.has_work:
            self._tasks[guild] = asyncio.create_task(self._process_backlog(guild))
        elif not backlog.unposted_cards:
            del self._backlogs[guild]

    async def _process_backlog(self, guild: int) -> None:
        backlog = self._backlogs[guild]
        delay = PASS_DELAY_SECONDS
        while backlog.has_work:
            if not self._is_closing:
                self._sleeping_guilds.add(guild)
                await asyncio.sleep(delay)
                self._sleeping_guilds.discard(guild)
            try:
                await BacklogWorker(self._bot, guild, backlog, self._history_load_lock).run_pass()
            except Exception as error:
                is_expected = isinstance(error, DiscordUnavailableError | StorageError | LedgerCorruptedError)
                log.warning(
                    "The outbox of guild %s will retry: %s", guild, error, exc_info=None if is_expected else error
                )
                if self._is_closing:
                    return
                delay = min(max(2 * delay, _MIN_RETRY_SECONDS), _MAX_RETRY_SECONDS)
            else:
                delay = PASS_DELAY_SECONDS
        del self._tasks[guild]
        self._schedule_pass(guild)


def _mark_affected_cards(backlog: GuildBacklog, result: SubmitResult) -> bool:
    """Mark the cards that the entry of `result` can change as stale, and return whether there are any."""
    assert result.previous_campaign
    entry = result.record.entry
    affected_ids = find_affected_entries(result.record, result.previous_campaign, result.campaign)
    backlog.stale_ids |= affected_ids
    if entry.amended_event:
        backlog.mark_stale_from(entry.season, entry.amended_event.target)
    return bool(affected_ids)


def _read_pressed_card(interaction: Interaction) -> PressedMessage | None:
    """Return the message of `interaction` if it is a public card. No other message with buttons has an entry footer."""
    message = interaction.message
    if not message or message.flags.ephemeral or not message.embeds:
        return None
    footer = parse_entry_footer(message.embeds[0].footer.text)
    if not footer:
        return None
    number, hash_prefix = footer
    return PressedMessage(channel_id=message.channel.id, entry_number=number, hash_prefix=hash_prefix, digest=None)
