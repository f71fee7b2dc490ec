"""Read one table of a tables file: its dice and its rows."""

import re
from typing import Any

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.dice import TWO_D6, Dice, normalize_notation
from rules.tables.house.errors import ErrorCollector, Line
from rules.tables.house.schema import convert_value, index_by_key
from rules.tables.house.syntax import Node
from rules.tables.locations import find_location
from rules.tables.roll_ranges import (
    RollRange,
    find_gaps,
    find_overlap,
    infer_totals,
    parse_roll_ranges,
    validate_roll_range,
)
from rules.tables.ruleset import Row, Ruleset, Table

_ROW_KEYS = {
    "survival": ("name", "text", "relics", "crowns", "experience", "condition", "roll_on", "ordeal", "claim"),
    "market": ("name", "text", "allowance", "surcharge", "loss"),
    "battlefield": ("name", "text"),
    "table": ("name", "text", "condition"),
}
_REWARD_SECTIONS = ("survival", "market")  # always read by the Reward Roll Rule
_ROLL_KEY = re.compile(r"[\d<>≤≥]")


def read_table(heading: Node, name: str, section: str, rules: Ruleset, errors: ErrorCollector) -> Table:
    """Return the valid part of the table under `heading`, and record the rest in `errors`."""
    row_nodes = [node for node in heading.children if _ROLL_KEY.match(normalize_notation(node.key))]
    option_nodes = [node for node in heading.children if not _ROLL_KEY.match(normalize_notation(node.key))]
    dice, reward = _read_options(heading, option_nodes, section, errors)
    if not 1 <= len(row_nodes) <= limits.MAX_TABLE_ROWS:
        errors.add_error(
            heading.line, f'A table needs from 1 to {limits.MAX_TABLE_ROWS} rows under its heading, like 2-4 = "Rain".'
        )
        return Table(name=name, rows=())

    totals = dice.totals if dice else infer_totals([node.key for node in row_nodes])
    ranges: list[tuple[RollRange, Line]] = []
    rows = []
    for node in row_nodes:
        fields = _read_fields(node, section, rules, errors)
        with errors.capture_rejection(node.line):
            for roll_range in parse_roll_ranges(node.key, totals):
                for earlier_range, line in ranges:
                    if overlap := find_overlap(roll_range, earlier_range):
                        errors.add_error(
                            node.line, f"Line {line.number} already covers {overlap}. Give each roll one row."
                        )
                        break
                ranges.append((roll_range, node.line))
                rows.append(Row(low=roll_range.low, high=roll_range.high, **fields))
                if dice:
                    validate_roll_range(roll_range, dice)
        if len(rows) > limits.MAX_TABLE_ROWS:
            errors.add_error(
                heading.line, f"A table has {limits.MAX_TABLE_ROWS} rows at most, and a row for 1,3 counts as two."
            )
            return Table(name=name, rows=())
    for gap in find_gaps([roll_range for roll_range, _ in ranges], totals):
        errors.add_error(heading.line, f"There is a gap: no row covers {gap}. Add a row, or widen one.")
    rows.sort(key=lambda row: row.low)
    return Table(name=name, rows=tuple(rows), dice=dice or TWO_D6, reward=reward)


def _read_options(heading: Node, nodes: list[Node], section: str, errors: ErrorCollector) -> tuple[Dice | None, bool]:
    """Return the table's dice, or None if they are missing or invalid, and whether it uses the Reward Roll Rule."""
    options = index_by_key(nodes, ("dice", "reward"), errors)
    reward = section in _REWARD_SECTIONS
    if node := options.get("reward"):
        with errors.capture_rejection(node.line):
            if convert_value("reward", node.value):
                reward = True
            elif reward:
                raise ActionRejectedError("This table is always read by the Reward Roll Rule. Remove this line.")
    if node := options.get("dice"):
        with errors.capture_rejection(node.line):
            dice = Dice.from_notation(str(node.value))
            if not dice:
                raise ActionRejectedError('Give one kind of dice and no modifier, like "d6", "2d6", "d66" or "d%".')
            if reward and dice != TWO_D6:
                raise ActionRejectedError(f"This table is read by the Reward Roll Rule, which uses 2d6, not {dice}.")
            return dice, reward
    elif section in _REWARD_SECTIONS:
        return TWO_D6, reward
    else:
        errors.add_error(heading.line, 'Say which dice it uses on the next line, like dice = "2d6".')
    return None, reward


def _read_fields(row: Node, section: str, rules: Ruleset, errors: ErrorCollector) -> dict[str, Any]:
    """Return the valid fields of `row`. A row that is only a string is its name."""
    children = row.children if row.value is None else [Node(key="name", line=row.line, value=row.value)]
    nodes = index_by_key(children, _ROW_KEYS[section], errors)
    if "name" not in nodes:
        errors.add_error(row.line, 'The row needs a name, like name = "Empty Road".')
    fields: dict[str, Any] = {"name": ""}
    for key, node in nodes.items():
        with errors.capture_rejection(node.line):
            fields[key] = convert_value(key, node.value)
    if section == "battlefield" and (name := fields["name"]):
        fields["name"] = find_location(name, rules)
        if not fields["name"]:
            errors.add_error(row.line, f'No location has that name. Correct it, or add a [survival."{name}"] table.')
    return fields
