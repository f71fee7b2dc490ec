"""Rolling on a table, and the rolls that belong to no retinue."""

from collections.abc import Iterator, Sequence

from rules import limits
from rules.errors import ActionRejectedError
from rules.model.actions import Roll, RollLocation
from rules.model.context import RuleContext
from rules.model.events import AnyEvent, Rolled
from rules.tables.dice import TWO_D6, Dice, DiceRollCache, Faces, RollPurpose, get_reward_total, parse_roll
from rules.tables.locations import parse_location_table
from rules.tables.ruleset import BATTLEFIELD_TABLE_NAME, Row, Ruleset, Table, find_table
from rules.text import normalize_name, normalize_whitespace, truncate_text

REWARD_ROLL_NAME = "Reward Roll"


def look_up_roll(table: Table, faces: Faces, modifier: int = 0, typed_count: int = 0) -> tuple[Rolled, Row]:
    """Return the event and row for `faces` on `table`. The first `typed_count` faces are table dice."""
    total = table.get_total(table.dice.get_natural_total(faces), limits.validate_modifier(modifier))
    row = table.get_row(total)
    rolled = Rolled(
        table=table.name,
        faces=faces,
        total=total,
        result=row.name,
        text=row.text,
        dice=table.dice,
        reward=table.reward,
        modifier=modifier,
        typed=typed_count,
    )
    return rolled, row


def roll_on_table(table: Table, dice_cache: DiceRollCache, purpose: RollPurpose = "pool") -> Rolled:
    rolled, _ = look_up_roll(table, dice_cache.roll_faces(purpose, table.dice.count, table.dice.sides))
    return rolled


def parse_location_action(among: str, rules: Ruleset) -> RollLocation:
    """Return the action for the `among` option of `/location`, a list of names or a printed table."""
    table = parse_location_table(among, rules)
    if table is rules.battlefield:
        return RollLocation()
    names = dict.fromkeys(row.name for row in table.rows)
    return RollLocation(table=table, unknown=tuple(name for name in names if not find_table(rules.locations, name)))


def roll_location(roll: RollLocation, context: RuleContext) -> Iterator[AnyEvent]:
    rules = context.campaign.rules
    table = roll.table or rules.battlefield
    if roll.among:
        table = _build_uniform_table(roll.among, rules)
    yield roll_on_table(table, context.dice_cache, "location")


def _build_uniform_table(names: Sequence[str], rules: Ruleset) -> Table:
    """Return a scenario's location table with one die face for each of `names`."""
    limits.validate_range("The number of locations", len(names), 2, limits.MAX_LOCATIONS)
    rows = []
    for face, name in enumerate(names, 1):
        location = find_table(rules.locations, name)
        rows.append(Row(low=face, high=face, name=location.name if location else limits.validate_name(name)))
    return Table(name=BATTLEFIELD_TABLE_NAME, rows=tuple(rows), dice=Dice(count=1, sides=len(rows)))


def parse_roll_action(what: str, modifier: int, note: str, table_dice: str | None, rules: Ruleset) -> Roll:
    """Return the action for the `/roll` options. A modifier written in `what` is added to `modifier`."""
    if not find_table(rules.house, what):
        dice_and_modifier = parse_roll(what)
        if dice_and_modifier:
            what = str(dice_and_modifier[0])
            modifier += dice_and_modifier[1]
    faces = () if table_dice is None else resolve_dice(what, rules).parse_faces(table_dice)
    return Roll(what=what, modifier=modifier, note=note, table_dice=faces)


def resolve_dice(what: str, rules: Ruleset) -> Dice:
    """Return the dice for `what`: a house table name, a Reward Roll or dice notation."""
    table = find_table(rules.house, what)
    if table:
        return table.dice
    dice = TWO_D6 if _is_reward_roll(what) else Dice.from_notation(what)
    if not dice:
        raise ActionRejectedError(
            f"“{truncate_text(normalize_whitespace(what), 60)}” is neither dice, "
            "like d6 or 2d6+1, nor one of your house tables. "
            "The rulebook's tables are rolled with /survive, /market and /location."
        )
    return dice


def _is_reward_roll(what: str) -> bool:
    return normalize_name(what) in ("", "reward", normalize_name(REWARD_ROLL_NAME))


def roll_dice(roll: Roll, context: RuleContext) -> Iterator[AnyEvent]:
    """Make `roll` on a house table, as a Reward Roll or with plain dice. Nothing is banked."""
    limits.validate_note(roll.note)
    modifier = limits.validate_modifier(roll.modifier)
    rules = context.campaign.rules
    dice = resolve_dice(roll.what, rules)
    faces = roll.table_dice or context.dice_cache.roll_faces("pool", dice.count, dice.sides)
    typed_count = len(roll.table_dice)
    table = find_table(rules.house, roll.what)
    if table:
        rolled, _ = look_up_roll(table, faces, modifier, typed_count)
        yield rolled
    elif _is_reward_roll(roll.what):
        total = get_reward_total(sum(faces), modifier)
        yield Rolled(
            table=REWARD_ROLL_NAME, faces=faces, total=total, reward=True, modifier=modifier, typed=typed_count
        )
    else:
        total = dice.apply_modifier(dice.get_natural_total(faces), modifier)
        yield Rolled(table=str(dice), faces=faces, total=total, dice=dice, modifier=modifier, typed=typed_count)
