"""Compare two rulesets: what loading one changes, what it removes, and which of its values are probably mistakes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec.structs import asdict

from rules.tables.house.reader import get_default_ruleset
from rules.tables.house.writer import format_heading
from rules.tables.ruleset import Row, Ruleset, Table, find_table
from rules.tables.titles import find_similar_table
from rules.text import format_count, truncate_text


def describe_changes(old: Ruleset, new: Ruleset) -> Iterator[str]:
    """Yield a line of the public card for each difference between `old` and `new`."""
    if old.relic_prices != new.relic_prices:
        yield f"Relic prices are now {', '.join(map(str, new.relic_prices))}"
    for table in new.tables:
        old_table = find_table(old.tables, table.name)
        if not old_table:
            kind = "location" if table in new.locations else "table"
            yield f"New {kind}: {table.name}"
        elif (old_table.dice, old_table.reward, old_table.name) != (table.dice, table.reward, table.name):
            yield f"{table.name}: rewritten, on {table.dice}"
        else:
            old_rows = set(old_table.rows)
            for row in table.rows:
                if row not in old_rows:
                    yield f"{table.name} {row.range_label}, {row.name}: {_describe_row_changes(old_table, row)}"
    for table in old.tables:
        if not find_table(new.tables, table.name):
            yield f"Removed: {table.name}"


def _describe_row_changes(old_table: Table, row: Row) -> str:
    """Compare `row` with the row of `old_table` that has its name, or else its lowest roll."""
    old_row = old_table.get_row(row.low)
    if old_row.name != row.name:
        old_row = next((candidate for candidate in old_table.rows if candidate.name == row.name), old_row)
    old_fields = _get_fields(old_row)
    descriptions = []
    for name, value in _get_fields(row).items():
        if value != old_fields[name]:
            descriptions.append(f"{name} {old_fields[name] or 'none'} → {value or 'none'}")
    return ", ".join(descriptions)


def _get_fields(row: Row) -> dict[str, object]:
    fields = {"roll": row.range_label, **asdict(row)}
    del fields["low"], fields["high"]
    return fields


def describe_removals(old: Ruleset, new: Ruleset) -> list[str]:
    """Return a line for each house table or price list of `old` that `new` removes or resets to the rulebook's."""
    defaults = get_default_ruleset()
    lines = []
    if old.relic_prices != defaults.relic_prices and new.relic_prices == defaults.relic_prices:
        lines.append("Relic prices go back to the rulebook's")
    for table in old.tables:
        new_table = find_table(new.tables, table.name)
        if table in old.house and not find_table(new.house, table.name):
            lines.append(f"The table {table.name} is removed")
        elif table in old.locations and not find_table(new.locations, table.name):
            lines.append(f"The location {table.name} is removed")
        elif new_table != table and new_table in defaults.tables:
            lines.append(f"{table.name} goes back to the rulebook's")
    return lines


def describe_similar_names(old: Ruleset, new: Ruleset) -> list[str]:
    """Return a warning for each probable mistake in `new`, except those already accepted in `old`."""
    accepted = set(_collect_warnings(old))
    return [warning for warning in dict.fromkeys(_collect_warnings(new)) if warning not in accepted]


def _collect_warnings(rules: Ruleset) -> Iterator[str]:
    yield from _check_prices(rules.relic_prices)
    defaults = get_default_ruleset()
    for table in (*rules.locations, *rules.house):
        if similar := find_similar_table(table.name, defaults.tables):
            kind = "location" if table in rules.locations else "table"
            yield (
                f"“{table.name}” is added as a new {kind}, and does not replace “{similar.name}”. "
                f"To replace it, use the heading {format_heading(similar, defaults)}."
            )
    for table in rules.survival_tables:
        for row in table.rows:
            if row.roll_on and (similar := find_similar_table(row.roll_on, rules.house)):
                yield (
                    f"{table.name} {row.range_label} rolls on “{row.roll_on}”, "
                    f"but your table is called “{similar.name}”. "
                    "A button rolls on it only if the two match."
                )


def _check_prices(prices: Sequence[int]) -> Iterator[str]:
    """Yield a warning if `prices` is not strictly increasing, which suggests prices per Relic instead of totals."""
    for relic_count, (previous, price) in enumerate(pairwise(prices), 2):
        if price <= previous:
            yield (
                f"Prices are totals: with {truncate_text(str(list(prices)), 100)}, "
                f"{relic_count} Relics together sell for "
                f"{format_count(price, 'Crown')}, no more than {format_count(relic_count - 1, 'Relic')}. "
                "If each is the price of "
                f"one more Relic, write relic_prices = {truncate_text(str(list(accumulate(prices))), 200)}"
            )
            return
