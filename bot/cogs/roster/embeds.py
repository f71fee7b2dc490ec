"""Entry text for a retinue and its fighters."""

from collections import defaultdict
from collections.abc import Iterator

from bot.cogs.gear.embeds import format_location, format_unclaimed_gear
from bot.cogs.survival.embeds import format_dice, format_table_dice_notice
from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.formatting import CONDITION_LABELS, format_pending_action
from bot.ui.markdown import BoldText, SmallText, format_balance_change
from bot.ui.replies import EmbedColor
from rules.model import actions
from rules.model.events import (
    CasualtiesSettled,
    Events,
    ExperienceAwarded,
    FighterChosen,
    FighterEdited,
    FighterListed,
    FighterRemoved,
    GearAdded,
    ItemClosed,
    RetinueEdited,
    Rolled,
    filter_events,
    get_last_event,
    sum_banked,
)
from rules.text import format_count, format_list, format_signed, truncate_text

_MAX_NAMES_PER_LINE = 5  # a line of maximum-length names must fit one page of /history
_MAX_NAME_LIST_LENGTH = 400


def describe_setup(action: actions.SetUp | actions.AddRetinue, context: RenderContext) -> EntryText:
    balance = format_balance_change(sum_banked(context.events))
    lines = [f"Played by {context.retinue.owner.name}"]
    if context.historical_retinue and not context.is_founding and context.historical_retinue.name != action.name:
        lines.append(f"Renamed from {context.historical_retinue.name}")
    if balance:
        lines.append(f"Opening balance: {balance}")
    if action.record != actions.OpeningRecord():
        lines.append(format_opening_record(action.record))
    if isinstance(action, actions.AddRetinue):
        lines.append(SmallText("The retinue option acts for it, and /retinue use makes it the default"))
    return EntryText(f"{action.name} takes the field", lines)


def format_opening_record(record: actions.OpeningRecord) -> str:
    return f"Opening record: {record.wins}W {record.draws}D {record.losses}L"


def describe_default_retinue(context: RenderContext) -> EntryText:
    return EntryText(context.retinue.name, [f"Now the default retinue of {context.retinue.owner.name}"])


def describe_retinue_edit(context: RenderContext) -> EntryText:
    edit = get_last_event(RetinueEdited, context.events)
    lines = []
    if edit.name and context.historical_retinue:
        lines.append(f"Renamed from {context.historical_retinue.name}")
    elif edit.name:
        lines.append("Renamed")
    if edit.roster_cost is not None:
        lines.append(f"Roster Cost: {edit.roster_cost:,}")
    if edit.retired is True:
        lines.append("Retired, with its history kept")
    elif edit.retired is False:
        lines.append("Back from retirement")
    if edit.owner:
        lines.append(f"Handed on to {edit.owner.name}")
    return EntryText(edit.name or context.retinue.name, lines)


def describe_added_fighters(context: RenderContext) -> EntryText:
    names = [listed.fighter.name for listed in filter_events(FighterListed, context.events)]
    lines = [f"{context.retinue.name}: {format_list(names)}"]
    if len(names) == 1 and len(names[0].split()) > 2:
        lines.append(SmallText("If that is several fighters, /undo and put commas between them"))
    return EntryText(f"Listed {format_count(len(names), 'fighter')}", lines)


def describe_recruitment(action: actions.Recruit, context: RenderContext) -> EntryText:
    paid = format_balance_change(sum_banked(context.events)) or "free"
    return EntryText(f"Recruited {action.name}", [f"{context.retinue.name}: {paid}"], EmbedColor.TREASURY)


def describe_fighter_edit(context: RenderContext) -> EntryText:
    edit = get_last_event(FighterEdited, context.events)
    lines = []
    if edit.name:
        lines.append(f"Renamed from {edit.fighter.name}")
    if edit.note:
        lines.append(f"Note: {edit.note}")
    elif edit.note is not None:
        lines.append("Notes cleared")
    if edit.added_note:
        lines.append(f"Note added: {edit.added_note}")
    if edit.removed_note:
        lines.append(f"Note removed: {edit.removed_note}")
    if edit.cost is not None:
        lines.append(f"Cost: {format_count(edit.cost, 'Crown')}")
    if edit.condition:
        lines.append(f"Now {CONDITION_LABELS[edit.condition]}")
    if edit.ended_condition:
        lines.append(f"No longer {CONDITION_LABELS[edit.ended_condition]}")
    if edit.experience:
        line = f"Experience {format_signed(edit.experience)}"
        fighter = context.historical_retinue.find_fighter(edit.fighter.id) if context.historical_retinue else None
        if fighter:
            line += f", making {fighter.experience + edit.experience:,}"
        lines.append(line)
    return EntryText(f"{edit.name or edit.fighter.name} of {context.retinue.name}", lines)


