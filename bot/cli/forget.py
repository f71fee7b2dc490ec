"""The `warchest forget` command."""

import shlex

import click

from bot.cli import database
from bot.cli.console import DISCORD_ID, create_progress_reporter, exit_with_error, wrap_async_command
from bot.cli.erasure import scrub_database
from bot.cli.settings import load_settings
from bot.ledger.forget import (
    ForgetReport,
    GuildReport,
    MemberTarget,
    NamesTarget,
    Target,
    forget_target,
    preview_forget,
)
from bot.ledger.redaction import AmbiguousMatch, MatchId
from bot.ledger.verify import format_problems
from rules.text import format_count, format_list, normalize_name, normalize_whitespace, truncate_text

_COPIES_NOTICE = (
    "The bot redraws the cards that it can. Backups, exports and the log channel are unchanged. "
    "Automatic backups rotate out."
)
_MIN_ID_DIGITS = 17
_MAX_PROTECTED_TEXTS_SHOWN = 10


@click.command()
@click.argument("member_id", type=DISCORD_ID, required=False)
@click.option("--guild", "guild_id", type=DISCORD_ID, metavar="ID", help="The server to search for --name.")
@click.option("--name", "names", multiple=True, help="A name to search for, in place of MEMBER_ID. Repeatable.")
@click.option("--yes", is_flag=True, help="Do not ask. Matches in other members' text are listed and left unchanged.")
@wrap_async_command
async def forget(member_id: int | None, guild_id: int | None, names: tuple[str, ...], yes: bool) -> None:
    """Replace a member's id and names in every server's ledger. With SQLite, stop the bot first.

    Asks about each match in text that another member wrote. To review such matches later, or to remove a nickname
    that was never recorded, give --guild and --name in place of MEMBER_ID.
    """
    target = _parse_target(member_id, guild_id, names)
    async with database.open_existing_writable(load_settings()) as store:
        accepted_matches: set[MatchId] = set()
        if not yes:
            # No transaction is open during the prompts, so bots that share the database keep writing.
            preview = await preview_forget(store, target, create_progress_reporter("Searched"))
            accepted_matches = _prompt_for_matches(preview)
            if isinstance(target, MemberTarget):
                click.confirm(f"Forget member {target.member_id} in every server, for good?", abort=True)
            elif accepted_matches:
                click.confirm(
                    f"Replace {format_count(len(accepted_matches), 'match', 'matches')} for good?", abort=True
                )
        report = await forget_target(store, target, accepted_matches, create_progress_reporter("Checked"))
        for guild_report in report.guilds:
            _print_guild_report(guild_report, report.names)
        if any(guild_report.redacted_count for guild_report in report.guilds):
            click.echo(_COPIES_NOTICE)
        await scrub_database(store)
    _fail_if_incomplete(report, target)


def _parse_target(member_id: int | None, guild_id: int | None, names: tuple[str, ...]) -> Target:
    if member_id is not None and guild_id is None and not names:
        if len(str(member_id)) < _MIN_ID_DIGITS:
            message = f"a member's id has {_MIN_ID_DIGITS} digits or more, not {member_id}."
            raise click.BadParameter(message, param_hint="MEMBER_ID")
        return MemberTarget(member_id=member_id)
    if member_id is None and guild_id is not None and names:
        for name in names:
            if not normalize_name(name):
                raise click.BadParameter(f"{name!r} is blank.", param_hint="--name")
        return NamesTarget(guild_id=guild_id, names=names)
    raise click.UsageError("Give either MEMBER_ID alone, or both --guild and --name.")


def _prompt_for_matches(preview: ForgetReport) -> set[MatchId]:
    """Ask once about each distinct pending match in `preview`, and return those that the host accepts."""
    prompts: dict[MatchId, str] = {}
    for guild_report in preview.guilds:
        for match in guild_report.pending_matches:
            prompts.setdefault(match.id, f"Server {guild_report.guild_id}, {_format_match(match)}")
    accepted_matches = set()
    for position, (match_id, prompt) in enumerate(prompts.items(), 1):
        click.echo(prompt)
        if click.confirm(f"  Replace the name in brackets ({position} of {len(prompts)})?"):
            accepted_matches.add(match_id)
    return accepted_matches


def _format_match(match: AmbiguousMatch) -> str:
    text, start, end = match.text, match.span.start, match.span.end
    marked_text = normalize_whitespace(
        f"{text[:start]}[{text[start:end]}]{text[end:]}"
    )  # also removes terminal control characters
    return f"season {match.season}, #{match.entry_number}: {marked_text}"


def _print_guild_report(report: GuildReport, names: set[str]) -> None:
    click.echo(f"Server {report.guild_id}: redacted {format_count(report.redacted_count, 'entry', 'entries')}.")
    if report.protected_texts:
        texts = sorted(report.protected_texts)
        sample = "; ".join(truncate_text(normalize_whitespace(text), 60) for text in texts[:_MAX_PROTECTED_TEXTS_SHOWN])
        click.echo(f"  Kept {format_count(len(texts), 'text')} from tables and other members' display names: {sample}")
    if report.pending_matches:
        click.echo(f"  Left {format_count(len(report.pending_matches), 'match', 'matches')} in other members' text:")
        for match in report.pending_matches:
            click.echo(f"    {_format_match(match)}")
        click.echo(f"  To review them: {_format_review_command(report, names)}")


def _format_review_command(report: GuildReport, names: set[str]) -> str:
    """Return the command that prompts for `report.pending_matches` after the member's id has been removed."""
    pending_keys = {match.span.name_key for match in report.pending_matches}
    arguments = ["warchest", "forget", "--guild", str(report.guild_id)]
    for name in sorted(names):
        if normalize_name(name) in pending_keys:
            arguments += ["--name", normalize_whitespace(name)]
    return shlex.join(arguments)


def _fail_if_incomplete(report: ForgetReport, target: Target) -> None:
    if report.failed_audits:
        advice = "The member is still in those damaged ledgers. Repair them and run this again, or erase them."
        exit_with_error("\n".join([*format_problems(report.failed_audits), advice]))
    if isinstance(target, MemberTarget) and not any(guild.redacted_count for guild in report.guilds):
        exit_with_error(f"No entry contains the id {target.member_id}.")
    if isinstance(target, NamesTarget) and not report.guilds:
        exit_with_error(f"No entry of server {target.guild_id} contains {format_list(map(repr, target.names), 'or')}.")
