"""A single request to Discord, and the classification of its result."""

import asyncio
import logging
from collections.abc import Awaitable
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
import discord

log = logging.getLogger(__name__)

NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)  # a timeout is an OSError
UNKNOWN_MESSAGE_CODE = 10008
_OLD_MESSAGE_EDIT_LIMIT_CODE = 30046  # a rate limit on edits to messages over an hour old


class DeliveryOutcome(Enum):
    SENT = auto()
    REJECTED = auto()  # the request had no effect, and a retry would fail too
    UNKNOWN = auto()  # the request may have had its effect, and a retry may succeed


class Attempt(NamedTuple):
    outcome: DeliveryOutcome
    error_code: int = 0  # Discord's JSON error code, if it rejected the request
    message: discord.Message | None = None  # the message that the request created, edited or fetched

    @property
    def is_sent(self) -> bool:
        return self.outcome is DeliveryOutcome.SENT


async def attempt_request(request: Awaitable[object], *, timeout_seconds: float, guild: int | None) -> Attempt:
    """Await `request` for up to `timeout_seconds`. Log a network error instead of raising it."""
    try:
        async with asyncio.timeout(timeout_seconds):
            response = await request
    except NETWORK_ERRORS as error:
        log.warning("A request to Discord failed in guild %s: %s", guild, summarize_error(error))
        if isinstance(error, discord.HTTPException) and _is_permanent(error):
            return Attempt(DeliveryOutcome.REJECTED, error_code=error.code)
        return Attempt(DeliveryOutcome.UNKNOWN)
    if isinstance(response, discord.InteractionCallbackResponse):
        response = response.resource
    return Attempt(DeliveryOutcome.SENT, message=response if isinstance(response, discord.Message) else None)


def _is_permanent(error: discord.HTTPException) -> bool:
    if error.status == HTTPStatus.TOO_MANY_REQUESTS or error.code == _OLD_MESSAGE_EDIT_LIMIT_CODE:
        return False
    return error.status < HTTPStatus.INTERNAL_SERVER_ERROR


def summarize_error(error: BaseException) -> str:
    """Describe `error` without its own text, which can contain a URL with the interaction's token."""
    if isinstance(error, discord.HTTPException):
        return f"{error.status} {error.text}"
    return type(error).__name__
