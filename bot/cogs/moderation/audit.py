"""The `/audit` command: the review queue, its repair buttons and ledger verification."""

import asyncio
from collections.abc import Iterator
from datetime import datetime
from functools import partial

import discord
from discord import ButtonStyle
from discord.app_commands import command, describe

from bot.cogs.cards.buttons import build_repair_button, suggest_last_season_fixes
from bot.cogs.cards.entry_embed import render_entry_embed
from bot.cogs.moderation.payloads import AuditPagePayload, FindingDetailsPayload, MarkReviewedPayload, ShowLuckPayload
from bot.cogs.pipeline.respond import respond_to_query
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog
from bot.cogs.pipeline.submission import Submission
from bot.ledger.access import is_moderator
from bot.ledger.hash_chain import LedgerCorruptedError
from bot.ledger.verify import VerificationReport
from bot.ui.context import Interaction, acquire_job_slot, get_caller, get_guild_id
from bot.ui.markdown import BLANK_LINE, BoldText, Markup, escape_markdown, join_blocks, join_within_limit
from bot.ui.options import PUBLIC_DESCRIPTION, SEASON_DESCRIPTION, SeasonOption
from bot.ui.paging import build_page, build_page_buttons, get_page_history, get_season_history, mark_page_update
from bot.ui.replies import Button, EmbedColor, Reply, build_embed, build_notice, take_embeds_within_limit
from rules import limits
from rules.model.actions import ChooseFighter, Fix, Review, Void
from rules.model.effective_entry import AuditFinding, FindingReason
from rules.model.preconditions import Preconditions
from rules.projections.history import History
from rules.projections.review import get_review_queue
from rules.projections.scenario_findings import suggest_scenario_fixes
from rules.tables.results import OPPOSITE_OUTCOMES
from rules.text import format_count, truncate_text

_PAGE_SIZE = 10  # entries, each of which has a button
_MAX_LISTED_CARDS = 30
_MAX_PAGE_LENGTH = 4000  # characters

_ADVICE_BY_REASON = {
    FindingReason.DISPUTED: (
        "To give a report any other result, use /ledger fix with entry:{entry}, a reason and result."
    ),
    FindingReason.NO_WINNER: (
        "If one of them won, use /ledger fix with their entry, a reason and result. "
        "If someone else won a larger game, it looks fine."
    ),
    FindingReason.EXTRA_WINNERS: (
        "If allies won, it looks fine. If these were two games, void the Already rolled entry that joined them."
    ),
    FindingReason.DECLINED: "If it names the wrong player, use /ledger fix with entry:{entry}, a reason and opponent.",
    FindingReason.SCAVENGERS: "To correct the count, use /ledger fix with entry:{entry}, a reason and scavengers.",
    FindingReason.LARGE_SCENARIO_REWARD: (
        "To correct it, use /ledger fix with entry:{entry}, a reason and the true amount."
    ),
    FindingReason.MISHAP: "Settle with the player what it should have cost. /fighter edit can note it on a fighter.",
    FindingReason.OWN_RETINUE: "This is best looked at by another moderator, if there is one.",
}


class AuditCog(FeatureCog):
    @command()
    @describe(season=SEASON_DESCRIPTION, public=PUBLIC_DESCRIPTION)
    async def audit(self, interaction: Interaction, season: SeasonOption = None, public: bool = False) -> None:
        """See what needs a moderator's look, and verify the ledger."""
        await respond_to_query(interaction, build_audit_reply(interaction, season), public)

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {
            AuditPagePayload: handle_page_button,
            FindingDetailsPayload: show_finding_details,
            MarkReviewedPayload: mark_reviewed,
        }


async def build_audit_reply(interaction: Interaction, season: str | None) -> Reply:
    bot = interaction.client
    guild = get_guild_id(interaction)
    await acquire_job_slot(interaction)
    verification = await _verify_seasons(interaction, season)
    if verification.problems:
        problems = [truncate_text(str(problem), 300) for problem in verification.problems]
        advice = "Tell the host, who can restore a backup. Cards already posted still show the true hashes."
        return Reply([build_embed("The ledger is damaged", advice, BLANK_LINE, *problems, color=EmbedColor.MISHAP)])
    if not verification.head:
        return build_notice("Nothing is recorded yet, so there is nothing to audit.")

    history, season_token = await get_season_history(interaction, season)
    campaign = history.campaign
    entries = format_count(verification.entry_count, "entry", "entries")
    integrity_embed = build_embed(
        "The ledger is intact" if verification.is_complete else f"{campaign.name} is intact",
        f"Checked {entries}: hashes, numbering and balances all hold.",
        *_format_unverified_notice(verification),
        f"Head of {campaign.name}: #{campaign.last_entry_number}",
        Markup(f"`{campaign.head_hash}`"),
        *bot.log_publisher.get_failure_messages(guild),
        *_format_unshown_notice(await bot.outbox.list_unshown_entries(guild, campaign.season)),
        *_format_outdated_notice(await bot.outbox.retry_failed_redraws(guild, campaign.season)),
    )
    reply = await _render_page(history, season_token, interaction.created_at, start=0)
    reply.embeds = [*reply.embeds, integrity_embed]
    return reply


