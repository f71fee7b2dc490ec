"""The charts, checked on what the commands draw."""

from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from PIL import Image, ImageColor

from bot.cogs.reports.charts import income, odds
from bot.cogs.reports.charts.canvas import BACKGROUND_COLOR, BLUE, GRID_COLOR, Canvas, can_render_text
from bot.cogs.reports.charts.income import attach_income_chart, compute_time_ticks, compute_value_ticks
from bot.ui.replies import Reply, build_embed
from rules.base import Member
from rules.model.campaign import Retinue
from rules.projections.standings import Standing
from tests.support.club import WEEK


@pytest.fixture
def figures(monkeypatch):
    """Return the list of finished canvases. Drawing a character that the font lacks fails the test."""
    canvases = []

    class RecordingCanvas(Canvas):
        def __init__(self, width, height):
            super().__init__(width, height)
            self.texts, self.bars, self.lines = [], [], []

        def draw_text(self, x, y, text, **style):
            assert can_render_text(text), text
            self.texts.append(text)
            super().draw_text(x, y, text, **style)

        def draw_bar(self, x, y, length, color):
            self.bars.append((length, color))
            super().draw_bar(x, y, length, color)

        def draw_steps(self, points, color, **style):
            self.lines.append((points, color))
            super().draw_steps(points, color, **style)

        def encode_png(self):
            data = super().encode_png()
            self.image = Image.open(BytesIO(data))
            canvases.append(self)
            return data

    monkeypatch.setattr(income, "Canvas", RecordingCanvas)
    monkeypatch.setattr(odds, "Canvas", RecordingCanvas)
    odds._render_chart.cache_clear()
    return canvases


def get_bar_fractions(figure):
    """Return each bar's length in `figure` as a fraction of its track."""
    tracks, bars = figure.bars[::2], figure.bars[1::2]
    assert {color for _, color in tracks} == {GRID_COLOR}
    return [length / track_length for (track_length, _), (length, _) in zip(tracks, bars, strict=True)]


def get_first_series(figure):
    return next(points for points, color in figure.lines if color == BLUE)


def read_series_values(figure):
    """Return the first series' values, read against the horizontal grid lines and their labels."""
    rows = [points[0][1] for points, color in figure.lines if color == GRID_COLOR and points[0][1] == points[1][1]]
    values = [int(text) for text in figure.texts if text.isdigit()]
    value_per_pixel = (values[-1] - values[0]) / (rows[-1] - rows[0])
    return [values[0] + (y - rows[0]) * value_per_pixel for _, y in get_first_series(figure)]


async def test_odds_charts_have_titles_and_common_scale(club, figures):
    await club.alice("odds", table="Ruins")
    await club.alice("odds", table="Ruins", scavengers=1, modifier=1)

    plain, scavenged = figures
    assert plain.texts[:2] == ["Ruins", "0 scavengers · a full bar is 100%"]
    assert scavenged.texts[1].startswith("1 scavenger, modifier +1")
    assert get_bar_fractions(plain) == pytest.approx([outcome_count / 36 for outcome_count in (1, 5, 9, 11, 7, 2, 1)])
    assert get_bar_fractions(scavenged)[-1] == pytest.approx(16 / 216)


async def test_d66_chart_height_does_not_exceed_width(club, figures):
    rows = "".join(f'{tens}{units} = "傷"\n' for tens in range(1, 7) for units in range(1, 7))
    await club.mod("campaign tables", file=("t.toml", f'[table."負傷"]\ndice = "d66"\n{rows}'.encode()))

    await club.alice("odds", table="負傷")

    [figure] = figures
    assert figure.image.height <= figure.image.width < 960
    assert get_bar_fractions(figure) == pytest.approx([1 / 36] * 36)


