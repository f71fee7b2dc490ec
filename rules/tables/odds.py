"""Exact probabilities of table results."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

lazy import icepool

from rules import limits
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.tables.dice import Dice
from rules.tables.ruleset import Row, Ruleset, Table, find_table
from rules.text import normalize_name, truncate_text


class Odds(FrozenStruct):
    """The chance of each row of a table."""

    table: Table
    chances: tuple[tuple[Row, Fraction], ...]

    @property
    def expected_relics(self) -> Fraction:
        return sum((row.relics * chance for row, chance in self.chances), Fraction())

    @property
    def expected_crowns(self) -> Fraction:
        """Expected Crowns, counting a swindle in full at a d6's mean."""
        return sum(((row.crowns - row.loss * Fraction(7, 2)) * chance for row, chance in self.chances), Fraction())


@lru_cache(maxsize=64)
def compute_pool_probabilities(size: int) -> Mapping[int, Fraction]:
    """Return the probability of each total of the two highest of `size` d6."""
    return _get_probabilities(icepool.d6.highest(size, 2))


@lru_cache(maxsize=64)
def _compute_dice_probabilities(dice: Dice) -> Mapping[int, Fraction]:
    if dice.d66:
        return _get_probabilities(10 * icepool.d6 + icepool.d6)
    return _get_probabilities(dice.count @ icepool.d(dice.sides))


def _get_probabilities(die: icepool.Die[int]) -> dict[int, Fraction]:
    return {total: Fraction(outcome_count, die.denominator()) for total, outcome_count in die.items()}


def compute_odds(rules: Ruleset, name: str, scavengers: int = 0, modifier: int = 0) -> Odds:
    """Return the odds for the table that `name` matches exactly or as a unique substring."""
    table = _resolve_table(rules, name)
    limits.validate_range("Scavengers", scavengers, 0, limits.MAX_SCAVENGERS)
    limits.validate_modifier(modifier)
    if scavengers and table not in rules.survival_tables:
        raise ActionRejectedError(f"Scavengers join only a Survival Roll, not a roll on {table.name}.")
    chances = dict.fromkeys(table.rows, Fraction())
    naturals = compute_pool_probabilities(2 + scavengers) if table.reward else _compute_dice_probabilities(table.dice)
    for natural, chance in naturals.items():
        chances[table.get_row(table.get_total(natural, modifier))] += chance
    return Odds(table=table, chances=tuple(chances.items()))


def _resolve_table(rules: Ruleset, name: str) -> Table:
    if table := find_table(rules.tables, name):
        return table
    partial_matches = [table for table in rules.tables if normalize_name(name) in normalize_name(table.name)]
    if len(partial_matches) == 1:
        return partial_matches[0]
    raise ActionRejectedError(
        f"No one table is called “{truncate_text(name, 60)}”. Pick one from the list as you type."
    )
