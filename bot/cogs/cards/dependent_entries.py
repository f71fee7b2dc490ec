"""Private replies to an amendment that dependent entries block."""

from discord import ButtonStyle
from msgspec.structs import replace

from bot.cogs.cards.buttons import build_repair_button
from bot.cogs.cards.dispatch import describe_action, describe_entry
from bot.cogs.moderation.embeds import describe_amendment, format_settlement_lines
from bot.cogs.moderation.payloads import RepairPayload
from bot.ui.entry_text import RenderContext
from bot.ui.markdown import BoldText, apply_text_size, join_within_limit
from bot.ui.replies import Button, EmbedColor, Reply, build_embed
from rules.amendments.amend import DependentEntriesError
from rules.model.actions import Fix, Restore, Void
from rules.model.campaign import Campaign
from rules.text import format_list, truncate_text

# In characters, for each part of a reply. With these limits, a prompt and its buttons fit a 390 × 844 screen.
_MAX_HEADING_LENGTH = 80
_MAX_REASON_LENGTH = 140
_MAX_DEPENDENTS_TEXT_LENGTH = 260

_MAX_VOID_BUTTONS = 4  # with the Settle the difference button, these fill one action row


def build_settlement_prompt(
    error: DependentEntriesError, repair: Void | Restore | Fix, campaign: Campaign, unamended: tuple[int, ...]
) -> Reply:
    """Build the prompt to settle `repair`: the amended result, the dependent entries in `error` and the difference."""
    settlement = error.settlement
    context = RenderContext(events=(settlement.amended,), before=error.retinue)
    amendment_text = describe_amendment(repair, context, describe_action, is_brief=True)
    headings = [line for line in amendment_text.lines if isinstance(line, BoldText)]
    settlement_lines = format_settlement_lines(settlement.events)
    fighter_entry_numbers = [
        dependent.record.entry.number for dependent in error.dependent_entries if dependent.has_changed_fighters
    ]
    fighter_entry_numbers = fighter_entry_numbers[:_MAX_VOID_BUTTONS]
    recoverable_numbers = error.list_recoverable_entries()[: _MAX_VOID_BUTTONS - len(fighter_entry_numbers)]
    embed = build_embed(
        f"Later entries rest on #{repair.entry}",
        *(truncate_text(heading, _MAX_HEADING_LENGTH) for heading in headings),
        BoldText("In the way"),
        _format_dependent_entries(error),
        BoldText("If you settle"),
        *map(apply_text_size, settlement_lines),
        *_format_fighter_warning(fighter_entry_numbers),
        *_format_recovery_warning(recoverable_numbers),
        color=EmbedColor.MODERATION,
    )
    settle_payload = RepairPayload(
        season_token=campaign.season_token,
        repair=replace(repair, settle=True),
        last_seen_entry=campaign.last_entry_number,
        unamended=(repair.entry, *unamended),
    )
    content = f"Nothing has changed yet. Settle #{repair.entry} today? {settlement_lines[0]}"
    buttons = [Button("Settle the difference", settle_payload, ButtonStyle.primary)]
    for entry_number in (*recoverable_numbers, *fighter_entry_numbers):
        void = Void(entry=entry_number, reason=f"It rested on #{repair.entry}")
        buttons.append(build_repair_button(f"Void #{entry_number}", void, campaign))
    return Reply([embed], buttons, content=content)


def _format_fighter_warning(fighter_entry_numbers: list[int]) -> list[str]:
    if not fighter_entry_numbers:
        return []
    entries = format_list(f"#{entry_number}" for entry_number in fighter_entry_numbers)
    return [BoldText(f"Fighters keep what they got from {entries}. To take that back, press Void too.")]


def _format_recovery_warning(entry_numbers: list[int]) -> list[str]:
    if not entry_numbers:
        return []
    entries = format_list(f"#{entry_number}" for entry_number in entry_numbers)
    return [BoldText(f"To take back more, void {entries} before you settle.")]


def build_blocked_undo_reply(error: DependentEntriesError) -> Reply:
    target = error.settlement.amended.target
    advice = "A moderator can still take it back, with /ledger void."
    return Reply(
        [
            build_embed(
                "",
                f"#{target} cannot be undone, because of what followed it:",
                _format_dependent_entries(error),
                advice,
            )
        ]
    )


def _format_dependent_entries(error: DependentEntriesError) -> str:
    lines = [
        f"#{dependent.record.entry.number} {truncate_text(describe_entry(dependent.record).title, 60)}. "
        f"{truncate_text(dependent.reason, _MAX_REASON_LENGTH)}"
        for dependent in error.dependent_entries
    ]
    return join_within_limit(lines, _MAX_DEPENDENTS_TEXT_LENGTH)
