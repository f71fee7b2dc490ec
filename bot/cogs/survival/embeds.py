"""Entry text for the Survival Roll and the other table rolls."""

from collections.abc import Iterator

from bot.cogs.battles.embeds import format_opponent_lines
from bot.cogs.scenarios.embeds import format_scenario_name
from bot.ui.entry_text import EntryText, RenderContext
from bot.ui.formatting import CONDITION_LABELS, format_battle_reference, format_pending_action
from bot.ui.markdown import BoldText, HeadingText, SmallText, format_balance_change
from bot.ui.replies import EmbedColor
from rules import limits
from rules.model.actions import Roll, RollLocation, Survive
from rules.model.campaign import Retinue
from rules.model.events import (
    Banked,
    BattleFought,
    Events,
    FighterEdited,
    ItemClosed,
    ItemOpened,
    Rolled,
    filter_events,
    get_last_event,
)
from rules.model.scenario import Scenario
from rules.tables.dice import BONUS_TOTAL, MISHAP_TOTAL, get_kept_indices
from rules.tables.ruleset import GENERIC_TABLE_NAME
from rules.text import format_count, format_list, format_signed, truncate_text


def format_dice(roll: Rolled) -> str:
    """Return the dice of `roll` in order, with the kept dice in brackets, and the calculation of the total."""
    kept_indices = get_kept_indices(roll.faces) if roll.reward else range(len(roll.faces))
    dice = " ".join(f"[{face}]" if index in kept_indices else str(face) for index, face in enumerate(roll.faces))
    if not roll.modifier:
        if len(roll.faces) == 1:
            return dice
        return f"{dice} = {roll.total}"
    if roll.natural_double:
        return f"{dice} = {roll.total}, natural doubles ignore the {format_signed(roll.modifier)}"
    if roll.dice.d66:  # a d66 modifier is an offset in results, not an addend
        return (
            f"{dice} = {roll.dice.get_natural_total(roll.faces)}, and {format_signed(roll.modifier)} makes {roll.total}"
        )
    modified_total = roll.dice.get_natural_total(roll.faces) + roll.modifier
    line = f"{dice} {format_signed(roll.modifier)} = {modified_total}"
    if modified_total != roll.total:  # The modified total was clamped to the table's range.
        line += f", read as {roll.total}"
    return line


def format_table_dice_notice(roll: Rolled) -> str:
    """Return the notice that `roll` used table dice, or "" if the bot rolled every die."""
    if not roll.typed:
        return ""
    bot_dice_count = len(roll.faces) - roll.typed
    if bot_dice_count:
        return f"Table dice, then {bot_dice_count} rolled by the bot"
    return "Table dice, not rolled by the bot"


def get_roll_heading(roll: Rolled, default_color: EmbedColor) -> tuple[str, EmbedColor]:
    """Return the title and color for `roll`. The color is `default_color` unless it is a Mishap or a Bonus."""
    name = roll.result or str(roll.total)
    if roll.natural_double == MISHAP_TOTAL:
        return f"💀 {_add_label('Mishap', name)}", EmbedColor.MISHAP
    if roll.natural_double == BONUS_TOTAL:
        return f"✨ {_add_label('Bonus', name)}", EmbedColor.BONUS
    return roll.result or f"Rolled {roll.total}", default_color


def _add_label(label: str, name: str) -> str:
    """Return `name` prefixed with `label`, unless it already contains the label."""
    return name if label.casefold() in name.casefold() else f"{label}: {name}"


def describe_survival_roll(action: Survive, context: RenderContext) -> EntryText:
    *location_rolls, roll = filter_events(Rolled, context.events)
    fought = get_last_event(BattleFought, context.events)
    summary = f"{context.retinue.name} {fought.result.description}"
    if roll.table == GENERIC_TABLE_NAME and not action.counts_as:
        summary += f", so rolled on the {GENERIC_TABLE_NAME} table"
    lines = [summary, format_scenario_name(action.scenario), *format_opponent_lines(action, context)]
    details = [f"Location roll: {format_dice(location_roll)}" for location_roll in location_rolls]
    scavengers = format_count(action.scavengers, "scavenger") if action.scavengers else "No scavengers"
    details.append(f"{scavengers}: {format_dice(roll)}")
    details.append(_format_scavenger_names(action, context))
    if action.kept_only:
        details.append(f"{format_table_dice_notice(roll)} (only the kept two)")
    else:
        details.append(format_table_dice_notice(roll))
    lines += map(SmallText, details)
    if action.last_season:
        lines.append("Last season's battle, so not in these standings")
    if action.counts_as:
        lines.append(f"Rewards kept from the {roll.table} table")
    lines.append(roll.text)

    lines += _format_rewards(context.events, action.scenario)
    if context.historical_retinue and context.after:
        lines += _format_effect_changes(context.historical_retinue, context.after)
        lines += _format_lapsed_lines(context.historical_retinue, context.after)
    title, color = get_roll_heading(roll, EmbedColor.REWARD)
    return EntryText(title, lines, color)


