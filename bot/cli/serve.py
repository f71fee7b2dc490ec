"""Running the bot until shutdown."""

import asyncio
import gc
import logging
import sys

import aiohttp
import discord

from bot.cli.backups import create_shutdown_backup, run_daily_backups
from bot.cli.database import open_writable
from bot.cli.errors import SetupError
from bot.cli.settings import HostSettings
from bot.cli.signals import create_shutdown_event
from bot.client import REQUIRED_PERMISSIONS, WarchestBot
from bot.ledger.service import LedgerService
from bot.storage.errors import StorageError

log = logging.getLogger(__name__)

_INVALID_TOKEN_MESSAGE = "Discord rejected DISCORD_TOKEN. Reset it on the developer portal's Bot page, and update .env."
_CERTIFICATE_MESSAGE = (
    "Python does not trust Discord's certificate. On macOS, run Install Certificates.command in Python's directory "
    "under Applications. Elsewhere, check the clock and install the system's updates."
)

_OUTBOX_POLL_INTERVAL_SECONDS = 3600

# Gateway close codes.
_AUTHENTICATION_FAILED = 4004
_INVALID_SHARD = 4010
_SHARDING_REQUIRED = 4011


async def run_bot(settings: HostSettings) -> None:
    # Slow work runs in threads. By default, the event loop would wait 5 ms for the GIL each time that it resumes.
    sys.setswitchinterval(0.00005)
    # A full collection pauses every guild, and frequent minor ones rescan the objects of in-flight commands.
    gc.set_threshold(20_000, 10, 50)
    shutdown_event = create_shutdown_event()

    async with (
        open_writable(settings) as store,
        WarchestBot(LedgerService(store), settings.shard_count, settings.shard_ids) as bot,
    ):
        directory = settings.backup_directory
        await bot.writer.run_cleanup()  # before login, so that its checkpoint does not race with the first commands
        client_task = asyncio.create_task(_connect_client(bot, settings))
        client_task.add_done_callback(lambda _: shutdown_event.set())
        tasks = [client_task, asyncio.create_task(bot.writer.run_periodic_cleanup())]
        if store.is_shared:
            tasks.append(asyncio.create_task(_poll_outbox(bot)))
        if bot.is_primary:
            tasks.append(asyncio.create_task(run_daily_backups(store, directory, bot.writer.report_corruption)))

        await shutdown_event.wait()
        log.info("Stopping, once the commands already accepted are finished")
        client_task.cancel()  # first, or a login in progress would fail on the closed session
        await bot.close()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if bot.is_primary:
            try:
                await create_shutdown_backup(store, directory)
            except (OSError, StorageError) as error:  # raising it would hide the cause of the shutdown
                log.error("The shutdown backup failed: %s", error)
        if not client_task.cancelled():
            client_task.result()


async def _poll_outbox(bot: WarchestBot) -> None:
    """Periodically resume the cards that another process has marked as pending, as `warchest forget` does."""
    while True:
        await asyncio.sleep(_OUTBOX_POLL_INTERVAL_SECONDS)
        try:
            await bot.resume_outbox()
        except StorageError as error:
            log.warning("Reading the pending cards failed, and will be retried: %s", error)


async def _connect_client(bot: WarchestBot, settings: HostSettings) -> None:
    try:
        await bot.login(settings.token)
        assert bot.application_id
        print(f"Backups: {settings.backup_path}")
        print(
            f"Invite link: {discord.utils.oauth_url(bot.application_id, permissions=REQUIRED_PERMISSIONS)}", flush=True
        )
        gc.freeze()  # start-up objects are long-lived, so exclude them from later collections
        await bot.connect()
    except discord.LoginFailure:
        raise SetupError(_INVALID_TOKEN_MESSAGE) from None
    except discord.ConnectionClosed as error:
        if error.code == _AUTHENTICATION_FAILED:
            raise SetupError(_INVALID_TOKEN_MESSAGE) from None
        if error.code in (_INVALID_SHARD, _SHARDING_REQUIRED):
            raise SetupError("Discord rejected SHARD_COUNT or SHARD_IDS. It needs a shard per 2,500 servers.") from None
        raise ConnectionError(f"Discord closed the connection with code {error.code}") from None
    except aiohttp.ClientConnectorCertificateError as error:
        raise ConnectionError(f"{_CERTIFICATE_MESSAGE}\n{error}") from None
    except (aiohttp.ClientError, discord.HTTPException, discord.GatewayNotFound, TimeoutError) as error:
        raise ConnectionError(f"Discord cannot be reached: {error}") from None
