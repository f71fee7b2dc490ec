"""The embed of an entry: its text, actor, findings, treasury balance, number and hash."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import discord
from msgspec.structs import replace

from bot.cogs.cards.dispatch import describe_entry
from bot.cogs.moderation.embeds import get_amendment_verb
from bot.ui.entry_text import EntryText
from bot.ui.markdown import (
    MAX_DESCRIPTION_LENGTH,
    BoldText,
    Markup,
    SmallText,
    apply_text_size,
    escape_markdown,
    format_balance,
    format_balance_change,
    format_entry_footer,
    format_timestamp,
    get_utf16_length,
    join_within_limit,
    strike_through_lines,
)
from bot.ui.replies import EmbedColor, build_embed
from rules.model.actions import (
    Action,
    ActionKind,
    Buy,
    Fix,
    Gain,
    Give,
    Repair,
    Restore,
    RollCasualties,
    Spend,
    Undo,
    Void,
)
from rules.model.campaign import Campaign
from rules.model.effective_entry import AuditFinding, EffectiveEntry, FindingReason
from rules.model.events import Rolled, filter_events
from rules.projections.review import (
    EntryLabel,
    get_labels,
    get_open_battle_findings,
    get_open_findings,
)
from rules.tables.dice import BONUS_TOTAL, MISHAP_TOTAL, get_kept_indices
from rules.text import format_count, format_list

_MAX_CLOSING_LENGTH = 1500  # reserves most of the embed description for the entry text
_DOUBLE_LABELS = {MISHAP_TOTAL: "Double 1!", BONUS_TOTAL: "Double 6!"}
_AMENDMENT_PARTICIPLES: dict[type[Action], str] = {Undo: "Undone", Void: "Voided", Restore: "Restored", Fix: "Fixed"}
_NON_TREASURY_KINDS = {
    ActionKind.BATTLE,
    ActionKind.FIGHTER,
    ActionKind.GEAR,
    ActionKind.EXPERIENCE,
    ActionKind.ROLL,
    ActionKind.MARKET,
    ActionKind.RETINUE,
}


def render_entry_embed(
    record: EffectiveEntry,
    *,
    campaign: Campaign | None = None,
    shown_at: datetime | None = None,
    include_treasury: bool = True,
    notices: Sequence[str] = (),
    status: str = "",
) -> discord.Embed:
    """Render the embed of `record`. With `shown_at`, render it as a historical entry, with its timestamp.

    With `campaign`, the latest state of the entry's season, list the findings that are open. Otherwise list the
    entry's own findings, without those of its battle. `notices` precede the entry's text, and `status` follows it.
    """
    is_historical = shown_at is not None
    if campaign and record.battle:
        record = attach_current_battle(record, campaign)
    entry_text = describe_entry(record)
    if record.is_void:
        lines = [*_format_dice_banner(record), *strike_through_lines(entry_text.lines)]
        entry_text = EntryText(f"Void: {entry_text.title}", lines, EmbedColor.PLAIN)
    else:
        entry_text = entry_text._replace(lines=_format_body_lines(record, entry_text))
    closing_lines = [
        *([BoldText(status)] if status else []),
        *_format_closing_lines(record, is_historical),
        *format_annotations(record, campaign, shown_at or record.entry.at),
    ]
    if include_treasury:
        closing_lines += _format_treasury_line(record, is_historical)
    closing = join_within_limit(closing_lines, _MAX_CLOSING_LENGTH)
    body_lines = [*map(BoldText, notices), *entry_text.lines]
    body = join_within_limit(body_lines, MAX_DESCRIPTION_LENGTH - get_utf16_length(closing) - 1)
    return build_embed(
        entry_text.title,
        *filter(None, [body, closing]),
        color=entry_text.color,
        footer=format_entry_footer(record.entry),
    )


def attach_current_battle(record: EffectiveEntry, campaign: Campaign) -> EffectiveEntry:
    """Return `record` with the current state of its battle in `campaign`, after later answers and repairs."""
    return replace(record, battle=campaign.battles.by_entry_id.get(record.entry.id))


def _format_body_lines(record: EffectiveEntry, entry_text: EntryText) -> list[str]:
    """Return the lines of `entry_text` as markup. A roll has its dice and results first and its calculation last."""
    banner = _format_dice_banner(record)
    lines = entry_text.lines
    if banner:
        lines = sorted(lines, key=lambda line: (not isinstance(line, BoldText), isinstance(line, SmallText)))
    return [*banner, *map(apply_text_size, lines)]


def _format_closing_lines(record: EffectiveEntry, is_historical: bool) -> Iterator[str]:
    """Yield the byline and any duplicate warning. A new, ordinary entry by the retinue's owner has no byline."""
    actor = record.entry.actor
    if is_historical:
        yield Markup(f"-# {format_byline(record)}")
    elif not record.before or record.before.owner.id != actor.id or record.action.for_moderators:
        yield f"By {actor.name}"
    if not is_historical:
        yield from _format_duplicate_warning(record)


