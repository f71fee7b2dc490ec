"""Entry text for an imported retinue."""

from collections.abc import Iterable

from bot.cogs.roster.embeds import format_opening_record
from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.markdown import format_balance_change
from rules.model.campaign import Retinue
from rules.model.events import Events, FighterEdited, FighterListed, GearAdded, RetinueEdited, filter_events, sum_banked
from rules.model.gear import Gear, format_gear
from rules.model.roster import STASH, FighterRef
from rules.text import format_count, normalize_whitespace, truncate_text

_MAX_CARD_LINE_LENGTH = 130  # so that a full roster fits one embed


def describe_import(context: RenderContext) -> EntryText:
    retinue = context.retinue
    names = [edit.name for edit in filter_events(RetinueEdited, context.events) if edit.name]
    lines = [format_owner(retinue), *format_import_lines(context.events)]
    title = f"Imported {names[0] if names else retinue.name}"
    return EntryText(title, [truncate_text(line, _MAX_CARD_LINE_LENGTH) for line in lines])


def format_owner(retinue: Retinue) -> str:
    if retinue.is_held:
        return f"Held by {retinue.owner.name} until /retinue edit with owner hands it on"
    return f"Played by {retinue.owner.name}"


def format_import_lines(events: Events) -> list[str]:
    """Return a line for each value and fighter that the import `events` add."""
    lines = []
    if balance := format_balance_change(sum_banked(events)):
        lines.append(f"Opening balance: {balance}")
    fighter_details: dict[FighterRef, list[str]] = {}
    gear_by_holder: dict[FighterRef, list[Gear]] = {}
    for event in events:
        match event:
            case RetinueEdited():
                if event.opening_record:
                    lines.append(format_opening_record(event.opening_record))
                if event.roster_cost is not None:
                    lines.append(f"Roster Cost: {event.roster_cost:,}")
            case FighterListed():
                fighter_details[event.fighter] = []
            case FighterEdited():
                fighter_details[event.fighter] = _format_fighter_details(event)
            case GearAdded():
                fighter_details.setdefault(event.holder, [])
                gear_by_holder.setdefault(event.holder, []).append(event.gear)
    for holder, details in fighter_details.items():
        name = "In the Stash" if holder == STASH else holder.name
        lines.append(" · ".join(filter(None, [name, *details, _format_stacks(gear_by_holder.get(holder, ()))])))
    return lines


def _format_fighter_details(edit: FighterEdited) -> list[str]:
    details = [f"{edit.experience:,} Experience"]
    if edit.cost is not None:
        details.append(format_count(edit.cost, "Crown"))
    if edit.note:
        details.append(f"“{normalize_whitespace(edit.note)}”")
    return details


def _format_stacks(stacks: Iterable[Gear]) -> str:
    return ", ".join(format_gear(gear) + ("" if gear.price is None else f" [{gear.price:,}]") for gear in stacks)
