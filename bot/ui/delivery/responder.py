"""The state machine of one interaction's responses. The valid requests depend on what Discord has accepted."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from enum import Enum, auto

import discord

from bot.ui.context import Interaction
from bot.ui.delivery.attempts import UNKNOWN_MESSAGE_CODE, Attempt, DeliveryOutcome, attempt_request
from bot.ui.delivery.interaction_age import STALE_AGE_SECONDS
from bot.ui.replies import Modal, Reply, build_notice

log = logging.getLogger(__name__)

DEFER_AFTER_SECONDS = 2.0  # Discord allows 3 for the initial response
_INITIAL_RESPONSE_TIMEOUT_SECONDS = 5.0
_WEBHOOK_TIMEOUT_SECONDS = 30.0  # long, because a follow-up has no nonce and cannot be repeated safely
_UPLOAD_TIMEOUT_SECONDS = 120.0
_SLOW_UPLOAD_BYTES = 200_000  # a larger file might miss the deadline of the initial response
_LIBRARY_RETRY_SECONDS = 1.0  # discord.py's delay before it repeats a request after a server error

_UNKNOWN_INTERACTION_CODE = 10062
_ALREADY_ACKNOWLEDGED_CODE = 40060


class _State(Enum):
    UNACKNOWLEDGED = auto()
    DEFERRED = auto()  # the initial response is a placeholder message
    RESPONDED = auto()  # any further message is a follow-up
    UNKNOWN = auto()  # a request had no result, so the initial response must be fetched
    EXPIRED = auto()  # Discord failed the interaction, or another process responded to it


class Responder:
    """Responds to one interaction, and defers it if the initial response is not ready in time."""

    def __init__(self, interaction: Interaction, *, likely_public: bool) -> None:
        self.interaction = interaction
        self._is_placeholder_public = likely_public
        self._state = _State.UNACKNOWLEDGED
        self._deferral: asyncio.Task[Attempt] | None = None

        bot = interaction.client
        self._created_at = interaction.created_at
        self._apparent_age = bot.age_estimator.record_arrival(self._created_at)
        age = bot.age_estimator.estimate_age(self._created_at)
        # Evaluated now, because a gateway resume may end before the handler does.
        self._may_have_expired = age > STALE_AGE_SECONDS or bot.is_resuming(interaction.guild_id or 0)
        # A suspect age may be due to clock skew, and an unnecessary deferral would prevent a modal.
        delay = DEFER_AFTER_SECONDS if self._may_have_expired else DEFER_AFTER_SECONDS - age
        self._defer_timer = asyncio.get_running_loop().call_later(delay, self._start_deferral)

    def close(self) -> None:
        self._defer_timer.cancel()

    async def is_awaited(self) -> bool:
        """Return whether the interaction is unexpired. If that is uncertain, defer it to find out."""
        age = self.interaction.client.age_estimator.estimate_age(self._created_at)
        if self._may_have_expired or age > STALE_AGE_SECONDS:
            self._start_deferral()
        if not self._deferral:
            return True
        await self._deferral
        if self._state is _State.UNKNOWN:
            await self._fetch_initial_response()
        return self._state in (_State.DEFERRED, _State.RESPONDED)

    async def send_message(self, reply: Reply) -> Attempt:
        """Send `reply` as a new message. A request is repeated only if Discord confirms that it had no effect."""
        await self._prepare_response(reply)
        was_unknown = self._state is _State.UNKNOWN
        attempt = await self._send_once(reply)
        if self._state is _State.UNKNOWN and not was_unknown:
            return await self._send_once(reply)
        return attempt

    async def update_message(self, reply: Reply) -> bool:
        """Replace the message whose button was pressed with `reply`, and return whether Discord confirmed it."""
        await self._prepare_response(reply)
        if self._state is _State.UNACKNOWLEDGED:
            request = self.interaction.response.edit_message(**reply.build_edit_kwargs())
            return (await self._send_initial_response(request, _State.RESPONDED)).is_sent
        if self._state is _State.RESPONDED:
            return (await self._edit_initial_response(reply)).is_sent
        return False

    async def open_modal(self, modal: Modal) -> None:
        """Open `modal`, or send a private error if it cannot be opened."""
        self._defer_timer.cancel()
        if self._deferral:  # a modal can only be an initial response
            await self.send_message(build_notice("That form was slow to open, and nothing was recorded. Try again."))
            return
        attempt = await self._send_initial_response(self.interaction.response.send_modal(modal), _State.RESPONDED)
        if attempt.outcome is DeliveryOutcome.REJECTED:
            text = f"Discord refused that form (error {attempt.error_code}), and nothing was recorded."
            await self.send_message(build_notice(f"{text}\nUse the slash command with its options, and tell the host."))

    async def _send_once(self, reply: Reply) -> Attempt:
        if self._state is _State.UNKNOWN:
            message = await self._fetch_initial_response()
            if message and _get_headings(message.embeds) == _get_headings(reply.build_send_kwargs()["embeds"]):
                return Attempt(DeliveryOutcome.SENT, message=message)
        match self._state:
            case _State.UNACKNOWLEDGED:
                response = self.interaction.response
                request = response.send_message(**reply.build_send_kwargs(), ephemeral=not reply.public)
                return await self._send_initial_response(request, _State.RESPONDED)
            case _State.DEFERRED:
                return await self._replace_placeholder(reply)
            case _State.RESPONDED:
                return await self._send_followup(reply)
            case _State.UNKNOWN:
                return Attempt(DeliveryOutcome.UNKNOWN)
            case _State.EXPIRED:
                return Attempt(DeliveryOutcome.REJECTED)

    # The initial response.

    def _start_deferral(self) -> None:
        if self._deferral or self._state is not _State.UNACKNOWLEDGED:
            return
        response = self.interaction.response
        if self.interaction.message:
            # A deferred update shows no placeholder, so an edit or a message of either visibility can follow.
            deferral = self._send_initial_response(response.defer(), _State.RESPONDED)
        else:
            request = response.defer(thinking=True, ephemeral=not self._is_placeholder_public)
            deferral = self._send_initial_response(request, _State.DEFERRED)
        self._deferral = asyncio.create_task(deferral)

    async def _prepare_response(self, reply: Reply) -> None:
        self._defer_timer.cancel()
        if reply.file and len(reply.file.data) > _SLOW_UPLOAD_BYTES:
            self._start_deferral()
        if self._deferral:
            await self._deferral

    async def _send_initial_response(self, request: Awaitable[object], state_if_sent: _State) -> Attempt:
        start_time = time.monotonic()
        attempt = await self._attempt_request(request, _INITIAL_RESPONSE_TIMEOUT_SECONDS)
        if attempt.is_sent:
            self._state = state_if_sent
            self.interaction.client.age_estimator.record_acceptance(self._apparent_age)
        elif attempt.outcome is DeliveryOutcome.UNKNOWN:
            self._state = _State.UNKNOWN
        elif attempt.error_code == _UNKNOWN_INTERACTION_CODE:
            self._state = _State.EXPIRED
        elif attempt.error_code == _ALREADY_ACKNOWLEDGED_CODE:
            log.warning("A command was already answered: another copy of Warchest may be running with this token")
            if time.monotonic() - start_time >= _LIBRARY_RETRY_SECONDS:
                # The earlier response may be ours, if discord.py repeated a request that had succeeded.
                self._state = _State.UNKNOWN
                return Attempt(DeliveryOutcome.UNKNOWN)
            self._state = _State.EXPIRED
        return attempt

    async def _fetch_initial_response(self) -> discord.Message | None:
        """Resolve the unknown state, if Discord responds. Return the initial response unless it is a placeholder."""
        attempt = await self._attempt_request(self.interaction.original_response(), _INITIAL_RESPONSE_TIMEOUT_SECONDS)
        if attempt.outcome is DeliveryOutcome.REJECTED:
            self._state = _State.EXPIRED
        if not attempt.message:
            return None
        if attempt.message.flags.loading:
            self._state = _State.DEFERRED
            return None
        self._state = _State.RESPONDED
        return attempt.message

    # Requests on the interaction's webhook.

    async def _replace_placeholder(self, reply: Reply) -> Attempt:
        # An edit can neither change the placeholder's visibility nor notify a member.
        if reply.public == self._is_placeholder_public and not reply.mentions:
            return await self._fill_placeholder(reply)
        # While the placeholder exists, Discord treats a follow-up as an edit of it.
        deletion = await self._attempt_request(self.interaction.delete_original_response())
        if not deletion.is_sent and deletion.error_code != UNKNOWN_MESSAGE_CODE:
            edit = await self._attempt_request(self.interaction.edit_original_response(content="The answer follows."))
            if not edit.is_sent and edit.error_code != UNKNOWN_MESSAGE_CODE:
                return edit
        self._state = _State.RESPONDED
        return await self._send_followup(reply)

    async def _fill_placeholder(self, reply: Reply) -> Attempt:
        attempt = await self._edit_initial_response(reply)
        if attempt.is_sent:
            self._state = _State.RESPONDED
        elif attempt.outcome is DeliveryOutcome.UNKNOWN:
            self._state = _State.UNKNOWN
        elif attempt.error_code == UNKNOWN_MESSAGE_CODE:  # a member has deleted the placeholder
            self._state = _State.RESPONDED
            return await self._send_followup(reply)
        return attempt

    async def _edit_initial_response(self, reply: Reply) -> Attempt:
        request = self.interaction.edit_original_response(**reply.build_edit_kwargs())
        return await self._attempt_request(request, _get_webhook_timeout(reply))

    async def _send_followup(self, reply: Reply) -> Attempt:
        request = self.interaction.followup.send(**reply.build_send_kwargs(), ephemeral=not reply.public, wait=True)
        return await self._attempt_request(request, _get_webhook_timeout(reply))

    async def _attempt_request(
        self, request: Awaitable[object], timeout_seconds: float = _WEBHOOK_TIMEOUT_SECONDS
    ) -> Attempt:
        return await attempt_request(request, timeout_seconds=timeout_seconds, guild=self.interaction.guild_id)


def _get_webhook_timeout(reply: Reply) -> float:
    return _UPLOAD_TIMEOUT_SECONDS if reply.file else _WEBHOOK_TIMEOUT_SECONDS


def _get_headings(embeds: Sequence[discord.Embed]) -> list[tuple[str | None, str | None]]:
    """Return the titles and footers of `embeds`. They identify a card, because its footer has its entry's hash."""
    return [(embed.title, embed.footer.text) for embed in embeds]