async def _verify_seasons(interaction: Interaction, season: str | None) -> VerificationReport:
    """Verify `season` and the current season, or every season if the ledger is corrupted."""
    ledger = interaction.client.ledger
    guild = get_guild_id(interaction)
    try:
        history, _ = await get_season_history(interaction, season)
    except LedgerCorruptedError:
        return await ledger.verify_ledger(guild)
    return await ledger.verify_ledger(guild, history.campaign.season)


def _format_unshown_notice(numbers: list[int]) -> list[str]:
    """Return the lines that name the entries in `numbers`, whose cards never reached a channel."""
    if not numbers:
        return []
    return [
        f"⚠ Never shown in a channel: {_format_entry_numbers(numbers)}",
        "/history with entry shows each. Check that Warchest has View Channel, Send Messages and Embed Links.",
    ]


def _format_outdated_notice(numbers: list[int]) -> list[str]:
    """Return the lines that name the entries in `numbers`, whose cards could not be edited."""
    if not numbers:
        return []
    return [
        f"⚠ Cards that are out of date: {_format_entry_numbers(numbers)}",
        "Warchest is trying them again. It needs View Channel and Embed Links, and a thread must be open and unlocked.",
    ]


def _format_entry_numbers(numbers: list[int]) -> str:
    labels = [f"#{number}" for number in numbers[-_MAX_LISTED_CARDS:]]
    if len(numbers) > len(labels):
        labels.append(f"{len(numbers) - len(labels):,} earlier")
    return ", ".join(labels)


def _format_unverified_notice(verification: VerificationReport) -> list[str]:
    if verification.is_complete:
        return []
    return ["Other closed seasons were not checked now. Give /audit a season to check it. The daily backup checks all."]


async def handle_page_button(page: AuditPagePayload, interaction: Interaction) -> Reply:
    history = await get_page_history(interaction, page)
    return mark_page_update(
        interaction, await _render_page(history, page.season_token, interaction.created_at, page.start)
    )


async def _render_page(history: History, season_token: int, now: datetime, start: int) -> Reply:
    review_queue = await asyncio.to_thread(get_review_queue, history, now)
    season = history.campaign.season
    luck_button = Button("Luck", ShowLuckPayload(season_token=season_token, season=season, start=0))
    if not review_queue:
        return Reply([build_embed("Nothing needs a look", color=EmbedColor.REWARD)], [luck_button])

    if start >= len(review_queue):
        start = 0  # the list has shrunk since that button was made
    numbers = list(review_queue)[start:]
    blocks = build_page(
        (_format_findings(review_queue[number]) for number in numbers),
        max_blocks=_PAGE_SIZE,
        max_length=_MAX_PAGE_LENGTH,
    )
    buttons = []
    for number in numbers[: len(blocks)]:
        payload = FindingDetailsPayload(season_token=season_token, season=season, entry=number)
        buttons.append(Button(f"#{number}", payload, ButtonStyle.primary))
    buttons += build_page_buttons(
        partial(AuditPagePayload, season_token, season), start, len(blocks), len(review_queue)
    )
    footer = "Press a number to see its cards, and to repair or clear it."
    if history.campaign.season_token != season_token:
        footer = "Press a number to see its cards. This season is closed, so only /ledger adjust can make up for it."
    page = build_embed("Needs a look", join_blocks(blocks), color=EmbedColor.MODERATION, footer=footer)
    return Reply(
        [page], [*buttons, luck_button], content=f"{format_count(len(review_queue), 'entry', 'entries')} to look at"
    )