def _format_scavenger_names(action: Survive, context: RenderContext) -> str:
    fighters = filter(None, map(context.retinue.find_fighter, action.scavenger_ids))
    names = [fighter.name for fighter in fighters]
    return truncate_text(f"Scavenged: {format_list(names)}", limits.MAX_NOTE_LENGTH) if names else ""


def _format_rewards(events: Events, scenario: Scenario | None) -> Iterator[str]:
    """Yield a line for each reward banked and each item opened in the Survival Roll's `events`."""
    items = [opened.item for opened in filter_events(ItemOpened, events)]
    changes_by_source = {banked.source: format_balance_change(banked) for banked in filter_events(Banked, events)}
    if changes_by_source["survival"]:
        yield HeadingText(f"Survival: {changes_by_source['survival']}")
    elif not items:
        yield HeadingText("Survival: no reward")
    if "scenario" in changes_by_source:
        yield BoldText(f"{scenario.name if scenario else 'Scenario'}: {changes_by_source['scenario']}")
    for item in items:
        yield BoldText(f"▸ {format_pending_action(item)}")


def _format_effect_changes(before: Retinue, after: Retinue) -> Iterator[str]:
    """Yield a line for each effect that the battle ends, and for each condition that waits for another battle."""
    for fighter, fighter_after in zip(before.fighters, after.fighters, strict=True):
        for condition in dict.fromkeys(fighter.conditions):
            if condition in fighter_after.conditions:
                yield f"By the battles' dates, {fighter.name} still {CONDITION_LABELS[condition]}"
            elif condition == "misses battle":
                yield f"Ended: {fighter.name} sat this battle out, and is back"
            else:
                yield f"Ended: Sa −1 on {fighter.name}"
    for item in before.items_expiring_at_next_battle:
        if item not in after.items:
            yield f"Ended: {item.name}, with no fighter chosen"


def _format_lapsed_lines(before: Retinue, after: Retinue) -> Iterator[str]:
    """Yield a line for each item or step in `before` that a size limit evicted from `after`."""
    open_item_ids = {item.id for item in after.items}
    for item in before.items:
        if item.id not in open_item_ids and not item.effect.condition:
            yield f"Lapsed: {item.name}, as only {limits.MAX_OPEN_ITEMS} items stay open"
    if len(after.earlier_post_games) < limits.MAX_UNFINISHED_POST_GAMES:
        return
    assert after.post_game.battle
    for post_game, step in before.get_pending_steps():
        if not after.find_post_game(post_game.key):
            battle = format_battle_reference(post_game, after.post_game.battle.season)
            yield f"Lapsed: {step} for {battle}, as only {limits.MAX_UNFINISHED_POST_GAMES} earlier battles stay open"


def describe_location_roll(action: RollLocation, context: RenderContext) -> EntryText:
    roll = get_last_event(Rolled, context.events)
    options = [(name, name) for name in action.among]
    if action.table:
        is_uniform = action.table.dice.count == 1 and all(row.low == row.high for row in action.table.rows)
        options = [(row.name, row.name if is_uniform else f"{row.range_label} {row.name}") for row in action.table.rows]
    labels = [f"{label} (no Survival table)" if name in action.unknown else label for name, label in options]
    options_line = f"Among {format_list(labels)}" if labels else ""
    return EntryText(roll.result, [f"{roll.table}, {roll.dice}: {format_dice(roll)}", options_line, roll.text])


def describe_generic_roll(action: Roll, context: RenderContext) -> EntryText:
    roll = get_last_event(Rolled, context.events)
    title, color = get_roll_heading(roll, EmbedColor.PLAIN)
    purpose = ": ".join(filter(None, [context.before.name if context.before else "", action.note]))
    return EntryText(
        title, [purpose, f"{roll.table}: {format_dice(roll)}", format_table_dice_notice(roll), roll.text], color
    )


def describe_item_roll(context: RenderContext) -> EntryText:
    roll = get_last_event(Rolled, context.events)
    item = get_last_event(ItemClosed, context.events).item
    item_owner = context.format_item_owner(item)
    title, color = get_roll_heading(roll, EmbedColor.PLAIN)
    lines = [
        f"{item_owner}, after {item.name}",
        f"{roll.table}: {format_dice(roll)}",
        format_table_dice_notice(roll),
        roll.text,
    ]
    for edit in filter_events(FighterEdited, context.events):
        if edit.condition:
            lines.append(BoldText(f"▸ {edit.fighter.name} {CONDITION_LABELS[edit.condition]}"))
    return EntryText(title, lines, color)
