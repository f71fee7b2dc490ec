"""Read a tables file into a ruleset, or report all of its errors."""

from functools import cache
from importlib.resources import files
from itertools import accumulate

from msgspec.structs import replace

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.dice import Dice
from rules.tables.house.errors import ErrorCollector
from rules.tables.house.hints import suggest_prices
from rules.tables.house.rows import read_table
from rules.tables.house.schema import convert_value, index_by_key, normalize_key
from rules.tables.house.syntax import Node, parse_document
from rules.tables.house.writer import format_heading, serialize_ruleset
from rules.tables.results import is_result_keyword
from rules.tables.ruleset import (
    BATTLEFIELD_TABLE_NAME,
    GENERIC_TABLE_NAME,
    MARKET_TABLE_NAME,
    Ruleset,
    Table,
    find_table,
)
from rules.tables.titles import find_similar_table, find_table_by_title
from rules.text import normalize_whitespace, truncate_text

_SECTIONS = ("relic_prices", "survival", "battlefield", "market", "table")


@cache
def get_default_ruleset() -> Ruleset:
    """Return the tables and prices that a campaign uses until it loads its own."""
    empty = Ruleset(
        relic_prices=(),
        generic=Table(name=GENERIC_TABLE_NAME, rows=()),
        locations=(),
        battlefield=Table(name=BATTLEFIELD_TABLE_NAME, rows=()),
        market=Table(name=MARKET_TABLE_NAME, rows=()),
    )
    return _read_ruleset((files(__package__) / "core.toml").read_bytes(), empty)


def parse_ruleset(data: bytes) -> Ruleset:
    """Return the ruleset that `data` defines, with the rulebook's defaults for omitted parts."""
    rules = _read_ruleset(data, get_default_ruleset())
    size = len(serialize_ruleset(rules).encode())
    if size > limits.MAX_TABLES_FILE_BYTES:  # the download must load again
        raise ActionRejectedError(
            f"Written out in full, those tables are {size:,} bytes, "
            f"and the limit is {limits.MAX_TABLES_FILE_BYTES // 1024**2} MiB. Shorten their text."
        )
    return rules


def _read_ruleset(data: bytes, defaults: Ruleset) -> Ruleset:
    root = parse_document(data)
    if not root.children:
        raise ActionRejectedError("That file holds no tables or prices.")
    errors = ErrorCollector("Nothing changed. Fix the file and load it again.")
    headings: dict[str, list[Node]] = {"survival": [], "table": []}
    other_nodes = []
    for node in root.children:
        key = normalize_key(node.key)
        if key in headings and node.value is None and all(child.value is None for child in node.children):
            for heading in node.children:
                if table := find_table((defaults.market, defaults.battlefield), heading.key):
                    heading.key = format_heading(table, defaults).strip("[]")  # [table."Shadow Market"] is [market]
                    other_nodes.append(heading)
                else:
                    headings[key].append(heading)
        elif key in headings:
            errors.add_error(node.line, f'Each table needs a heading of its own, like [{key}."Its Name"].')
        elif key not in _SECTIONS and node.line.text.startswith("[") and "." not in node.line.text:
            errors.add_error(node.line, _suggest_heading(node.key, defaults))
        else:
            other_nodes.append(node)
    sections = index_by_key(other_nodes, _SECTIONS, errors)

    survival = {table.name: table for table in defaults.survival_tables}
    survival |= _read_named_tables(headings["survival"], "survival", defaults, errors)
    rules = replace(defaults, generic=survival.pop(GENERIC_TABLE_NAME), locations=tuple(survival.values()))
    if len(rules.locations) > limits.MAX_LOCATIONS:
        message = f"With the rulebook's, there can be {limits.MAX_LOCATIONS} locations. Remove some."
        errors.add_error(headings["survival"][-1].line, message)
    rules = replace(rules, house=tuple(_read_named_tables(headings["table"], "table", rules, errors).values()))
    if prices := sections.get("relic_prices"):
        with errors.capture_rejection(prices.line):
            rules = replace(rules, relic_prices=_read_prices(prices))
    if market := sections.get("market"):
        rules = replace(rules, market=read_table(market, MARKET_TABLE_NAME, "market", rules, errors))
    if battlefield := sections.get("battlefield"):
        rules = replace(
            rules, battlefield=read_table(battlefield, BATTLEFIELD_TABLE_NAME, "battlefield", rules, errors)
        )
    errors.raise_if_any()
    return rules


def _read_named_tables(headings: list[Node], section: str, rules: Ruleset, errors: ErrorCollector) -> dict[str, Table]:
    """Return the tables of `section` by name. One that replaces a Survival table of `rules` takes its name."""
    max_count = limits.MAX_HOUSE_TABLES if section == "table" else limits.MAX_LOCATIONS + 1
    if len(headings) > max_count:
        errors.add_error(headings[max_count].line, f"There can be {max_count} {section} headings at most. Remove some.")
    tables: dict[str, Table] = {}
    for heading in headings[:max_count]:
        name = normalize_whitespace(heading.key)
        if section == "survival" and (original := find_table_by_title(name, rules.survival_tables)):
            name = original.name
        elif existing := find_table(rules.tables, name):
            hint = f"To replace it, write {format_heading(existing, rules)}. Otherwise choose another name."
            errors.add_error(heading.line, f"Another table has that name. {hint}")
        with errors.capture_rejection(heading.line):
            if is_result_keyword(limits.validate_name(name)) or Dice.from_notation(name):
                raise ActionRejectedError("That name would be taken for a result or for dice. Choose another.")
            if find_table(tables.values(), name):
                raise ActionRejectedError("That table is given twice. Remove one, or rename it.")
        tables[name] = read_table(heading, name, section, rules, errors)
    return tables


def _suggest_heading(title: str, defaults: Ruleset) -> str:
    """Return advice for the heading `[title]`, which names no section."""
    title = truncate_text(normalize_whitespace(title), limits.MAX_NAME_LENGTH)
    if table := find_table(defaults.tables, title) or find_similar_table(title, defaults.tables):
        return f'To replace {table.name}, write {format_heading(table, defaults)}. For a new table, [table."{title}"].'
    return f'Write it as [table."{title}"], or as [survival."{title}"] for a location.'


def _read_prices(node: Node) -> tuple[int, ...]:
    hint = suggest_prices(node.line.text)
    try:
        prices = [convert_value("price", price) for price in convert_value("relic_prices", node.value)]
    except ActionRejectedError as refusal:
        raise ActionRejectedError(f"{refusal} {hint or 'A list looks like [15, 30, 40].'}") from None
    if prices != sorted(prices):
        hint = hint or f"If each is the price of one more Relic, write relic_prices = {list(accumulate(prices))}"
        raise ActionRejectedError(
            f"That reads as {prices}. Prices are totals, so none can be below the one before. {hint}"
        )
    return tuple(prices)
