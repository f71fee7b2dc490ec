"""Match a typed title, such as `Ruins Survival Table`, to a table."""

import re
from collections.abc import Sequence

from rules.names import find_similar_name
from rules.tables.ruleset import Table, find_table
from rules.text import normalize_name

_TITLE_WORDS = frozenset({"the", "survival", "location", "roll", "table", "chart"})


def _get_name_words(name: str) -> list[str]:
    """Return the normalized words that identify a table: `["ruins"]` for `The Ruins Survival Table`."""
    return [word for word in re.findall(r"[^\s:,.()_-]+", normalize_name(name)) if word not in _TITLE_WORDS]


def find_table_by_title(title: str, tables: Sequence[Table]) -> Table | None:
    """Return the table named `title`, ignoring words such as `Survival Table`."""
    words = _get_name_words(title)
    matches = (table for table in tables if words and _get_name_words(table.name) == words)
    return find_table(tables, title) or next(matches, None)


def find_similar_table(name: str, tables: Sequence[Table]) -> Table | None:
    """Return a table whose name is `name` with a typo, or with more or fewer words. An exact match returns None."""
    if find_table(tables, name):
        return None
    words = _get_name_words(name)
    tables_by_words = {" ".join(_get_name_words(table.name)): table for table in tables}
    if closest := find_similar_name(" ".join(words), tables_by_words):
        return tables_by_words[closest]
    for table in tables:
        shorter, longer = sorted((words, _get_name_words(table.name)), key=len)
        if all(find_similar_name(word, longer) for word in shorter):
            return table
    return None
