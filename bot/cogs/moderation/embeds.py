"""Entry text for amendments, kept dice, reviews and adjustments."""

from collections.abc import Callable

from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import BoldText, HeadingText, Markup, SmallText, format_amounts, format_balance_change
from bot.ui.replies import EmbedColor
from rules.model import actions
from rules.model.events import (
    Amended,
    Banked,
    DiceKept,
    EntryVersion,
    Events,
    Reviewed,
    Settled,
    Transferred,
    filter_events,
    get_last_event,
    sum_banked,
)

ActionDescriber = Callable[[actions.AnyAction, RenderContext], EntryText]

_VERB_BY_ACTION_TYPE = {
    actions.Undo: "Undid",
    actions.Void: "Voided",
    actions.Restore: "Restored",
    actions.Fix: "Fixed",
}


def get_amendment_verb(amendment: actions.Action) -> str:
    """Return the past-tense verb for `amendment`."""
    return _VERB_BY_ACTION_TYPE[type(amendment)]


def describe_amendment(
    action: actions.Undo | actions.Repair, context: RenderContext, describe: ActionDescriber, *, is_brief: bool = False
) -> EntryText:
    """Return the text of the amendment `action`, using `describe` to quote its target, which can be any action.

    With `is_brief`, include only the target's old and new text, for a moderator who has yet to decide.
    """
    amended = get_last_event(Amended, context.events)
    lines = []
    if not is_brief:
        if isinstance(action, actions.Repair):
            lines.append(f"Reason: {action.reason}")
        if filter_events(Settled, context.events):
            lines += format_settlement_lines(context.events)
        elif context.before:
            lines.append(_format_change_line(amended.balance_change))
    before = _describe_version(amended.before, context, describe)
    after = _describe_version(amended.after, context, describe)
    if before and after:
        lines += _format_diff(before, after)
        if not is_brief:
            lines += _format_unchanged_lines(before, after)
    elif before:
        lines += [BoldText(f"Struck out: {before.title}"), *before.lines]
    elif after:
        lines += [BoldText(f"Stands again: {after.title}"), *after.lines]
    return EntryText(f"{get_amendment_verb(action)} #{amended.target}", lines, EmbedColor.MODERATION)


def format_settlement_lines(events: Events) -> list[str]:
    """Return lines for the amounts that the settlement in `events` books and cannot book."""
    owed = get_last_event(Settled, events)
    booked = sum_banked(events)
    lines = [_format_change_line(booked)]
    crowns = booked.crowns - owed.crowns
    relics = booked.relics - owed.relics
    if filter_events(Transferred, get_last_event(Amended, events).latest_version.facts):
        shortfall = format_amounts(crowns=abs(crowns), relics=abs(relics))
        if shortfall:
            lines.append(f"Not moved, as the paying treasury cannot cover it: {shortfall}")
        return [*lines, SmallText("That is the giver's change, booked today. The recipient's is the opposite")]
    not_taken = format_amounts(crowns=max(crowns, 0), relics=max(relics, 0))
    if not_taken:
        lines.append(f"Not taken, as the treasury cannot cover it: {not_taken}")
    not_given = format_amounts(crowns=max(-crowns, 0), relics=max(-relics, 0))
    if not_given:
        lines.append(f"Not given back, as it was never taken: {not_given}")
    lines.append(SmallText("The difference is booked today. Later entries stand, and it allows for what they sold"))
    return lines


def _format_change_line(balance_change: Banked) -> str:
    return HeadingText(f"Change: {format_balance_change(balance_change) or 'none to the treasury'}")


def _describe_version(
    version: EntryVersion | None, context: RenderContext, describe: ActionDescriber
) -> EntryText | None:
    """Return the text of `version` for quoting in an amendment, or None if there is none."""
    if not version:
        return None
    entry_text = describe(version.action, RenderContext(events=version.facts, before=context.before, is_quoted=True))
    # In an amendment's embed only the headings are bold.
    return entry_text._replace(
        lines=[str(line) if isinstance(line, BoldText | SmallText) else line for line in entry_text.lines]
    )


def _format_diff(before: EntryText, after: EntryText) -> list[str]:
    """Return the lines removed from `before` and the lines added in `after`."""
    removed = [line for line in before.lines if line not in after.lines]
    added = [line for line in after.lines if line not in before.lines]
    return [BoldText(f"Before: {before.title}"), *removed, BoldText(f"After: {after.title}"), *added]


def _format_unchanged_lines(before: EntryText, after: EntryText) -> list[str]:
    """Return the lines common to `before` and `after`, as small text."""
    lines = [
        line if isinstance(line, Markup) else SmallText(line) for line in after.lines if line and line in before.lines
    ]
    if not lines:
        return []
    return [BoldText("Unchanged"), *lines]


def describe_kept_dice(action: actions.KeepDice, context: RenderContext) -> EntryText:
    faces = " ".join(map(str, get_last_event(DiceKept, context.events).faces))
    lines = [f"A fix needed more dice, so the entry now has: {faces}", "Nothing changes until a fix is made with them"]
    return EntryText(f"Dice rolled for #{action.entry}", lines, EmbedColor.MODERATION)


def describe_review(context: RenderContext) -> EntryText:
    reviewed = get_last_event(Reviewed, context.events)
    lines = list(reviewed.concerns)
    if reviewed.own:
        lines.append(BoldText("The moderator cleared this about their own retinue"))
    return EntryText(f"#{reviewed.entry} looks fine", lines, EmbedColor.MODERATION)


def describe_adjustment(action: actions.Adjust, context: RenderContext) -> EntryText:
    lines = [f"{context.retinue.name}: {format_balance_change(sum_banked(context.events))}", f"Reason: {action.reason}"]
    return EntryText("Treasury adjusted", lines, EmbedColor.MODERATION)
