"""The chart of `/odds`: a bar for each row. A full bar is always 100%, so any two charts can be compared."""

from functools import lru_cache, partial
from math import ceil, sqrt
from typing import NamedTuple

from bot.cogs.reports.charts.canvas import (
    BLUE,
    DEFAULT_WIDTH,
    GRID_COLOR,
    MARGIN,
    RED,
    YELLOW,
    Canvas,
    attach_chart,
    can_render_text,
)
from bot.ui.markdown import format_percent
from bot.ui.replies import Reply
from rules.tables.dice import BONUS_TOTAL, MISHAP_TOTAL
from rules.tables.odds import Odds
from rules.tables.ruleset import Row, Table
from rules.text import truncate_text

# In pixels.
_HEADER_HEIGHT = 115
_ROW_HEIGHT = 64
_GUTTER_WIDTH = 32
_PERCENT_WIDTH = 109


class _Layout(NamedTuple):
    column_count: int
    width: int
    max_name_length: int  # 0 if only the roll fits; the reply's text lists every name


async def attach_odds_chart(reply: Reply, odds: Odds, subtitle: str) -> None:
    """Attach the chart of `odds` to `reply`. `subtitle` describes the roll, as in `2 scavengers, modifier +1`."""
    summary = "; ".join(f"{row.name} {format_percent(chance)}" for row, chance in odds.chances)
    alt_text = f"Bar chart of the chances on {odds.table.name}, {subtitle}: {summary}"
    await attach_chart(reply, partial(_render_chart, odds, subtitle), name="odds.png", alt_text=alt_text)


@lru_cache(maxsize=64)
def _render_chart(odds: Odds, subtitle: str) -> bytes:
    layout = _select_layout(len(odds.chances))
    rows_per_column = ceil(len(odds.chances) / layout.column_count)
    canvas = Canvas(layout.width, _HEADER_HEIGHT + _ROW_HEIGHT * rows_per_column + MARGIN)
    max_width = layout.width - 2 * MARGIN
    title = odds.table.name if can_render_text(odds.table.name) else "House table"
    canvas.draw_text(MARGIN, 40, truncate_text(title, 40), max_width=max_width, size=29, is_bold=True)
    canvas.draw_text(MARGIN, 80, f"{subtitle} · a full bar is 100%", max_width=max_width)

    bar_length = (max_width + _GUTTER_WIDTH) / layout.column_count - _GUTTER_WIDTH
    for index, (row, chance) in enumerate(odds.chances):
        column_index, row_index = divmod(index, rows_per_column)
        x = MARGIN + column_index * (bar_length + _GUTTER_WIDTH)
        y = _HEADER_HEIGHT + row_index * _ROW_HEIGHT + 19
        canvas.draw_text(
            x, y, _format_label(row, layout.max_name_length), max_width=bar_length - _PERCENT_WIDTH, size=24
        )
        canvas.draw_text(
            x + bar_length, y, format_percent(chance), max_width=_PERCENT_WIDTH, size=24, anchor="rm", is_bold=True
        )
        canvas.draw_bar(x, y + 26, bar_length, GRID_COLOR)
        canvas.draw_bar(x, y + 26, bar_length * float(chance), _get_bar_color(odds.table, row))
    return canvas.encode_png()


def _select_layout(row_count: int) -> _Layout:
    """Return a layout with enough columns to keep the image roughly square."""
    if row_count <= 8:
        return _Layout(column_count=1, width=DEFAULT_WIDTH, max_name_length=28)
    if row_count <= 20:
        return _Layout(column_count=2, width=896, max_name_length=18)
    column_count = ceil(sqrt(row_count / 3))
    return _Layout(column_count=column_count, width=224 * column_count, max_name_length=0)


def _format_label(row: Row, max_name_length: int) -> str:
    range_label = row.range_label.replace("-", "–")
    if max_name_length and can_render_text(row.name):
        return f"{range_label}  {truncate_text(row.name, max_name_length)}"
    return range_label


def _get_bar_color(table: Table, row: Row) -> str:
    if table.reward and row.high == MISHAP_TOTAL:
        return RED
    if table.reward and row.low == BONUS_TOTAL:
        return YELLOW
    return BLUE
