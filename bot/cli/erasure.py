"""The `warchest erase` command."""

import click

from bot.cli import database
from bot.cli.console import DISCORD_ID, exit_with_error, wrap_async_command
from bot.cli.settings import load_settings
from bot.ledger.cleanup import WAL_TRUNCATE_TIMEOUT_SECONDS
from bot.storage import erasure
from bot.storage.store import Store
from rules.text import format_count

_BACKUPS_NOTICE = "Backups, exports and cards already posted are unchanged. Automatic backups rotate out."
_POSTGRES_NOTICE = "PostgreSQL keeps old rows in its files until VACUUM FULL, and in its WAL and any snapshots."

yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.command()
@click.option("--guild", type=DISCORD_ID, required=True, metavar="ID", help="The server.")
@yes_option
@wrap_async_command
async def erase(guild: int, yes: bool) -> None:
    """Delete everything about one server, even if its ledger is damaged. With SQLite, stop the bot first."""
    async with database.open_existing_writable(load_settings()) as store:
        async with store.open_reader() as reader:
            entry_count = await reader.count_entries(guild)
        if entry_count and not yes:
            entries_text = format_count(entry_count, "entry", "entries")
            click.confirm(f"Erase server {guild} and its {entries_text} for good?", abort=True)
        async with store.begin_transaction() as transaction:
            await erasure.begin_erasure(transaction, guild)
        await erasure.finish_erasure(store, guild)
        if entry_count:
            click.echo(f"Erased server {guild}. {_BACKUPS_NOTICE}")
        await scrub_database(store)
    if not entry_count:
        exit_with_error(f"The database holds no ledger for server {guild}.")


async def scrub_database(store: Store) -> None:
    """Remove deleted text from SQLite's files. Call it even if no row matched, to complete an interrupted run."""
    if store.is_shared:
        click.echo(_POSTGRES_NOTICE)
        return
    await erasure.vacuum_database(store)
    if not await erasure.truncate_wal(store, WAL_TRUNCATE_TIMEOUT_SECONDS):
        exit_with_error(
            "Another program is reading the database, so the old text is still in its files. Close it, and repeat."
        )
