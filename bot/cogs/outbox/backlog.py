"""The in-memory backlog of one guild. After a crash it is rebuilt from the pending rows of the `cards` table."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bot.storage.schema import CardRow
from bot.ui.delivery.responder import Responder


@dataclass(slots=True, kw_only=True)
class UnpostedCard:
    """An entry that has yet to appear in its channel."""

    row: CardRow
    responder: Responder | None = None  # of the interaction that made the entry, unless the bot has restarted since
    is_in_flight: bool = False  # the interaction's own response is being sent
    has_redraws: bool = False  # the entry changed other cards
    is_stale: bool = False  # a later entry may have changed this card, so it is compared once it has a message


class PressedMessage(NamedTuple):
    """A public card whose button was pressed."""

    channel_id: int
    entry_number: int
    hash_prefix: str
    digest: int | None  # of the rendering with which the interaction's response replaced it, if any


@dataclass(slots=True)
class GuildBacklog:
    unposted_cards: dict[int, UnpostedCard] = field(default_factory=dict)  # by entry id
    stale_ids: set[int] = field(default_factory=set)  # of entries whose cards may differ from the ledger
    first_stale_numbers: dict[int, int] = field(default_factory=dict)  # by season; all later cards may be stale too
    pressed_messages: dict[int, PressedMessage] = field(default_factory=dict)  # by message id
    pending_ids: set[int] = field(default_factory=set)  # of entries whose rows are pending only until the redraws
    needs_recovery: bool = False  # the database may have pending rows that are not listed here

    @property
    def has_work(self) -> bool:
        """Whether the worker can make progress. Cards are posted in order, so one in flight blocks later ones."""
        if self.stale_ids or self.first_stale_numbers or self.pressed_messages or self.pending_ids:
            return True
        return self.needs_recovery or self.find_next_card() is not None

    def find_next_card(self) -> UnpostedCard | None:
        """Return the oldest unposted card, or None if it is in flight."""
        if not self.unposted_cards:
            return None
        oldest = self.unposted_cards[min(self.unposted_cards)]
        return None if oldest.is_in_flight else oldest

    def mark_stale_from(self, season: int, number: int) -> None:
        self.first_stale_numbers[season] = min(number, self.first_stale_numbers.get(season, number))

    def remove_unposted_card(self, entry_id: int, row: CardRow) -> CardRow:
        """Remove the card of `entry_id`, and return its final `row`, pending only if redraws are outstanding."""
        unposted_card = self.unposted_cards.pop(entry_id)
        if unposted_card.is_stale:
            self.stale_ids.add(entry_id)
        is_pending = unposted_card.has_redraws or unposted_card.is_stale
        if is_pending:
            self.pending_ids.add(entry_id)
        return row._replace(is_pending=is_pending)
