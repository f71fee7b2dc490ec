"""A ruleset: the tables and prices that a campaign plays by."""

from collections.abc import Iterable
from typing import Literal

from rules.base import FrozenStruct
from rules.tables.dice import TWO_D6, Dice, get_reward_total
from rules.tables.roll_ranges import RollRange
from rules.text import normalize_name

GENERIC_TABLE_NAME = "Generic"
MARKET_TABLE_NAME = "Shadow Market"
BATTLEFIELD_TABLE_NAME = "Battlefield Location"

Condition = Literal["misses battle", "Sa -1"]


class Row(FrozenStruct):
    """A table's outcome for the totals from `low` to `high`."""

    low: int
    high: int
    name: str
    text: str = ""
    # Survival tables. The last five leave something open on the retinue; see `Effect`.
    # A row of a house table may have a condition too.
    relics: int = 0
    crowns: int = 0
    experience: int = 0
    condition: Condition | None = None
    roll_on: str = ""
    ordeal: str = ""
    claim: str = ""
    # The Shadow Market. Surcharge and loss are Crowns for each pip of a d6.
    allowance: int | Literal["any"] = 0
    surcharge: int = 0
    loss: int = 0

    @property
    def range_label(self) -> str:
        """The row's totals in printed notation: `7` or `7-8`."""
        return str(RollRange(self.low, self.high))


class Table(FrozenStruct):
    """Rows from the lowest roll up, which cover every total of the dice once."""

    name: str
    rows: tuple[Row, ...]
    dice: Dice = TWO_D6
    reward: bool = False  # read by the Reward Roll Rule

    def get_total(self, natural: int, modifier: int) -> int:
        """Return `natural` adjusted by `modifier`, clamped to a total that has a row."""
        if self.reward:
            return get_reward_total(natural, modifier)
        return self.dice.shift_total(natural, modifier)

    def get_row(self, total: int) -> Row:
        """Return the row whose range includes `total`."""
        return next(row for row in self.rows if row.low <= total <= row.high)


class Ruleset(FrozenStruct):
    """Every table and price in play. `house` holds the tables that the rulebook does not define."""

    relic_prices: tuple[int, ...]
    generic: Table
    locations: tuple[Table, ...]
    battlefield: Table
    market: Table
    house: tuple[Table, ...] = ()

    @property
    def survival_tables(self) -> tuple[Table, ...]:
        return (self.generic, *self.locations)

    @property
    def tables(self) -> tuple[Table, ...]:
        return (*self.survival_tables, self.market, self.battlefield, *self.house)

    def get_sale_value(self, relics: int) -> int:
        """Return the total price of `relics` Relics. Beyond the price list, apply the `over_eight` house rule."""
        prices = self.relic_prices
        if relics == 0:
            return 0
        if relics <= len(prices):
            return prices[relics - 1]
        if prices == tuple(map(_compute_rulebook_price, range(1, 9))):
            return _compute_rulebook_price(relics)
        return prices[-1] + prices[0] * (relics - len(prices))


def _compute_rulebook_price(relics: int) -> int:
    """Extrapolate the rulebook's prices to `relics`: 15 Crowns each, less 5 for every third."""
    return 15 * relics - 5 * (relics // 3)


def normalize_table_name(name: str) -> str:
    """Return a comparison key for `name`, equal for `Doom`, `doom table` and `the Doom Table`."""
    return normalize_name(name).removeprefix("the ").removesuffix(" table")


def find_table(tables: Iterable[Table], name: str) -> Table | None:
    """Return the table matching `name`, or None. Prefer an exact match, as stored names may differ only in accents."""
    normalized_name = normalize_table_name(name)
    matches = [table for table in tables if normalize_table_name(table.name) == normalized_name]
    exact = [table for table in matches if table.name == name]
    return next(iter(exact or matches), None)