def _format_findings(findings: list[AuditFinding]) -> str:
    numbers = sorted({number for finding in findings for number in finding.entries})
    heading = escape_markdown(BoldText(", ".join(f"#{number}" for number in numbers)))
    first, *others = (finding.text for finding in findings)
    return join_within_limit([Markup(f"{heading} {escape_markdown(first)}"), *others], _MAX_PAGE_LENGTH // 2)


async def show_finding_details(payload: FindingDetailsPayload, interaction: Interaction) -> Reply:
    """Return a private reply with the entries involved in `payload.entry` and, for a moderator, repair buttons."""
    history = await get_page_history(interaction, payload)
    campaign = history.campaign
    findings = (await asyncio.to_thread(get_review_queue, history, interaction.created_at)).get(payload.entry)
    if not findings:
        return build_notice(f"#{payload.entry} no longer needs a look.")

    lines = [finding.text for finding in findings]
    buttons = []
    if campaign.season_token != payload.season_token:
        lines.append("Its season is closed, so it can no longer be repaired or cleared.")
    elif is_moderator(campaign, get_caller(interaction)):
        lines += [
            _ADVICE_BY_REASON[finding.reason].format(entry=payload.entry)
            for finding in findings
            if finding.reason in _ADVICE_BY_REASON
        ]
        repairs = {label: repair for finding in findings for label, repair in _suggest_repairs(history, finding)}
        involved = tuple(_get_involved_entries(findings))
        for label, repair in repairs.items():
            buttons.append(build_repair_button(label, repair, campaign, unamended=involved))
        review = MarkReviewedPayload(season_token=payload.season_token, entry=payload.entry)
        buttons.append(Button("Looks fine", review, ButtonStyle.success))
    heading = build_embed(
        f"#{payload.entry} needs a look", join_within_limit(lines, _MAX_PAGE_LENGTH // 2), color=EmbedColor.MODERATION
    )
    return Reply(
        take_embeds_within_limit([heading, *_render_involved_entries(history, findings, interaction.created_at)]),
        buttons,
    )


def _get_involved_entries(findings: list[AuditFinding]) -> list[int]:
    return sorted({number for finding in findings for number in (*finding.entries, *finding.related_entries)})


def _render_involved_entries(history: History, findings: list[AuditFinding], now: datetime) -> list[discord.Embed]:
    numbers = _get_involved_entries(findings)
    return [
        render_entry_embed(history.get_record(number), campaign=history.campaign, shown_at=now) for number in numbers
    ]


def _suggest_repairs(history: History, finding: AuditFinding) -> Iterator[tuple[str, Void | Fix]]:
    """Yield a button label and an action for each repair of `finding` that needs no text input."""
    number = finding.entry
    reason = truncate_text(finding.text, limits.MAX_NOTE_LENGTH)
    match finding.reason:
        case FindingReason.DISPUTED:
            yield from _suggest_opposite_results(history, finding.entries, reason)
            yield from suggest_last_season_fixes(history.campaign, number)
        case FindingReason.OTHER_SCENARIO:
            for fix in suggest_scenario_fixes(history.campaign, history.get_record(number).entry.id):
                yield f"Fix the scenario of #{fix.entry}", fix
        case FindingReason.MODIFIER:
            yield "Drop the modifier", Fix(entry=number, reason=reason, modifier=0)
        case (
            FindingReason.DECLINED
            | FindingReason.ROLLED_TWICE
            | FindingReason.REPEAT
            | FindingReason.REPLACES_VOID
            | FindingReason.LARGE_GAIN
            | FindingReason.UNCONFIRMED
            | FindingReason.SKIPPED_SEAT
            | FindingReason.ABSENCE_CLEARED
            | FindingReason.NEW_FIGHTER
        ):
            yield f"Void #{number}", Void(entry=number, reason=reason)
        case FindingReason.MISHAP if isinstance(history.get_record(number).action, ChooseFighter):
            yield f"Void #{number}", Void(entry=number, reason=reason)


def _suggest_opposite_results(history: History, numbers: tuple[int, ...], reason: str) -> Iterator[tuple[str, Fix]]:
    """Yield the fixes that make one report in `numbers` agree with another, except wins, which need a location."""
    reports = [history.campaign.battles.get_roll(history.get_record(number).entry.id)[0] for number in numbers]
    for report in reports:
        for other in reports:
            outcome = OPPOSITE_OUTCOMES[other.result.outcome]
            if other is not report and outcome not in ("won", report.result.outcome):
                result = outcome.capitalize()
                yield (
                    f"Fix #{report.entry_number} to {result}",
                    Fix(entry=report.entry_number, reason=reason, result=result),
                )


async def mark_reviewed(payload: MarkReviewedPayload, interaction: Interaction) -> Submission:
    return Submission(Review(entry=payload.entry), preconditions=Preconditions(season_token=payload.season_token))