async def test_income_lines_have_unique_labels(club, figures):
    retinues = {
        "Ann": "狼の群れ",
        "Ben": "🐺",
        "花子": "山の民",
        "Cat": "The Brotherhood of Ash",
        "Dov": "The Brotherhood of Elm",
        "Eli": "Knights of the Red Rose Banner",
        "Fay": "Knights of the Blue Rose Banner",
    }
    for player, name in retinues.items():
        member = club.add_member(player)
        await member("retinue setup", name=name)
        await member("gain", note="loot", crowns=10)
    await club.alice.roll_survival(5, 5, result="ruins")

    await club.alice("standings")

    assert [text for text in figures[0].texts if " · " in text] == [
        "1 · Alice",
        "2 · by Ann",
        "2 · by Ben",
        "2 · no. 4 in the list",
        "2 · The Broth…od of Ash",
        "2 · The Broth…od of Elm",
        "2 · by Eli",
        "2 · by Fay",
    ]


async def test_income_chart_has_one_point_per_game_night(club, figures):
    await club.alice.roll_survival(3, 4)
    await club.advance_time(WEEK)
    await club.alice("gain", note="loot", crowns=30)
    await club.alice("gain", note="loot", crowns=10)

    await club.alice("standings")

    [figure] = figures
    (start_x, _), (roll_x, roll_y), (gain_x, gain_y) = get_first_series(figure)
    assert read_series_values(figure) == pytest.approx([0, 15, 55])
    assert figure.texts[0] == "Crowns earned (UTC)"
    assert roll_x == pytest.approx(start_x, abs=1)
    # The total is constant for the week, and then rises in one step.
    assert figure.image.getpixel((round(gain_x) - 20, round(roll_y))) == ImageColor.getrgb(BLUE)
    assert figure.image.getpixel((round(gain_x), round((roll_y + gain_y) / 2))) == ImageColor.getrgb(BLUE)
    grid_line = next(points for points, _ in figure.lines if points[0][1] == points[1][1])
    assert [x for x, _ in grid_line] == pytest.approx([start_x, gain_x])


async def test_income_line_can_decrease(figures):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    days = [start + timedelta(days=day) for day in range(3)]
    standing = Standing(Retinue(1, "Hunters", Member("1", "Alice")), income=[(days[1], 30), (days[2], 10)])

    await attach_income_chart(Reply([build_embed("Standings")]), [standing], start, days[2])

    assert read_series_values(figures[0]) == pytest.approx([0, 30, 10])


@pytest.mark.parametrize("hours", [0.25, 1, 5, 23.99, 24, 25, 49, 100, 24 * 7, 24 * 359, 24 * 366, 24 * 2000])
@pytest.mark.parametrize("start", [datetime(2026, 12, 31, 19, 7, tzinfo=UTC), datetime(2027, 3, 1, tzinfo=UTC)])
def test_time_ticks_are_unique_and_in_range(start, hours):
    end = start + timedelta(hours=hours)

    ticks = compute_time_ticks(start, end)

    assert 1 <= len(ticks) == len(set(ticks.values())) <= 5
    assert start <= min(ticks) <= max(ticks) <= end


@pytest.mark.parametrize(
    ("minimum", "maximum", "expected"),
    [
        (0, 1, ["0", "1"]),
        (0, 55, ["0", "20", "40"]),
        (-30, 0, ["−30", "−20", "−10", "0"]),
        (-700, 1600, ["−500", "0", "500", "1k", "1.5k"]),
        (0, 10**9, ["0", "500M", "1G"]),
    ],
)
def test_value_ticks_are_rounded_and_in_range(minimum, maximum, expected):
    assert list(compute_value_ticks(minimum, maximum).values()) == expected


@pytest.mark.parametrize("text", ["Żółć Wölfe", "Волки", "Λύκοι", "Người", "1 · a…z −5"])
def test_font_renders_european_scripts(text):
    assert can_render_text(text)


@pytest.mark.parametrize("text", ["狼", "Wolf 🐺", "זאב", "ذئب"])
def test_font_rejects_missing_and_right_to_left_characters(text):
    assert not can_render_text(text)


def test_long_text_is_reduced_to_max_width():
    canvas = Canvas(300, 40)

    canvas.draw_text(0, 20, "W" * 19, max_width=200)

    image = Image.open(BytesIO(canvas.encode_png()))
    assert image.crop((201, 0, 300, 40)).getcolors() == [(99 * 40, ImageColor.getrgb(BACKGROUND_COLOR))]
    assert len(image.crop((150, 0, 200, 40)).getcolors()) > 2  # anti-aliased text
