"""Response and error handling for interactions, within Discord's response deadline."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing
from dataclasses import replace
from typing import Any

from bot.cogs.pipeline.prompts import build_confirmation_reply
from bot.cogs.pipeline.recording import RecordedEntry, apply_erasure, submit_action
from bot.cogs.pipeline.rejections import build_rejection_reply
from bot.cogs.pipeline.submission import ErasureRequest, Response, Submission
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.requests import DuplicateInteractionError
from bot.storage.errors import CommitOutcomeUnknownError, DatabaseFileMissingError, StorageError
from bot.ui.context import Interaction, record_display_name
from bot.ui.delivery.responder import Responder
from bot.ui.delivery.sender import deliver_reply
from bot.ui.replies import Button, Modal, Reply, build_notice
from rules.errors import ActionRejectedError
from rules.model.actions import AnyAction
from rules.model.confirmation import ConfirmationRequired

log = logging.getLogger(__name__)

type ReplyCoroutine = Coroutine[Any, Any, Response]
type RetryButtonFactory = Callable[[Interaction], Awaitable[list[Button]]]


async def respond_to_interaction(
    interaction: Interaction,
    handler: ReplyCoroutine,
    *,
    public: bool = False,
    is_query: bool = False,
    get_retry_buttons: RetryButtonFactory | None = None,
) -> None:
    """Await `handler` and send its response, in one request unless it is slow. `public` is the likely visibility."""
    bot = interaction.client
    with closing(Responder(interaction, likely_public=public)) as responder, bot.track_active_task():
        if bot.is_stopping:
            handler.close()
            await responder.send_message(
                build_notice("Warchest is restarting, and nothing was recorded. Try again in a minute.")
            )
            return
        record_display_name(interaction)
        try:
            reply = await _build_reply(responder, handler, get_retry_buttons)
        except DuplicateInteractionError:
            return  # the first delivery of this interaction was answered
        except Exception as error:
            reply = _build_error_reply(interaction, error, is_query)
        # A file stays in memory until it is sent, so it keeps its job slot.
        if not (isinstance(reply, Reply) and reply.file):
            bot.job_limiter.release_slot()
        try:
            if isinstance(reply, RecordedEntry):
                await bot.outbox.deliver_entry(responder, reply.result, reply.preface, reply.extra_embeds)
            else:
                await deliver_reply(responder, reply)
        except Exception as error:
            if isinstance(error, StorageError) and not isinstance(reply, RecordedEntry):
                error = StorageError(error)  # only a payload was being stored, so nothing was recorded
            elif isinstance(error, StorageError):
                error = CommitOutcomeUnknownError(error)  # the reply must not deny that the entry exists
            await responder.send_message(_build_error_reply(interaction, error, is_query))
        if isinstance(reply, Reply):
            bot.outbox.adopt_pressed_card(interaction)


async def handle_action(interaction: Interaction, action: AnyAction, retinue: str | None = None) -> None:
    """Record `action` and post its card, or reject it privately."""

    async def get_submission() -> Submission:
        return Submission(action, retinue)

    await respond_to_interaction(interaction, get_submission(), public=True)


async def respond_to_query(interaction: Interaction, query: Coroutine[Any, Any, Reply], public: bool = False) -> None:
    """Send the result of `query`, privately unless `public` is set."""

    async def get_reply() -> Reply:
        return replace(await query, public=public)

    with closing(query):  # it is never started if the bot is stopping
        await respond_to_interaction(interaction, get_reply(), public=public, is_query=True)


async def _build_reply(
    responder: Responder, handler: ReplyCoroutine, get_retry_buttons: RetryButtonFactory | None
) -> Reply | Modal | RecordedEntry:
    """Await `handler`, and apply the ledger change that it returns, if any."""
    interaction = responder.interaction
    response = None
    try:
        response = await handler
        if isinstance(response, Reply | Modal):
            return response
        if not await responder.is_awaited():
            raise ActionRejectedError("That reached Warchest too late, so nothing was recorded. Try again.")
        if isinstance(response, ErasureRequest):
            return await apply_erasure(interaction, response)
        return await submit_action(interaction, response)
    except ConfirmationRequired as confirmation:
        submission = response if isinstance(response, Submission) else None
        return await build_confirmation_reply(interaction, confirmation, submission)
    except ActionRejectedError as rejection:
        reply = await build_rejection_reply(interaction, rejection)
        if get_retry_buttons:
            reply.buttons = await get_retry_buttons(interaction)
        return reply


def _build_error_reply(interaction: Interaction, error: Exception, is_query: bool) -> Reply:
    """Log `error`, and return a reply that states whether anything was recorded, if that is known."""
    reference = secrets.token_hex(4)
    command_name = interaction.command.qualified_name if interaction.command else "a button or modal"
    is_expected_error = isinstance(error, StorageError | LedgerCorruptedError)
    log.error(
        "Reference %s: %s failed in guild %s: %s", reference, command_name, interaction.guild_id, error,
        exc_info=None if is_expected_error else error,
    )  # fmt: skip
    if isinstance(error, LedgerCorruptedError):
        message = "This server's ledger is damaged, so nothing was recorded. /audit names the damage for the host."
    elif isinstance(error, DatabaseFileMissingError):
        message = "Warchest's database file has been deleted or replaced, so nothing was recorded. Tell the host."
    elif isinstance(error, StorageError) and not error.is_outcome_unknown:
        message = "Warchest cannot use its database just now, so nothing was recorded. Try again in a minute."
    elif is_query:
        message = "Something went wrong with that look-up. Nothing was changed."
    else:
        message = "Something went wrong, and Warchest cannot tell if anything was recorded. Check /history first."
    return build_notice(f"{message}\nReference for the host: {reference}")
