"""The private preview of `/retinue import`, from a dry run of its entries."""

from collections.abc import Iterator, Mapping

from discord import ButtonStyle
from msgspec.structs import replace

from bot.cogs.importing.embeds import format_import_lines, format_owner
from bot.cogs.importing.payloads import ImportPayload, ImportStep
from bot.cogs.importing.targets import build_import_step
from bot.ledger.prepare import prepare_rows
from bot.ledger.requests import ActionRequest, SubmitResult
from bot.spreadsheets.roster import RosterSheet
from bot.spreadsheets.table import SheetReport
from bot.ui.markdown import BLANK_LINE, BoldText, escape_markdown, get_utf16_length, join_within_limit
from bot.ui.replies import Attachment, Button, Reply, build_embed
from rules.actions.importing import (
    NothingToImportError,
    can_import_record,
    can_import_treasury,
    is_fighter_importable,
    is_stash_item_importable,
)
from rules.base import Member
from rules.errors import ActionRejectedError
from rules.model.actions import ImportRetinue, OpeningRecord
from rules.model.campaign import Campaign, Retinue
from rules.text import format_count, format_list, truncate_text

# In characters.
_MAX_PREVIEW_LENGTH = 3800
_MAX_LINE_LENGTH = 400


def build_preview(
    campaign: Campaign, request: ActionRequest, sheet: RosterSheet, players: Mapping[str, Member]
) -> Reply:
    """Return a preview of importing `sheet`. `request` has the caller and the `retinue` option."""
    season_token = campaign.season_token
    retinue_option = request.retinue if isinstance(request.retinue, str) else None
    steps = []
    lines: list[str] = []
    for roster in sheet.retinues:
        try:
            step = build_import_step(campaign, request.caller, roster, players, retinue_option)
            result = _simulate_step(campaign, request, step)
        except ActionRejectedError as error:
            subject = f", because of {roster.name}" if roster.name else ""
            raise ActionRejectedError(f"Nothing was imported{subject}. {error}") from error
        if result:
            campaign = result.campaign
            steps.append(step)
            lines += _format_additions(step, result, roster.player)
        elif step.retinue_id:
            lines += [BLANK_LINE, BoldText(f"{campaign.retinues[step.retinue_id].name}: nothing new")]
        if step.retinue_id:
            before = result.record.before if result else None
            lines += _format_omissions(step.action, before or campaign.retinues[step.retinue_id])

    lines = [*_format_report(sheet.report), *lines]
    if not steps:
        return _build_reply("Nothing to import", lines, [])
    button = Button("Import", ImportPayload(season_token=season_token, steps=tuple(steps)), ButtonStyle.success)
    return _build_reply(f"Import {format_count(len(steps), 'retinue')}?", lines, [button])


def _simulate_step(campaign: Campaign, request: ActionRequest, step: ImportStep) -> SubmitResult | None:
    """Return the result of `step` without storing it, or None if it adds nothing."""
    request = replace(request, action=step.action, retinue=step.retinue_id, owner=step.owner)
    try:
        _, result = prepare_rows(campaign, request, _reject_roll)
    except NothingToImportError:
        return None
    return result


def _reject_roll(sides: int) -> int:
    raise AssertionError(f"an import rolled a d{sides}")


def _format_additions(step: ImportStep, result: SubmitResult, player_text: str | None) -> Iterator[str]:
    before = result.record.before
    after = result.record.after
    assert before
    assert after
    yield BLANK_LINE
    yield BoldText(after.name if step.retinue_id else f"{after.name} (new)")
    if before.name != after.name:
        yield f"Renamed from {before.name}"
    yield format_owner(after)
    if step.action.is_held and player_text:
        yield f"Warchest cannot tell which member “{player_text}” is"
    yield from format_import_lines(result.record.events)


def _format_omissions(action: ImportRetinue, retinue: Retinue) -> Iterator[str]:
    """Yield a line for each part of `action` that is left out because `retinue` already has it."""
    names = [row.name for row in action.fighters if not is_fighter_importable(retinue, row.name)]
    names += dict.fromkeys(gear.name for gear in action.stash if not is_stash_item_importable(retinue, gear.name))
    if names:
        yield f"Already listed or imported, and left unchanged: {format_list(names)}"
    if (action.crowns or action.relics) and not can_import_treasury(retinue):
        yield "Its treasury is left unchanged, because it already has one"
    if None not in (action.roster_cost, retinue.roster_cost) and action.roster_cost != retinue.roster_cost:
        yield "Its Roster Cost is left unchanged, because it already has one"
    if action.record != OpeningRecord() and not can_import_record(retinue):
        yield "Its wins, draws and losses are left unchanged, because it already has some"


def _format_report(report: SheetReport) -> Iterator[str]:
    if report.encoding_warning:
        yield BoldText(report.encoding_warning)
    sheet = f" of the sheet “{report.sheet_name}”" if report.sheet_name else ""
    yield f"Read the columns{sheet}: {', '.join(report.columns)}"
    yield from report.format_omissions()


def _build_reply(title: str, lines: list[str], buttons: list[Button]) -> Reply:
    """Return a private reply with `lines`, and attach all of them if they do not fit."""
    shown_lines = [line if len(line) <= _MAX_LINE_LENGTH else truncate_text(line, _MAX_LINE_LENGTH) for line in lines]
    embed = build_embed(title, join_within_limit(shown_lines, _MAX_PREVIEW_LENGTH))
    reply = Reply([embed], buttons, content=f"{title} Nothing has changed yet." if buttons else None)
    if shown_lines != lines or get_utf16_length("\n".join(map(escape_markdown, lines))) > _MAX_PREVIEW_LENGTH:
        embed.set_footer(text="The attached file has the whole preview.")
        reply.file = Attachment(name="preview.txt", data="\n".join(lines).encode())
    return reply