def _format_duplicate_warning(record: EffectiveEntry) -> Iterator[str]:
    """Yield a warning if `record` repeats the previous step.

    The warning is transient, so it is not part of the entry text in the history and the CSV exports.
    """
    if not isinstance(record.action, Gain | Spend | Buy | Give) or not record.before or record.is_void:
        return
    steps = record.before.post_game.steps
    if steps and steps[-1].action == record.action and not steps[-1].is_void:
        yield BoldText(f"The same as #{steps[-1].entry}. If it was sent twice, /undo takes this one back.")


def _format_treasury_line(record: EffectiveEntry, is_historical: bool) -> Iterator[str]:
    """Yield the treasury balance after `record`, if it is known and relevant."""
    before = record.before
    after = record.after
    if not before or not after or record.is_void:
        return
    # A later amendment can change earlier entries, so an amendment's balance is valid only when it is recorded.
    if is_historical and record.entry.amended_event:
        return
    has_balance_changed = before.crowns != after.crowns or before.relics != after.relics
    if record.recipient:
        verb = "was left with" if is_historical else "now has"
        for retinue in (change.after for change in record.changes):
            yield BoldText(f"{retinue.name} {verb} {format_balance(retinue.crowns, retinue.relics)}")
    elif has_balance_changed or record.action.kind not in _NON_TREASURY_KINDS:
        prefix = "It left" if is_historical else "Now"
        yield BoldText(f"{prefix} {format_balance(after.crowns, after.relics)}")


def _format_dice_banner(record: EffectiveEntry) -> list[str]:
    """Return a heading with the kept dice of `record` and their total. Casualty rolls have no single total."""
    rolls = filter_events(Rolled, record.events)
    if not rolls or isinstance(record.action, RollCasualties):
        return []
    roll = rolls[-1]
    faces = [roll.faces[index] for index in sorted(get_kept_indices(roll.faces))] if roll.reward else list(roll.faces)
    if roll.modifier or roll.dice.d66 or not 1 < len(faces) <= 4:
        banner = f"## 🎲 {roll.total}"
    else:
        banner = f"## 🎲 {' + '.join(map(str, faces))} = {roll.total}"
    if roll.natural_double:
        banner += f" · {_DOUBLE_LABELS[roll.natural_double]}"
    return [Markup(banner)]


def format_byline(record: EffectiveEntry) -> Markup:
    """Return the actor and timestamp of `record` as markup."""
    actor_label = escape_markdown(record.entry.actor.name)
    if EntryLabel.OTHER_PLAYER in get_labels(record):
        actor_label = Markup(f"{actor_label}, {EntryLabel.OTHER_PLAYER}")
    return Markup(f"By {actor_label}, {format_timestamp(record.entry.at)}")


def get_flag_names(record: EffectiveEntry, campaign: Campaign, now: datetime) -> list[str]:
    """Return the labels and open finding reasons of `record`, for the CSV export."""
    return [*get_labels(record), *(finding.reason for finding in get_open_findings(campaign, record, now))]


def _format_findings(findings: list[AuditFinding], entry_number: int) -> str:
    return ", ".join(_format_finding(finding, entry_number) for finding in findings)


def _format_finding(finding: AuditFinding, entry_number: int) -> str:
    if finding.reason is FindingReason.DISPUTED:
        others = [f"#{number}" for number in finding.entries if number != entry_number]
        return f"disputed with {format_list(others)}" if others else "disputed"
    return finding.reason


def format_amendment_label(record: EffectiveEntry) -> str:
    """Return a label such as "Undone by #21" for the latest amendment of `record`."""
    amendment = record.amendments[-1]
    return f"{_AMENDMENT_PARTICIPLES[type(amendment.action)]} by #{amendment.number}"


def format_amendment_notes(record: EffectiveEntry) -> list[str]:
    """Return one line for each amendment of `record`, oldest first."""
    notes = []
    for amendment in record.amendments:
        note = f"{amendment.actor.name} {get_amendment_verb(amendment.action).lower()} this in #{amendment.number}"
        if isinstance(amendment.action, Repair):
            note += f": {amendment.action.reason}"
        notes.append(note)
    return notes


def format_annotations(record: EffectiveEntry, campaign: Campaign | None, now: datetime) -> Iterator[str]:
    """Yield the findings of `record`, the count of its earlier amendments, and its latest amendment in full."""
    findings = get_open_findings(campaign, record, now) if campaign else list(record.findings)
    if findings:
        yield f"⚑ Needs a look: {_format_findings(findings, record.entry.number)}"
    amended = record.entry.amended_event
    if amended and campaign:
        target_findings = get_open_battle_findings(campaign, amended.target, now)
        if target_findings:
            yield f"⚑ #{amended.target} now needs a look: {_format_findings(target_findings, amended.target)}"
    earlier_amendments = record.amendments[:-1]
    if earlier_amendments:
        numbers = format_list(f"#{amendment.number}" for amendment in earlier_amendments[-5:])
        yield f"Amended {format_count(len(earlier_amendments), 'time')} before, most lately in {numbers}"
    if record.amendments:
        yield format_amendment_notes(record)[-1]
    if record.settlements:
        yield (
            f"At the time it came to {format_balance_change(record.net_change) or 'nothing'}, "
            "and the difference was settled later"
        )
