"""The `warchest` command."""

import asyncio
import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import click

from bot.cli import database, erasure, forget, snapshots
from bot.cli.atomic_write import write_atomically
from bot.cli.console import DISCORD_ID, create_progress_reporter, exit_with_error, handle_errors, wrap_async_command
from bot.cli.errors import SetupError
from bot.cli.logging_config import configure_logging
from bot.cli.restore import restore_database
from bot.cli.settings import load_settings
from bot.cli.token_prompt import require_token
from bot.ledger.export import import_files, verify_files
from bot.ledger.verify import VerificationError, VerificationReport, format_problems, verify_all_guilds
from rules.text import format_count
lazy from bot.cli.demo import run_demo
lazy from bot.cli.serve import run_bot

_OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_guild_option = click.option("--guild", "guild_id", type=DISCORD_ID, metavar="ID", help="Only this server.")


@click.group(invoke_without_command=True)
@click.pass_context
def warchest(context: click.Context) -> None:
    """Run the Warchest bot. Settings come from the environment, or from .env in the working directory."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console's encoding may not cover every path
    if not context.invoked_subcommand:
        with handle_errors():
            settings = load_settings()
            settings = replace(settings, token=require_token(settings.token))
        configure_logging(settings)
        wrap_async_command(run_bot)(settings)


@warchest.command("demo")
@click.option("--browser/--no-browser", "open_browser", default=True, help="Open it in the browser.")
@click.option("--port", type=click.IntRange(1, 65535), help="The loopback port; any free one by default.")
@handle_errors()
def start_demo(open_browser: bool, port: int | None) -> None:
    """Run the bot in a simulated Discord, with no token and a temporary database."""
    if not find_spec("simcord"):
        raise SetupError('The demo needs the demo extra. In a copy of the project, run: pip install ".[demo]"')
    asyncio.run(run_demo(open_browser, port))  # SimCord patches the event loop, which uvloop does not allow


@warchest.command("verify")
@click.argument("files", nargs=-1, type=_INPUT_FILE)
@wrap_async_command
async def verify_ledgers(files: Sequence[Path]) -> None:
    """Verify the database, or an export (or its parts). List each invalid entry, and exit with 1 if there is one."""
    if files:
        audits = verify_files(files, create_progress_reporter("Checked"))
    else:
        async with database.open_read_only(load_settings()) as store:
            audits = await verify_all_guilds(store, create_progress_reporter("Checked"))
    if errors := format_problems(audits):
        raise VerificationError(*errors)
    _print_summary("Verified", audits)


@warchest.command("backup")
@click.argument("file", type=_OUTPUT_FILE)
@wrap_async_command
async def create_backup(file: Path) -> None:
    """Write a consistent, verified copy of the database. Safe while the bot runs."""
    async with database.open_read_only(load_settings()) as store:
        _validate_output_path(file)
        async with write_atomically(file) as pending:
            path = pending.temporary_path
            await snapshots.write_snapshot(store, path, create_progress_reporter("Copied"))
            result = await snapshots.verify_snapshot(store.database_url, path, create_progress_reporter("Checked"))
    if result.errors:
        raise VerificationError(f"Backed up to {file}, but a ledger is damaged:", *result.errors)
    click.echo(f"Backed up to {file}, and verified it.")


@warchest.command("restore")
@click.argument("file", type=_INPUT_FILE)
@click.option("--despite-damage", is_flag=True, help="Restore it even if it contains a damaged ledger.")
@wrap_async_command
async def restore_backup(file: Path, despite_damage: bool) -> None:
    """Replace the SQLite database with a backup, and keep a copy of the old database in its directory."""
    progress = create_progress_reporter("Checked")
    replaced_path = await restore_database(file, load_settings().database, despite_damage, progress)
    click.echo(f"Restored it from {file}.")
    if replaced_path:
        click.echo(f"The database that it replaced is now {replaced_path}, which rotates out with the backups.")


@warchest.command("start-afresh")
@wrap_async_command
async def reset_database() -> None:
    """Archive the backups of a lost database, so that the next start creates an empty one."""
    archive_directory = await database.reset_lost_database(load_settings())
    click.echo(f"The old backups are now in {archive_directory}. They stay there until you delete them.")
    click.echo("Run warchest to start with no campaigns.")


@warchest.command("export")
@click.argument("file", type=_OUTPUT_FILE)
@_guild_option
@wrap_async_command
async def export_ledgers(file: Path, guild_id: int | None) -> None:
    """Write every server's ledger to one gzipped file. Safe while the bot runs."""
    async with database.open_read_only(load_settings()) as store:
        guild_ids = await store.list_guilds()
        if guild_id:
            if guild_id not in guild_ids:
                exit_with_error(f"The database contains no ledger for server {guild_id}.")
            guild_ids = [guild_id]
        _validate_output_path(file)
        async with write_atomically(file) as pending:
            await snapshots.write_export(store, pending.temporary_path, guild_ids, create_progress_reporter("Exported"))
    click.echo(f"Exported {format_count(len(guild_ids), 'server')} to {file}.")


@warchest.command("import")
@click.argument("files", nargs=-1, required=True, type=_INPUT_FILE)
@_guild_option
@click.option("--despite-damage", is_flag=True, help="Skip damaged servers, and import the rest.")
@wrap_async_command
async def import_ledgers(files: Sequence[Path], guild_id: int | None, despite_damage: bool) -> None:
    """Verify and import the ledgers in an export (or its parts) in one transaction. Never overwrites a ledger."""
    progress = create_progress_reporter("Read")
    async with database.open_writable(load_settings(), for_import=True) as store:
        try:
            audits = await import_files(store, files, guild_id, despite_damage, progress)
        except VerificationError as error:
            raise VerificationError(*error.args, "Nothing was imported.") from None
    for message in format_problems(audits):
        click.echo(f"Skipped: {message}", err=True)
    _print_summary("Imported", [audit for audit in audits if not audit.problems])


warchest.add_command(erasure.erase)
warchest.add_command(forget.forget)


def _validate_output_path(path: Path) -> None:
    if path.exists():
        raise FileExistsError(f"{path} already exists. Choose another name.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The directory {path.parent} does not exist.")


def _print_summary(verb: str, audits: Sequence[VerificationReport]) -> None:
    for audit in audits:
        if head := audit.head:
            click.echo(f"Server {audit.guild_id}: season {head.season}, #{head.number}, head {head.hash}")
    entry_count = sum(audit.entry_count for audit in audits)
    click.echo(f"{verb} {format_count(entry_count, 'entry', 'entries')} in {format_count(len(audits), 'server')}.")
