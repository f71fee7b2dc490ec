"""Write a ruleset as a commented file for a group to edit."""

import json
from collections.abc import Iterator

from msgspec import to_builtins

from rules.tables.ruleset import Ruleset, Table

_PRICES_COMMENT = """\
# Your campaign's tables. Edit this in any plain text editor, then load it with /campaign tables.
# Lines that start with # are notes. Whatever you delete goes back to the rulebook's version.

# What 1, 2, 3 ... Relics fetch when sold together."""

_SURVIVAL_COMMENT = """
# Survival tables. To add a location, copy a table and change the name in its heading.
# Every roll from 2 to 12 needs exactly one row. Besides its name, a row can have:
#   relics = 1, crowns = 15         banked at once
#   experience = 1                  a chosen fighter gains it
#   condition = "misses battle"     or "Sa -1"; on a chosen fighter, until the next battle
#   roll_on = "Doom Table"          a chosen fighter rolls on that table
#   ordeal = "takes 2 Might hits"   anything else that a chosen fighter resolves at the table
#   claim = "a lantern"             something that the retinue gains
#   text = "The floor gives way."   shown on the card"""

_BATTLEFIELD_COMMENT = """
# The Battlefield Location Table. Each row names a Survival table above. Any dice will do."""

_MARKET_COMMENT = """
# The Shadow Market. Allowance is the number of items that may be bought, or "any".
# Surcharge (on each item) and loss are Crowns, multiplied by a d6."""

_HOUSE_COMMENT = """
# Tables of your own, for /roll and /odds. A row has a name, and text if you like.
# On a Casualty Table or Doom Table, it can also have a condition for the fighter who rolled.
# Add reward = true to read 2d6 by the Reward Roll Rule. Remove the # marks to try this one:
# [table."Camp Weather"]
# dice = "d6"
# 1-2  = { name = "Drizzle", text = "Nobody sleeps well." }
# 3-6  = { name = "Clear Skies" }"""


def format_heading(table: Table, rules: Ruleset) -> str:
    """Return the heading under which a file defines `table`, one of the tables of `rules`."""
    if table is rules.market:
        return "[market]"
    if table is rules.battlefield:
        return "[battlefield]"
    section = "survival" if table in rules.survival_tables else "table"
    return f"[{section}.{_format_value(table.name)}]"


def serialize_ruleset(rules: Ruleset) -> str:
    """Return the text of a tables file that loads as exactly `rules`."""
    lines = [_PRICES_COMMENT, f"relic_prices = {list(rules.relic_prices)}", _SURVIVAL_COMMENT]
    for table in rules.survival_tables:
        lines += ["", format_heading(table, rules), *_format_rows(table)]
    lines += [_BATTLEFIELD_COMMENT, "[battlefield]", *_format_dice(rules.battlefield), *_format_rows(rules.battlefield)]
    lines += [_MARKET_COMMENT, "[market]", *_format_rows(rules.market), _HOUSE_COMMENT]
    for table in rules.house:
        lines += ["", format_heading(table, rules), *_format_dice(table), *_format_rows(table)]
    return "\n".join(lines) + "\n"


def _format_value(value: str | int) -> str:
    return json.dumps(value, ensure_ascii=False)  # a JSON string or number is a TOML one too


def _format_dice(table: Table) -> list[str]:
    lines = [f'dice = "{table.dice}"']
    if table.reward:
        lines.append("reward = true")
    return lines


def _format_rows(table: Table) -> Iterator[str]:
    for row in table.rows:
        fields = to_builtins(row)
        del fields["low"], fields["high"]
        pairs = ", ".join(f"{name} = {_format_value(value)}" for name, value in fields.items())
        yield f"{row.range_label:4} = {{ {pairs} }}"
