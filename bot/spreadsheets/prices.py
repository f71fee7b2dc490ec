"""The price list parser."""

from bot.spreadsheets.cells import is_blank, parse_amount, parse_boolean, parse_name
from bot.spreadsheets.table import SheetReport, TableSchema, is_total_label, read_table
from rules.base import FrozenStruct
from rules.errors import ActionRejectedError
from rules.model.gear import ListedItem
from rules.text import normalize_name

_SCHEMA = TableSchema(
    aliases={
        "Item": ("items", "item name", "name", "gear", "equipment", "weapon"),
        "Price": ("prices", "cost", "crowns", "price in crowns", "cost in crowns"),
        "Shadow Market": ("shadowmarket", "shadow", "shadow market only", "shadow market item", "black market"),
    },
    required_columns=("Item", "Price"),
    sheet_keywords=("price",),
)


class PriceSheet(FrozenStruct):
    items: tuple[ListedItem, ...]
    report: SheetReport


def parse_price_list(data: bytes, filename: str, locale: str = "") -> PriceSheet:
    """Return the price list in `data`. Raise `ActionRejectedError` if the file or any cell is invalid."""
    table = read_table(data, filename, _SCHEMA, locale)
    items: dict[str, ListedItem] = {}
    row_numbers: dict[str, int] = {}
    for row in table.rows:
        if is_total_label(table.get_cell(row, "Item")) or is_total_label(row.get_values()[0]):
            table.skip_row(row)
            continue
        is_shadow_market = table.parse_cell(row, "Shadow Market", parse_boolean)
        if is_blank(table.get_cell(row, "Price")) and not is_shadow_market:
            table.skip_row(row)  # a heading, which can have an unticked checkbox
            continue
        name = table.parse_cell(row, "Item", parse_name)
        price = table.parse_cell(row, "Price", parse_amount)
        if not name:
            table.add_error(row, "Item", "must contain a name")
        if price is None:
            table.add_error(row, "Price", "must contain a price")
        if not name or price is None:
            continue

        key = normalize_name(name)
        first_item = items.setdefault(key, ListedItem(name=name, price=price, is_shadow_market=is_shadow_market))
        first_row_number = row_numbers.setdefault(key, row.number)
        if first_item.price != price:
            table.add_error(row, "Item", f"costs {price:,}, but {first_item.price:,} in row {first_row_number}")
        elif first_item.is_shadow_market != is_shadow_market:
            table.add_error(row, "Item", f"has a different Shadow Market value in row {first_row_number}")
    table.raise_errors()
    if not items:
        raise ActionRejectedError("The file has no item with a price below its header row.")
    return PriceSheet(items=tuple(items.values()), report=table.build_report())
