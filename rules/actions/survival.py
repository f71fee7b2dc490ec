"""The Survival Roll."""

from collections.abc import Iterator

from rules import limits
from rules.actions.rolls import look_up_roll
from rules.actions.scenarios import settle_location
from rules.battles.seats import get_played_at
from rules.errors import ActionRejectedError
from rules.model.actions import Survive
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Banked, BattleFought, BattleOpened, ItemOpened, SeatFilled
from rules.model.roster import OpenItem, get_row_effects
from rules.tables.dice import Faces
from rules.tables.results import Result
from rules.tables.ruleset import Ruleset, Table, find_table
from rules.text import format_count


def count_scavengers(scavengers: int | None, table_dice: Faces) -> int:
    """Return the scavenger count. `table_dice` is the whole pool, or may be the kept two if `scavengers` is set."""
    if scavengers is None:
        return len(table_dice) - 2
    if len(table_dice) not in (0, 2, scavengers + 2):
        raise ActionRejectedError(
            f"With {format_count(scavengers, 'scavenger')} the pool is {scavengers + 2} dice, not {len(table_dice)}. "
            "Type the whole pool, or just the two that you kept."
        )
    return scavengers


def has_only_kept_dice(table_dice: Faces, scavengers: int) -> bool:
    """Return whether `table_dice` is only the kept two of a larger pool."""
    return len(table_dice) == 2 and scavengers > 0


def roll_survival(roll: Survive, context: RuleContext) -> Iterator[AnyEvent]:
    """Roll the pool on the table for `roll.result`, and bank the row and scenario rewards."""
    limits.validate_range("Scavengers", roll.scavengers, 0, limits.MAX_SCAVENGERS)
    rewards = roll.scenario_rewards
    limits.validate_range("Scenario Relics", rewards.relics)
    limits.validate_range("Scenario Crowns", rewards.crowns)
    rules = context.campaign.rules
    result = roll.result
    if result.outcome == "won" and result.location is None:
        location, location_rolls = settle_location(roll.scenario, context)
        result = Result("won", location)
        yield from location_rolls
    table = _get_survival_table(rules, result)
    span = None
    if context.format_version >= 3:
        played_at = get_played_at(
            context.campaign.battles.by_entry_id.get(roll.battle or 0), roll.days_ago, context.now
        )
        span = context.campaign.get_condition_span(context.retinue, played_at)
        if roll.battle:
            yield SeatFilled(battle=roll.battle, added_sides=roll.opponents)
        else:
            yield BattleOpened(sides=(context.retinue.side, *roll.opponents), played_at=played_at)
            yield SeatFilled(battle=context.build_id(0))
    yield BattleFought(result=roll.counts_as or result, span=span)

    pool_size = 2 if roll.kept_only else 2 + roll.scavengers
    table_faces = roll.table_dice[:pool_size]
    faces = table_faces + context.dice_cache.roll_faces("pool", pool_size - len(table_faces))
    rolled, row = look_up_roll(table, faces, roll.modifier, typed_count=len(table_faces))
    yield rolled
    yield Banked(crowns=row.crowns, relics=row.relics, source="survival")
    if rewards.crowns or rewards.relics:
        yield Banked(crowns=rewards.crowns, relics=rewards.relics, source="scenario")
    for position, effect in enumerate(get_row_effects(row), 1):
        yield ItemOpened(OpenItem(id=context.build_id(position), name=row.name, effect=effect))


def _get_survival_table(rules: Ruleset, result: Result) -> Table:
    """Return the location's table if `result` is a win, and otherwise the Generic table."""
    if not result.location:
        return rules.generic
    table = find_table(rules.locations, result.location)
    if not table:
        raise ActionRejectedError(f"{result.location} is no longer one of this campaign's locations.")
    return table
