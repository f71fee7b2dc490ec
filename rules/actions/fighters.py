"""Handlers that add, edit and remove fighters."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rules import limits
from rules.actions.rolls import look_up_roll
from rules.errors import ActionRejectedError
from rules.model.actions import AddFighters, AdvanceFighter, Casualty, EditFighter, Recruit, RemoveFighter, Resolve
from rules.model.campaign import Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, FighterEdited, FighterListed, FighterRemoved
from rules.model.roster import Fighter
from rules.names import find_numbered_names, number_duplicate_names
from rules.tables.ruleset import Ruleset, Table, find_table
from rules.text import format_list, normalize_name, truncate_text


def create_fighters(context: RuleContext, names: Iterable[str]) -> list[Fighter]:
    """Return a new fighter for each of `names`. Reject a duplicate name or a full roster."""
    retinue = context.retinue
    new_fighters = []
    for position, name in enumerate(names, 1):
        if len(retinue.fighters) >= limits.MAX_FIGHTERS:
            raise ActionRejectedError(
                f"A roster holds {limits.MAX_FIGHTERS} fighters at most.\n/fighter remove makes room."
            )
        fighter = Fighter(id=context.build_id(position), name=_validate_unique_name(retinue, name))
        new_fighters.append(fighter)
        retinue = replace(retinue, fighters=(*retinue.fighters, fighter))
    return new_fighters


def get_roster_names(retinue: Retinue) -> list[str]:
    return [fighter.name for fighter in retinue.fighters]


def check_name_unambiguous(text: str, names: Iterable[str]) -> None:
    """Reject `text` if `names` has numbered variants of it, such as Warrior 1 and Warrior 2 for "Warrior"."""
    matches = find_numbered_names(text, names)
    if matches:
        raise ActionRejectedError(
            f"“{truncate_text(text, 60)}” could be {format_list(matches, 'or')}. Give the number too."
        )


def _validate_unique_name(retinue: Retinue, text: str, renamed_fighter: Fighter | None = None) -> str:
    """Return `text` as a valid name. Reject it if a fighter other than `renamed_fighter` has it."""
    name = limits.validate_name(text)
    other = retinue.find_fighter(name)
    if other and other != renamed_fighter:
        raise ActionRejectedError(
            f"{retinue.name} cannot have two fighters called {other.name}.\nTry “{other.name} 2”."
        )
    return name


def add_fighters(add: AddFighters, context: RuleContext) -> Iterator[AnyEvent]:
    if not add.names:
        raise ActionRejectedError("Give at least one name.\nPut commas between several.")
    for fighter in create_fighters(context, number_duplicate_names(add.names, get_roster_names(context.retinue))):
        yield FighterListed(fighter=fighter.ref)


def recruit_fighter(recruit: Recruit, context: RuleContext) -> Iterator[AnyEvent]:
    limits.validate_range("The cost", recruit.cost)
    [fighter] = create_fighters(context, [recruit.name])
    yield FighterListed(fighter=fighter.ref, recruited=True)
    yield Banked(crowns=-recruit.cost)


def edit_fighter(edit: EditFighter, context: RuleContext) -> Iterator[AnyEvent]:
    fighter = context.retinue.get_fighter(edit.fighter)
    if edit == EditFighter(fighter=edit.fighter):
        raise ActionRejectedError("Say what to change: name, note, remove_note, experience, cost or misses_battle.")
    limits.validate_range("A change in Experience", edit.experience, -limits.MAX_AMOUNT)
    _check_experience(fighter, -edit.experience)
    change = FighterEdited(fighter=fighter.ref, experience=edit.experience)
    if edit.name is not None:
        change = replace(change, name=_validate_unique_name(context.retinue, edit.name, fighter))
    if edit.cost is not None:
        change = replace(change, cost=limits.validate_range("The cost", edit.cost))
    if edit.note is not None:
        note = limits.validate_note(edit.note)
        change = replace(change, note="" if note == "-" else note)  # format 1 stores a clearing as it was typed
    if edit.remove_note:
        change = replace(change, removed_note=_resolve_note(fighter, edit.remove_note))
    if edit.add_note:
        change = replace(change, added_note=validate_new_note(fighter, edit.add_note))
    if edit.misses_battle is True:
        change = replace(change, condition="misses battle")
    elif edit.misses_battle is False:
        change = replace(change, ended_condition="misses battle")
    yield change


def _check_experience(fighter: Fighter, required: int) -> None:
    if fighter.experience < required:
        raise ActionRejectedError(f"{fighter.name} has {fighter.experience:,} Experience, and this needs {required:,}.")


def find_advancement_table(rules: Ruleset) -> Table | None:
    return find_table(rules.house, "Advancement")


def advance_fighter(advance: AdvanceFighter, context: RuleContext) -> Iterator[AnyEvent]:
    """Spend the Experience in `advance`, whose cost is not built in, and note its typed or rolled result."""
    fighter = context.retinue.get_fighter(advance.fighter)
    limits.validate_range("Experience", advance.experience)
    _check_experience(fighter, advance.experience)
    change = FighterEdited(fighter=fighter.ref, experience=-advance.experience)
    if advance.result:
        yield replace(change, added_note=validate_new_note(fighter, advance.result))
        return
    table = find_advancement_table(context.campaign.rules)
    if not table:
        raise ActionRejectedError(
            "No Advancement table is loaded, so give the result.\nA moderator can load one with /campaign tables."
        )
    # Checked before the roll, because a rejection that depended on the dice would allow a reroll.
    validate_new_note(fighter, max((row.name for row in table.rows), key=len))
    faces = context.dice_cache.roll_faces("pool", table.dice.count, table.dice.sides)
    rolled, row = look_up_roll(table, faces, 0, typed_count=0)
    yield rolled
    yield replace(change, added_note=row.name, condition=row.condition)


def get_excused_fighter(retinue: Retinue, edit: EditFighter) -> Fighter | None:
    """Return the fighter whose missed battle `edit` clears, if there is one."""
    fighter = retinue.find_fighter(edit.fighter)
    if fighter and edit.misses_battle is False and "misses battle" in fighter.conditions:
        return fighter
    return None


def validate_new_note(fighter: Fighter, text: str) -> str:
    """Return `text` as a valid note. Reject it if the notes of `fighter` would exceed the maximum length."""
    note = limits.validate_note(text, required=True)
    if len(fighter.note) + len(note) > limits.MAX_FIGHTER_NOTES_LENGTH:
        raise ActionRejectedError(
            f"The notes on {fighter.name} hold {limits.MAX_FIGHTER_NOTES_LENGTH:,} characters at most.\n"
            "/fighter edit with remove_note makes room."
        )
    return note


def build_outcome_events(fighter: Fighter, outcome: Casualty | Resolve) -> Iterator[AnyEvent]:
    """Yield the events that apply the player-entered `outcome`, whose rules are not built in, to `fighter`."""
    note = limits.validate_note(outcome.note)
    if outcome.died and outcome.misses_battle:
        raise ActionRejectedError(f"{fighter.name} cannot both die and miss the next battle. Choose one.")
    if outcome.died:
        yield FighterRemoved(fighter=fighter.ref)
        return
    if note:
        yield FighterEdited(fighter=fighter.ref, added_note=validate_new_note(fighter, note))
    if outcome.misses_battle:
        yield FighterEdited(fighter=fighter.ref, condition="misses battle")


def _resolve_note(fighter: Fighter, text: str) -> str:
    """Return the note of `fighter` that equals `text`, or else the only one with that prefix."""
    normalized_text = normalize_name(text.removesuffix("…"))
    matches = {note for note in fighter.notes if normalize_name(note) == normalized_text}
    if not matches:
        matches = {note for note in fighter.notes if normalize_name(note).startswith(normalized_text)}
    if len(matches) != 1:
        raise ActionRejectedError(
            f"{fighter.name} has no one note like “{truncate_text(text, 60)}”.\nPick it from the list as you type."
        )
    return matches.pop()


def remove_fighter(remove: RemoveFighter, context: RuleContext) -> Iterator[AnyEvent]:
    limits.validate_note(remove.note)
    yield FighterRemoved(fighter=context.retinue.get_fighter(remove.fighter).ref)
