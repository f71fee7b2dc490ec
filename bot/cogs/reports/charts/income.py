"""The chart of `/standings`: the Crowns that each retinue has earned, over time.

The legend refers to the standings' text, which must list the same retinues in the same order, each with its rank,
name and player.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from math import ceil
from typing import NamedTuple

from bot.cogs.reports.charts.canvas import (
    DEFAULT_WIDTH,
    GRID_COLOR,
    MARGIN,
    SERIES_COLORS,
    Canvas,
    Marker,
    Point,
    attach_chart,
    can_render_text,
)
from bot.ui.replies import Reply
from rules.projections.standings import Standing
from rules.text import format_count

# One for each series: a circle, a square, a diamond and four triangles, and then five hollow ones. More are illegible.
_MARKERS = (
    Marker(24),
    Marker(4),
    Marker(4, rotation_degrees=45),
    Marker(3),
    Marker(3, rotation_degrees=180),
    Marker(3, rotation_degrees=90),
    Marker(3, rotation_degrees=270),
    Marker(24, is_hollow=True),
    Marker(4, is_hollow=True),
    Marker(4, rotation_degrees=45, is_hollow=True),
    Marker(3, is_hollow=True),
    Marker(3, rotation_degrees=180, is_hollow=True),
)
_MAX_NAME_LENGTH = 19
_DAY = timedelta(days=1)
_TICK_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_INTRADAY_TICK_STEPS = tuple(timedelta(minutes=minutes) for minutes in (5, 15, 30, 60, 120, 180, 360))
_TIME_BUCKET_COUNT = 40  # each time bucket contributes at most one point to a series
_MAX_TICK_INTERVALS = 4
_MAX_VALUE_INTERVALS = 4
_VALUE_SUFFIXES = {10**9: "G", 10**6: "M", 10**3: "k"}

# In pixels.
_PLOT_LEFT = 90
_PLOT_RIGHT = 596  # with one marker slot
_PLOT_TOP = 80
_PLOT_BOTTOM = 384
_PLOT_PADDING = 14  # above the maximum value and below the minimum
_LABEL_GAP = 11
_LINE_WIDTH = 4
_GRID_WIDTH = 2
_MARKER_SPACING = 18
_LEGEND_TOP = 464
_LEGEND_ROW_HEIGHT = 34
_LEGEND_HANDLE_LENGTH = 26
_LEGEND_TEXT_OFFSET = 42
_LEGEND_TEXT_WIDTH = 246


class _Axes(NamedTuple):
    """The ranges of the plot, and their mapping to pixels."""

    start: datetime
    end: datetime
    minimum: int
    maximum: int
    right: int

    def get_x(self, time: datetime) -> float:
        return _PLOT_LEFT + (self.right - _PLOT_LEFT) * ((time - self.start) / (self.end - self.start))

    def get_y(self, value: int) -> float:
        height = _PLOT_BOTTOM - _PLOT_TOP - 2 * _PLOT_PADDING
        return _PLOT_BOTTOM - _PLOT_PADDING - height * (value - self.minimum) / (self.maximum - self.minimum)


async def attach_income_chart(reply: Reply, standings: Sequence[Standing], start: datetime, end: datetime) -> None:
    """Attach the chart to `reply`, unless no retinue has any income.

    `standings` must be complete and sorted. `start` and `end` are the times of the season's first and last entries.
    """
    standings_with_income = [standing for standing in standings if standing.income]
    if not standings_with_income:
        return
    totals = "; ".join(
        f"{standing.retinue.name} {format_count(standing.total_income, 'Crown')}" for standing in standings_with_income
    )
    alt_text = f"Step chart of Crowns earned this season: {totals}"
    await attach_chart(reply, partial(_render_chart, standings, start, end), name="income.png", alt_text=alt_text)


def _build_legend_labels(standings: Sequence[Standing]) -> list[str]:
    """Return each retinue's rank, with the first unique and renderable one of its name, player and row number."""
    names = [_truncate_name(standing.retinue.name) for standing in standings]
    players = [f"by {_truncate_name(standing.retinue.owner.name)}" for standing in standings]
    label_counts = Counter(names + players)
    rank_numbers: dict[object, int] = {}
    labels = []
    for index, standing in enumerate(standings):
        rank_number = rank_numbers.setdefault(standing.sort_key, index + 1)
        candidates = [
            candidate
            for candidate in (names[index], players[index])
            if label_counts[candidate] == 1 and can_render_text(candidate)
        ]
        candidates.append(f"no. {index + 1} in the list")
        labels.append(f"{rank_number} · {candidates[0]}")
    return labels


