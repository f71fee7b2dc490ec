"""Handlers for the open items that a Survival Roll creates."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.fighters import build_outcome_events, check_name_unambiguous, create_fighters, get_roster_names
from rules.actions.gear import build_added_gear, get_holder
from rules.actions.rolls import look_up_roll
from rules.errors import ActionRejectedError
from rules.model.actions import ChooseFighter, Resolve, RollForItem
from rules.model.campaign import Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, FighterChosen, FighterEdited, FighterListed, ItemClosed
from rules.model.gear import Gear
from rules.model.roster import Fighter, OpenItem
from rules.tables.ruleset import Ruleset, Table, find_table


def get_unassigned_item(retinue: Retinue, item_id: int) -> OpenItem:
    """Return the open item with `item_id`. Reject the action unless it is awaiting a fighter."""
    item = retinue.get_item(item_id)
    if not item.is_awaiting_fighter:
        raise ActionRejectedError(f"{item.name} needs no fighter chosen now.\n/treasury shows what is left to do.")
    return item


def get_resolvable_item(retinue: Retinue, item_id: int) -> OpenItem:
    """Return the open item with `item_id`. Reject the action if it is awaiting a fighter."""
    item = retinue.get_item(item_id)
    if item.is_awaiting_fighter:
        raise ActionRejectedError(f"Choose a fighter for {item.name} first, from /treasury.")
    return item


def find_item_fighter(retinue: Retinue, item: OpenItem) -> Fighter | None:
    """Return the fighter assigned to `item`, or None if there is none on the roster of `retinue`."""
    return retinue.find_fighter(item.fighter.id) if item.fighter else None


def find_item_table(rules: Ruleset, item: OpenItem) -> Table | None:
    """Return the house table that `item` requires a roll on, or None if there is none in `rules`."""
    if not item.effect.roll_on:
        return None
    return find_table(rules.house, item.effect.roll_on)


def get_item_table(rules: Ruleset, item: OpenItem) -> Table:
    """Return the table that `item` sends its fighter to. Reject the action if it is not loaded."""
    table = find_item_table(rules, item)
    if not table:
        raise ActionRejectedError(
            "That table is no longer loaded.\nRoll at the table, then press Resolve in /treasury."
        )
    return table


def is_mishap_for_new_fighter(retinue: Retinue, choice: ChooseFighter) -> bool:
    """Return whether `choice` gives a harmful item to a fighter who was not on a whole roster when it was rolled."""
    item = next((item for item in retinue.items if item.id == choice.item), None)
    if not item or not item.effect.is_harmful or choice.fighter is None:
        return False
    fighter = retinue.find_fighter(choice.fighter)
    if not fighter:
        return retinue.has_full_roster
    post_game = retinue.find_post_game_for_item(item)
    return post_game is not None and post_game.had_roster and fighter.id > item.id


def choose_fighter(choice: ChooseFighter, context: RuleContext) -> Iterator[AnyEvent]:
    item = get_unassigned_item(context.retinue, choice.item)
    if choice.fighter is None:
        if item.had_scavengers:
            raise ActionRejectedError("That roll had scavengers, so someone survived. Choose a fighter.")
        yield ItemClosed(item)
        return
    if isinstance(choice.fighter, str) and not context.retinue.find_fighter(choice.fighter):
        check_name_unambiguous(choice.fighter, get_roster_names(context.retinue))
        [fighter] = create_fighters(context, [choice.fighter])
        yield FighterListed(fighter.ref)
    else:
        fighter = context.retinue.get_fighter(choice.fighter)

    effect = item.effect
    item = replace(item, fighter=fighter.ref)
    yield FighterChosen(item)
    if effect.experience or effect.condition:
        yield FighterEdited(fighter=fighter.ref, experience=effect.experience, condition=effect.condition)
    if not (effect.roll_on or effect.ordeal):
        yield ItemClosed(item)


def resolve_item(resolve: Resolve, context: RuleContext) -> Iterator[AnyEvent]:
    limits.validate_note(resolve.note)
    item = get_resolvable_item(context.retinue, resolve.item)
    yield ItemClosed(item)
    if resolve.gear:
        yield from build_added_gear([Gear(name=resolve.gear, price=0)], get_holder(context.retinue, resolve.carrier))
    elif resolve.carrier:
        raise ActionRejectedError("Name the item that the fighter carries.")
    fighter = find_item_fighter(context.retinue, item)
    if fighter:
        yield from build_outcome_events(fighter, resolve)


def roll_for_item(roll: RollForItem, context: RuleContext) -> Iterator[AnyEvent]:
    item = get_resolvable_item(context.retinue, roll.item)
    table = get_item_table(context.campaign.rules, item)
    faces = roll.table_dice or context.dice_cache.roll_faces("pool", table.dice.count, table.dice.sides)
    rolled, row = look_up_roll(table, faces, roll.modifier, typed_count=len(roll.table_dice))
    yield rolled
    if row.condition and item.fighter:
        yield FighterEdited(fighter=item.fighter, condition=row.condition)
    yield ItemClosed(item)
