"""The syntax of a Gear cell: `Sword [15], 2x Dagger, Pistol x2, Bow (long, yew), "Salt, blessed"`."""

import re
from collections.abc import Iterable

from bot.spreadsheets.cells import EMPTY_MARKERS, CellValueError, parse_amount, parse_text
from bot.spreadsheets.grid import Cell
from rules.limits import MAX_AMOUNT, MAX_NAME_LENGTH
from rules.model.gear import Gear
from rules.names import LIST_SEPARATORS
from rules.text import normalize_name, truncate_text

_QUANTITY_PREFIX = r"(?:(?P<prefix>\d{1,9})(?: ?[xX×] | ?×|x(?=[^\W\d])))?"
_QUANTITY_SUFFIX = r"(?:(?: \(?[xX]| ?\(?×) ?(?P<suffix>\d{1,9})\)?)?"
_PRICE = r"(?: ?\[ ?(?P<price>[-−]?\d[^\[\]]*)\])?"
_QUOTED_ITEM = re.compile(
    rf' ?{_QUANTITY_PREFIX}"(?P<name>(?:[^"\n]|"")+)"{_QUANTITY_SUFFIX}{_PRICE} ?(?=[{LIST_SEPARATORS}]|\Z)'
)
_PLAIN_ITEM = re.compile(rf"{_QUANTITY_PREFIX}(?P<name>.+?){_QUANTITY_SUFFIX}{_PRICE}")


def parse_gear_cell(cell: Cell) -> tuple[Gear, ...]:
    """Return the items in `cell`, in order. Raise `CellValueError` if one is invalid."""
    text = parse_text(cell)
    items = []
    start = 0
    while start < len(text):
        if match := _QUOTED_ITEM.match(text, start):
            end = match.end()
            items.append(_build_item(match["name"].replace('""', '"').strip(), match))
        else:
            end = _find_item_end(text, start)
            item_text = text[start:end].replace("\n", " ").strip()
            match = _PLAIN_ITEM.fullmatch(item_text)
            if match and normalize_name(item_text) not in EMPTY_MARKERS:
                items.append(_build_item(match["name"].strip(), match))
        start = end + 1
    return tuple(items)


def format_gear_cell(items: Iterable[Gear]) -> str:
    """Return the text that `parse_gear_cell` parses to `items`, whose names must have normalized whitespace."""
    item_texts = []
    for item in items:
        text = item.name
        if _requires_quotes(text):
            text = '"' + text.replace('"', '""') + '"'
        if item.quantity != 1:
            text = f"{item.quantity}x {text}"
        if item.price is not None:
            text = f"{text} [{item.price}]"
        item_texts.append(text)
    return ", ".join(item_texts)


def _requires_quotes(name: str) -> bool:
    # These could combine with an adjacent quantity or item, or be parsed as a guard apostrophe.
    if '"' in name or re.match(r"['×]|[xX] ?\d|\(|\[|\d+ ?[xX×]", name):
        return True
    try:
        return parse_gear_cell(name) != (Gear(name=name),)
    except CellValueError:
        return True


def _find_item_end(text: str, start: int) -> int:
    """Return the index of the first separator from `start` that is outside brackets, or the length of `text`."""
    depth = 0
    for index in range(start, len(text)):
        if text[index] in "([":
            depth += 1
        elif text[index] in ")]":
            depth = max(0, depth - 1)
        elif text[index] in LIST_SEPARATORS and depth == 0:
            return index
    if depth:
        raise CellValueError("has an unclosed bracket")
    return len(text)


def _build_item(name: str, match: re.Match[str]) -> Gear:
    label = f"“{truncate_text(name, 20)}”"
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise CellValueError(f"has an item, {label}, whose name is not 1 to {MAX_NAME_LENGTH} characters long")
    if match["prefix"] and match["suffix"]:
        raise CellValueError(f"has two quantities for {label}")
    quantity = int(match["prefix"] or match["suffix"] or 1)
    if not 1 <= quantity <= MAX_AMOUNT:
        raise CellValueError(f"has a quantity for {label} that is not from 1 to {MAX_AMOUNT:,}")
    try:
        price = parse_amount(match["price"] or "")
    except CellValueError as error:
        raise CellValueError(f"has a price for {label} that {error}") from error
    return Gear(name=name, quantity=quantity, price=price)
