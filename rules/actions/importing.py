"""The handler that imports a retinue from a spreadsheet. It only adds, and never overwrites what the ledger has."""

from collections.abc import Iterator

from rules import limits
from rules.actions.fighters import create_fighters
from rules.actions.gear import build_added_gear
from rules.actions.retinues import validate_edit, validate_opening_record
from rules.errors import ActionRejectedError
from rules.model.actions import ImportedFighter, ImportRetinue
from rules.model.campaign import Retinue
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, FighterEdited, FighterListed, RetinueEdited
from rules.model.gear import count_items
from rules.model.roster import STASH, FighterRef
from rules.text import normalize_name


class NothingToImportError(ActionRejectedError):
    """The retinue already has everything that the import would add."""


def import_retinue(action: ImportRetinue, context: RuleContext) -> list[AnyEvent]:
    new_stash = [gear for gear in action.stash if is_stash_item_importable(context.retinue, gear.name)]
    events: list[AnyEvent] = [
        *_build_retinue_events(action, context),
        *_build_roster_events(action, context),
        *build_added_gear(new_stash, STASH),
    ]
    if not events:
        raise NothingToImportError(f"{context.retinue.name} has nothing new in that file, so nothing was imported.")
    return events


def can_import_treasury(retinue: Retinue) -> bool:
    """Return whether `retinue` has no treasury that a file's amounts could already include."""
    return not (retinue.opening_balance or retinue.crowns or retinue.relics or retinue.post_game.battle)


def can_import_record(retinue: Retinue) -> bool:
    """Return whether `retinue` has no result that a file's record could already include."""
    return not (retinue.opening_record or retinue.post_game.battle)


def is_fighter_importable(retinue: Retinue, name: str) -> bool:
    """Return whether `name` is new to `retinue`, or is a fighter who has only a name and was never imported."""
    if normalize_name(name) in retinue.imported_fighter_keys:
        return False  # this also covers a fighter who has since died or been renamed
    fighter = retinue.find_fighter(name)
    return not fighter or not (fighter.experience or fighter.cost is not None or fighter.gear or fighter.note)


def is_stash_item_importable(retinue: Retinue, name: str) -> bool:
    """Return whether `name` is new to the Stash of `retinue`. A `/roster` workbook lists unclaimed gear there too."""
    is_held = count_items((*retinue.stash, *retinue.unclaimed_gear), name)
    return not is_held and normalize_name(name) not in retinue.imported_stash_keys


def _build_retinue_events(action: ImportRetinue, context: RuleContext) -> Iterator[AnyEvent]:
    retinue = context.retinue
    limits.validate_range("Crowns", action.crowns)
    limits.validate_range("Relics", action.relics)
    limits.validate_range("Roster Cost", action.roster_cost or 0)
    has_balance = bool(action.crowns or action.relics) and can_import_treasury(retinue)
    edit = RetinueEdited(
        name=limits.validate_name(action.name) if action.name else None,
        roster_cost=action.roster_cost if retinue.roster_cost is None else None,
        opening_balance=True if has_balance else None,
        opening_record=validate_opening_record(action.record) if can_import_record(retinue) else None,
    )
    if edit != RetinueEdited():
        yield validate_edit(context, edit)
    if has_balance:
        yield Banked(crowns=action.crowns, relics=action.relics)


def _build_roster_events(action: ImportRetinue, context: RuleContext) -> Iterator[AnyEvent]:
    retinue = context.retinue
    rows = [row for row in action.fighters if is_fighter_importable(retinue, row.name)]
    new_fighters = iter(create_fighters(context, [row.name for row in rows if not retinue.find_fighter(row.name)]))
    for row in rows:
        fighter = retinue.find_fighter(row.name)
        if not fighter:
            fighter = next(new_fighters)
            yield FighterListed(fighter=fighter.ref)
        yield from _build_fighter_events(row, fighter.ref)


def _build_fighter_events(row: ImportedFighter, fighter: FighterRef) -> Iterator[AnyEvent]:
    limits.validate_range("Experience", row.experience)
    limits.validate_range("The cost", row.cost or 0)
    limits.validate_range("The length of a fighter's notes", len(row.note), 0, limits.MAX_FIGHTER_NOTES_LENGTH)
    edit = FighterEdited(fighter=fighter, experience=row.experience, cost=row.cost, note=row.note or None)
    if edit != FighterEdited(fighter=fighter):
        yield edit
    yield from build_added_gear(row.gear, fighter)