def describe_advancement(context: RenderContext) -> EntryText:
    edit = get_last_event(FighterEdited, context.events)
    spent = f"{context.retinue.name}: {-edit.experience:,} Experience spent"
    fighter = context.historical_retinue.find_fighter(edit.fighter.id) if context.historical_retinue else None
    if fighter:
        spent += f", leaving {fighter.experience + edit.experience:,}"
    lines = [spent]
    for roll in filter_events(Rolled, context.events):
        lines += [f"{roll.table}: {format_dice(roll)}", SmallText(roll.text)]
    if edit.condition:
        lines.append(f"Now {CONDITION_LABELS[edit.condition]}")
    return EntryText(f"{edit.fighter.name} advances", [BoldText(edit.added_note), *lines], EmbedColor.REWARD)


def describe_fighter_removal(action: actions.RemoveFighter, context: RenderContext) -> EntryText:
    name = get_last_event(FighterRemoved, context.events).fighter.name
    lines = [f"Struck from the roster of {context.retinue.name}", action.note, format_unclaimed_gear(context)]
    return EntryText(f"{name} is gone", lines)


def describe_experience(context: RenderContext) -> EntryText:
    awarded = get_last_event(ExperienceAwarded, context.events)
    names_by_gain = defaultdict(list)
    for edit in filter_events(FighterEdited, context.events):
        names_by_gain[edit.experience].append(edit.fighter.name)
    groups = [(format_signed(gain), names_by_gain[gain]) for gain in sorted(names_by_gain, reverse=True)]
    groups += [
        ("Out of Action", [fighter.name for fighter in awarded.out_of_action]),
        ("Did not fight", [fighter.name for fighter in awarded.absent]),
    ]
    lines = [context.retinue.name, context.post_game_label]
    for label, names in groups:
        for start_index in range(0, len(names), _MAX_NAMES_PER_LINE):
            line_names = names[start_index : start_index + _MAX_NAMES_PER_LINE]
            lines.append(BoldText(f"{label}: {', '.join(line_names)}"))
    return EntryText("Experience", [*lines, format_new_fighters(context.events)], EmbedColor.REWARD)


def format_new_fighters(events: Events) -> str:
    """Return a line naming the fighters that `events` added to the roster, or "" if there are none."""
    names = [listed.fighter.name for listed in filter_events(FighterListed, events)]
    if not names:
        return ""
    return truncate_text(f"New on the roster: {format_list(names)}", _MAX_NAME_LIST_LENGTH)


def describe_casualties(action: actions.RecordCasualties | actions.RollCasualties, context: RenderContext) -> EntryText:
    lines = [context.retinue.name, context.post_game_label]
    rolls = filter_events(Rolled, context.events)
    for index, outcome in enumerate(format_casualty_lines(action, context.events)):
        lines.append(BoldText(outcome))
        if rolls:
            lines += [f"{rolls[index].table}: {format_dice(rolls[index])}", SmallText(rolls[index].text)]
            lines.append(format_table_dice_notice(rolls[index]))
    return EntryText("Casualties", [*lines, format_unclaimed_gear(context)], EmbedColor.MISHAP)


def format_casualty_lines(action: actions.RecordCasualties | actions.RollCasualties, events: Events) -> Iterator[str]:
    """Yield one line per fighter with the casualty outcome in `events`, in order."""
    for index, fighter in enumerate(get_last_event(CasualtiesSettled, events).fighters):
        parts = []
        for edit in filter_events(FighterEdited, events):
            if edit.fighter.id == fighter.id:
                parts += [edit.added_note, CONDITION_LABELS[edit.condition] if edit.condition else ""]
        if isinstance(action, actions.RecordCasualties) and action.outcomes[index].died:
            parts = [action.outcomes[index].note, "died"]
        yield f"{fighter.name}: {', '.join(filter(None, parts)) or 'nothing lasting'}"


def describe_skipped_step(action: actions.SkipStep, context: RenderContext) -> EntryText:
    return EntryText(f"{action.step} skipped", [context.retinue.name, context.post_game_label])


def describe_fighter_choice(context: RenderContext) -> EntryText:
    chosen = filter_events(FighterChosen, context.events)
    if not chosen:
        name = get_last_event(ItemClosed, context.events).item.name
        return EntryText(name, [f"{context.retinue.name} has no survivors, so no fighter is affected"])
    item = chosen[0].item
    lines = [f"{context.retinue.name} chose a fighter", BoldText(f"▸ {format_pending_action(item)}")]
    if not filter_events(ItemClosed, context.events):
        lines.append("Open until it is resolved")
    lines.append(format_new_fighters(context.events))
    return EntryText(item.name, lines, EmbedColor.BONUS if item.effect.experience else EmbedColor.MISHAP)


def describe_item_resolution(action: actions.Resolve, context: RenderContext) -> EntryText:
    item = get_last_event(ItemClosed, context.events).item
    outcome = [action.note]
    for added in filter_events(GearAdded, context.events):
        outcome.append(f"{added.gear.name}, {format_location(added.holder)}")
    for removed in filter_events(FighterRemoved, context.events):
        outcome.append(f"{removed.fighter.name} died")
    for edit in filter_events(FighterEdited, context.events):
        if edit.condition:
            outcome.append(f"{edit.fighter.name} {CONDITION_LABELS[edit.condition]}")
    lines = [context.format_item_owner(item), "; ".join(filter(None, outcome)), format_unclaimed_gear(context)]
    return EntryText(f"{item.name} resolved", lines)
