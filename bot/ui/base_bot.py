"""The part of the client that cogs and replies use. `bot.client.WarchestBot` extends it."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

import discord
from cachetools import LRUCache
from discord.ext import commands

from bot.ledger.requests import SubmitResult
from bot.ledger.service import LedgerService
from bot.ledger.verify import VerificationReport
from bot.ui.delivery.interaction_age import InteractionAgeEstimator
from bot.ui.fifo_lock import KeyedFifoLock
from bot.ui.job_limiter import JobLimiter
from rules.base import MemberId
from rules.model.campaign import Campaign
from rules.projections.history import History

if TYPE_CHECKING:  # these modules import this one
    from bot.ui.context import Interaction
    from bot.ui.delivery.responder import Responder
    from bot.ui.replies import Reply

_MAX_DISPLAY_NAMES = 20_000


class CardOutbox(Protocol):
    """The service that delivers and redraws cards. `bot.cogs.outbox.service.Outbox` documents its methods."""

    async def deliver_entry(
        self, responder: Responder, result: SubmitResult, preface: Reply | None, extra_embeds: Sequence[discord.Embed]
    ) -> None: ...

    def adopt_pressed_card(self, interaction: Interaction) -> None: ...

    def schedule_recovery(self, guild: int) -> None: ...

    def discard_guild(self, guild: int) -> None: ...

    async def list_unshown_entries(self, guild: int, season: int) -> list[int]: ...

    async def retry_failed_redraws(self, guild: int, season: int) -> list[int]: ...


class LogPublisher(Protocol):
    """The worker that copies entries to log channels."""

    def notify_entry(self, guild: int, result: SubmitResult) -> None: ...

    def cancel_backoff(self, guild: int) -> None: ...

    def get_failure_messages(self, guild: int) -> list[str]: ...


class LedgerQueries(Protocol):
    """The part of `LedgerService` that handlers use. None of it records an entry."""

    async def get_campaign(self, guild: int) -> Campaign: ...

    async def get_history(self, guild: int, season: int | None = None) -> History: ...

    async def is_history_cached(self, guild: int, season: int | None = None) -> bool: ...

    async def get_season_names(self, guild: int, seasons: Collection[int]) -> dict[int, str]: ...

    async def get_head_hash(self, guild: int) -> str | None: ...

    async def verify_ledger(self, guild: int, season: int | None = None) -> VerificationReport: ...

    async def export_lines(self, guild: int) -> list[bytes]: ...


class BaseBot(commands.AutoShardedBot):
    log_publisher: LogPublisher
    outbox: CardOutbox

    def __init__(self, ledger: LedgerService, **options: Any) -> None:
        super().__init__(commands.when_mentioned, **options)  # the prefix is never used: there are no text commands
        self.ledger: LedgerQueries = ledger
        self.writer = ledger  # for the submission pipeline and delivery only
        self.age_estimator = InteractionAgeEstimator()
        self.reconnecting_shards: set[int] = set()  # shards that are about to receive their missed events
        self.message_locks = KeyedFifoLock()  # for updates, by message
        self.display_names: LRUCache[tuple[int, MemberId], str] = LRUCache(_MAX_DISPLAY_NAMES)  # by guild and member
        self.job_limiter = JobLimiter()
        self.is_stopping = False
        self.active_tasks: set[asyncio.Task[object]] = set()

    def get_shard_id(self, guild: int) -> int:
        return (guild >> 22) % (self.shard_count or 1)

    def is_resuming(self, guild: int) -> bool:
        """Return whether the interactions of `guild` are being replayed after a dropped connection."""
        return bool(self.reconnecting_shards) and self.get_shard_id(guild) in self.reconnecting_shards

    @contextmanager
    def track_active_task(self) -> Iterator[None]:
        """Register the current task as one that shutdown waits for, and release its job slot on exit."""
        task = asyncio.current_task()
        assert task
        self.active_tasks.add(task)
        try:
            yield
        finally:
            self.active_tasks.discard(task)
            self.job_limiter.release_slot()