def _truncate_name(name: str) -> str:
    """Truncate the middle of `name`, because names with a common prefix often differ only at the end."""
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    half_length = _MAX_NAME_LENGTH // 2
    return f"{name[:half_length].rstrip()}…{name[-half_length:].lstrip()}"


def compute_time_ticks(start: datetime, end: datetime) -> dict[datetime, str]:
    """Return evenly spaced, rounded tick times from `start` to `end`, each mapped to a unique label."""
    interval = (end - start) / _MAX_TICK_INTERVALS
    if end - start < _DAY:
        step = next(step for step in _INTRADAY_TICK_STEPS if step >= interval)
        first_tick = _round_up_time(start, step)
        time_format = "%H:%M"
    else:
        step = _DAY * ceil(interval / _DAY)
        first_tick = _round_up_time(start, _DAY)
        time_format = "%d %b" if end - start < 360 * _DAY else "%b %Y"
    tick_times = (first_tick + step * number for number in range(_MAX_TICK_INTERVALS + 1))
    return {time: time.strftime(time_format) for time in tick_times if time <= end}


def _round_up_time(time: datetime, step: timedelta) -> datetime:
    return time + (_TICK_EPOCH - time) % step


def compute_value_ticks(minimum: int, maximum: int) -> dict[int, str]:
    """Return evenly spaced, rounded values from `minimum` to `maximum`, each mapped to a label such as `1.5k`."""
    steps = (factor * 10**exponent for exponent in count() for factor in (1, 2, 5))
    step = next(step for step in steps if maximum // step + -minimum // step <= _MAX_VALUE_INTERVALS)
    return {value: _format_value(value) for value in range(minimum + -minimum % step, maximum + 1, step)}


def _format_value(value: int) -> str:
    for unit, suffix in _VALUE_SUFFIXES.items():
        if abs(value) >= unit:
            return f"{value / unit:g}{suffix}".replace("-", "−")
    return str(value).replace("-", "−")


def _render_chart(standings: Sequence[Standing], start: datetime, end: datetime) -> bytes:
    labels = _build_legend_labels(standings)
    standings_with_income = [
        (label, standing) for label, standing in zip(labels, standings, strict=True) if standing.income
    ]
    series = standings_with_income[: len(_MARKERS)]
    end = max(end, start + 3 * _INTRADAY_TICK_STEPS[0])  # a new season still needs a non-empty axis
    legend_row_count = ceil(len(series) / 2)
    canvas = Canvas(DEFAULT_WIDTH, _LEGEND_TOP + legend_row_count * _LEGEND_ROW_HEIGHT)
    title = "Crowns earned"
    if len(series) < len(standings_with_income):
        title += f", the first {len(series)} listed"
    if end - start < _DAY:
        title += f", {start:%d %b}"
    title += " (UTC)"
    canvas.draw_text(MARGIN, 40, title, max_width=DEFAULT_WIDTH - 2 * MARGIN, size=27, is_bold=True)

    plotted = [standing for _, standing in series]
    totals = [0, *(total for standing in plotted for _, total in standing.income)]
    marker_slots = _assign_marker_slots(plotted, overlap_threshold=(max(totals) - min(totals)) / 16)
    right = _PLOT_RIGHT - _MARKER_SPACING * max(marker_slots)
    axes = _Axes(start=start, end=end, minimum=min(totals), maximum=max(totals), right=right)
    _draw_grid(canvas, axes)
    sample_times = _compute_sample_times(plotted, start, end)
    for index, (label, standing) in enumerate(series):
        points = [(axes.get_x(start), axes.get_y(0))]
        points += [(axes.get_x(time), axes.get_y(_get_total_income_at(standing, time))) for time in sample_times]
        # Markers are right of the axes, and offset where totals are close, so that no series is fully hidden.
        _draw_series(canvas, index, points, marker_x=right + _MARKER_SPACING * (marker_slots[index] + 1))

        column_index, row_index = divmod(index, legend_row_count)
        x = MARGIN + column_index * (DEFAULT_WIDTH - MARGIN) / 2
        y = _LEGEND_TOP + row_index * _LEGEND_ROW_HEIGHT
        handle_end = x + _LEGEND_HANDLE_LENGTH
        _draw_series(canvas, index, [(x, y), (handle_end, y)], marker_x=handle_end)
        canvas.draw_text(x + _LEGEND_TEXT_OFFSET, y, label, max_width=_LEGEND_TEXT_WIDTH)
    return canvas.encode_png()


def _draw_grid(canvas: Canvas, axes: _Axes) -> None:
    for time, label in compute_time_ticks(axes.start, axes.end).items():
        x = axes.get_x(time)
        canvas.draw_steps([(x, _PLOT_TOP), (x, _PLOT_BOTTOM)], GRID_COLOR, width=_GRID_WIDTH)
        max_width = min((axes.right - _PLOT_LEFT) / _MAX_TICK_INTERVALS, 2 * (DEFAULT_WIDTH - x)) - _LABEL_GAP
        canvas.draw_text(x, _PLOT_BOTTOM + 2 * _LABEL_GAP, label, max_width=max_width, anchor="mm")
    padding = (axes.maximum - axes.minimum) * _PLOT_PADDING // (_PLOT_BOTTOM - _PLOT_TOP)
    for value, label in compute_value_ticks(axes.minimum, axes.maximum + padding).items():
        y = axes.get_y(value)
        canvas.draw_steps([(_PLOT_LEFT, y), (axes.right, y)], GRID_COLOR, width=_GRID_WIDTH)
        canvas.draw_text(_PLOT_LEFT - _LABEL_GAP, y, label, max_width=_PLOT_LEFT - 2 * _LABEL_GAP, anchor="rm")


def _draw_series(canvas: Canvas, index: int, points: Sequence[Point], marker_x: float) -> None:
    """Draw `points` in the style of series `index`, with its marker at `marker_x` and the last point's height."""
    color = SERIES_COLORS[index % len(SERIES_COLORS)]
    canvas.draw_steps(points, color, width=_LINE_WIDTH, is_dotted=index >= len(SERIES_COLORS))
    _, y = points[-1]
    canvas.draw_marker(marker_x, y, _MARKERS[index], color)


def _compute_sample_times(series: Sequence[Standing], start: datetime, end: datetime) -> list[datetime]:
    """Return `end` and the time of the last income in each time bucket."""
    bucket_duration = (end - start) / _TIME_BUCKET_COUNT
    income_times = sorted(time for standing in series for time, _ in standing.income)
    last_time_by_bucket = {(time - start) // bucket_duration: time for time in income_times}
    return sorted({*last_time_by_bucket.values(), end})


def _get_total_income_at(standing: Standing, time: datetime) -> int:
    change_count = bisect_right(standing.income, time, key=lambda change: change[0])
    if not change_count:
        return 0
    _, total = standing.income[change_count - 1]
    return total


def _assign_marker_slots(series: Sequence[Standing], overlap_threshold: float) -> list[int]:
    """Return the lowest slot index for each series at which its marker overlaps no earlier marker."""
    marker_slots: list[int] = []
    for standing in series:
        assigned_slots = zip(series, marker_slots, strict=False)
        occupied_slots = {
            slot
            for other, slot in assigned_slots
            if abs(other.total_income - standing.total_income) <= overlap_threshold
        }
        marker_slots.append(min(set(range(len(series))) - occupied_slots))
    return marker_slots
