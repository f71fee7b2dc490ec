"""The keys of a tables file, and the type of each value."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from rules import limits
from rules.errors import ActionRejectedError
from rules.tables.dice import normalize_notation
from rules.tables.house.errors import ErrorCollector
from rules.tables.house.syntax import Node
from rules.tables.ruleset import Condition
from rules.text import format_list, normalize_whitespace, truncate_text

_MAX_PER_PIP = limits.MAX_AMOUNT // 6  # multiplied by a d6, it must still fit in one entry
_Amount = Annotated[int, Meta(ge=0, le=limits.MAX_AMOUNT)]
_AMOUNT = f"a whole number from 0 to {limits.MAX_AMOUNT:,} in digits alone"
_KEYWORDS: dict[str, str | bool] = {
    **{normalize_notation(keyword): keyword for keyword in (*get_args(Condition), "any")},
    "true": True,
    "yes": True,
    "false": False,
    "no": False,
}
# Each key's type, and that type's description for an error message.
_TEXT_FIELDS: dict[str, tuple[Any, str]] = {
    "name": (
        Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)],
        f"text of 1 to {limits.MAX_NAME_LENGTH} characters",
    ),
    "roll_on": (
        Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)],
        f"text of at most {limits.MAX_NAME_LENGTH} characters",
    ),
    **dict.fromkeys(
        ("text", "ordeal", "claim"),
        (
            Annotated[str, Meta(max_length=limits.MAX_NOTE_LENGTH)],
            f"text of at most {limits.MAX_NOTE_LENGTH} characters",
        ),
    ),
}
_FIELDS = _TEXT_FIELDS | {
    **dict.fromkeys(("relics", "crowns", "experience", "price"), (_Amount, _AMOUNT)),
    **dict.fromkeys(
        ("surcharge", "loss"),
        (Annotated[int, Meta(ge=0, le=_MAX_PER_PIP)], f"a whole number from 0 to {_MAX_PER_PIP:,} in digits alone"),
    ),
    "allowance": (_Amount | Literal["any"], f'"any" or {_AMOUNT}'),
    "condition": (Condition, '"misses battle" or "Sa -1"'),
    "reward": (bool, "true or false"),
    "relic_prices": (Annotated[list[Any], Meta(min_length=1, max_length=100)], "a list of 1 to 100 prices in [ ]"),
}


def convert_value(key: str, value: object) -> Any:
    """Return `value` as the type of `key`, or raise a `ActionRejectedError` that names both."""
    if isinstance(value, str):
        value = normalize_whitespace(value) if key in _TEXT_FIELDS else _parse_scalar(value)
    value_type, description = _FIELDS[key]
    try:
        return msgspec.convert(value, value_type)
    except msgspec.ValidationError:
        shown = "a table" if value is None else f"“{truncate_text(normalize_whitespace(str(value)), 30)}”"
        raise ActionRejectedError(f"{key} must be {description}, not {shown}.") from None


def _parse_scalar(text: str) -> int | str:
    """Parse a number or keyword. 10.0 can only be ten, but 1.000 stays text, since many locales mean a thousand."""
    if number := re.fullmatch(r"([-+]?[0-9]{1,12})(\.00?)?", normalize_notation(text)):
        return int(number[1])
    return _KEYWORDS.get(normalize_notation(text), text)


def normalize_key(key: str) -> str:
    """Return `key` in snake case: `Roll On` becomes `roll_on_table`."""
    return re.sub("[ -]", "_", normalize_notation(key))


def index_by_key(nodes: Iterable[Node], keys: Collection[str], errors: ErrorCollector) -> dict[str, Node]:
    """Return `nodes` by normalized key. A duplicate, or a key that is not in `keys`, is recorded as an error."""
    index: dict[str, Node] = {}
    for node in nodes:
        key = normalize_key(node.key)
        if key in index:
            errors.add_error(node.line, f"{key} is given twice, first on line {index[key].line.number}. Keep one.")
        elif key in keys:
            index[key] = node
        elif key == "relic_prices":
            errors.add_error(node.line, "Move relic_prices to the top of the file, above every heading.")
        else:
            matches = get_close_matches(truncate_text(key, 30), keys, 1)
            hint = f"Did you mean {matches[0]}?" if matches else f"Use {format_list(keys, 'or')}."
            errors.add_error(
                node.line, f"“{truncate_text(normalize_whitespace(node.key), 30)}” is not a key here. {hint}"
            )
    return index
