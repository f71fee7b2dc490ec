"""Shared chart support: colors, the rendering thread, drawing with Pillow, and font coverage checks."""

import asyncio
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from io import BytesIO
from itertools import pairwise
from typing import Literal, NamedTuple

import fontpkg_noto_sans
lazy from PIL import Image, ImageDraw, ImageFont

from bot.ui.replies import Attachment, Reply
from rules.text import truncate_text

type Point = tuple[float, float]
type Anchor = Literal["lm", "mm", "rm"]  # the left, middle or right of a text's vertical middle

# The color-blind-safe Okabe-Ito palette, with white instead of black.
BLUE = "#56B4E9"
YELLOW = "#F0E442"
RED = "#D55E00"
SERIES_COLORS = (BLUE, "#E69F00", "#009E73", "#CC79A7", YELLOW, RED, "#0072B2", "#FFFFFF")
BACKGROUND_COLOR = "#23262B"
TEXT_COLOR = "#F2F3F5"
GRID_COLOR = "#474C55"

# In pixels.
DEFAULT_WIDTH = 640
MARGIN = 24
_DEFAULT_FONT_SIZE = 22  # legible on a phone in an image of `DEFAULT_WIDTH`
_BAR_HEIGHT = 16
_DOT_PERIOD = 9
_MARKER_SIZE = 22
_MARKER_SCALE = 4  # a marker is drawn this much larger and then reduced, to anti-alias it

_MAX_ALT_TEXT_LENGTH = 1024
_FONT_PATH = fontpkg_noto_sans.ROOT / "files" / "NotoSans[wdth,wght].ttf"
_NONCHARACTER = "\uffff"  # every font draws it as its missing-glyph box

_render_executor = ThreadPoolExecutor(1, "charts")  # the cached fonts are not thread-safe


async def attach_chart(reply: Reply, render: Callable[[], bytes], *, name: str, alt_text: str) -> None:
    """Call `render` in the rendering thread, and attach the PNG to the first embed of `reply`."""
    image = await asyncio.get_running_loop().run_in_executor(_render_executor, render)
    reply.file = Attachment(name=name, data=image, description=truncate_text(alt_text, _MAX_ALT_TEXT_LENGTH))
    reply.embeds[0].set_image(url=f"attachment://{name}")


class Marker(NamedTuple):
    """A regular polygon that identifies a series."""

    side_count: int
    rotation_degrees: int = 0
    is_hollow: bool = False


class Canvas:
    """An image whose coordinates are pixels from the top left corner.

    Text is anti-aliased. Lines are horizontal or vertical and on whole pixels, so they need no anti-aliasing.
    """

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width, height), BACKGROUND_COLOR)
        self._draw = ImageDraw.Draw(self._image)

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        max_width: float = DEFAULT_WIDTH,
        size: int = _DEFAULT_FONT_SIZE,
        is_bold: bool = False,
        anchor: Anchor = "lm",
    ) -> None:
        """Draw one line of `text`, reducing `size` if it would be wider than `max_width`."""
        mask, left, top = _rasterize_text(text, size, is_bold, anchor, max_width)
        self._draw.bitmap((round(x) + left, round(y) + top), mask, fill=TEXT_COLOR)

    def draw_marker(self, x: float, y: float, marker: Marker, color: str) -> None:
        """Draw `marker`, centered on `x` and `y`."""
        mask = _rasterize_marker(marker)
        self._draw.bitmap((round(x) - mask.width // 2, round(y) - mask.height // 2), mask, fill=color)

    def draw_bar(self, x: float, y: float, length: float, color: str) -> None:
        """Draw a horizontal bar. Any positive `length` gives at least one pixel."""
        if length > 0:
            self._fill_rectangle(x, y - _BAR_HEIGHT / 2, max(1, round(length)), _BAR_HEIGHT, color)

    def draw_steps(self, points: Sequence[Point], color: str, *, width: int, is_dotted: bool = False) -> None:
        """Connect `points` from left to right, each with a horizontal and then a vertical segment."""
        for (x, y), (next_x, next_y) in pairwise((round(x), round(y)) for x, y in points):
            top, bottom = sorted((y, next_y))
            if is_dotted:
                # Dots are on a grid that all segments share, so that short segments do not merge into a solid line.
                for dot_x in range(x + -x % _DOT_PERIOD, next_x, _DOT_PERIOD):
                    self._fill_rectangle(dot_x - width // 2, y - width // 2, width, width, color)
                for dot_y in range(top + -top % _DOT_PERIOD, bottom, _DOT_PERIOD):
                    self._fill_rectangle(next_x - width // 2, dot_y - width // 2, width, width, color)
            else:
                self._fill_rectangle(x - width // 2, y - width // 2, next_x - x + width, width, color)
                self._fill_rectangle(next_x - width // 2, top - width // 2, width, bottom - top + width, color)

    def encode_png(self) -> bytes:
        file = BytesIO()
        self._image.save(file, format="png", compress_level=2)
        return file.getvalue()

    def _fill_rectangle(self, left: float, top: float, width: int, height: int, color: str) -> None:
        left, top = round(left), round(top)
        self._draw.rectangle((left, top, left + width - 1, top + height - 1), fill=color)


def can_render_text(text: str) -> bool:
    """Return whether the font has every character of `text`, and none of them is right-to-left."""
    return all(map(_can_render_character, text))


@lru_cache(maxsize=4096)
def _can_render_character(character: str) -> bool:
    if unicodedata.bidirectional(character) in ("R", "AL"):
        return False
    fonts = (_load_font(_DEFAULT_FONT_SIZE, is_bold) for is_bold in (False, True))
    return all(bytes(font.getmask(character)) != _get_missing_glyph(font) for font in fonts)


@cache
def _get_missing_glyph(font: ImageFont.FreeTypeFont) -> bytes:
    return bytes(font.getmask(_NONCHARACTER))


@cache
def _load_font(size: int, is_bold: bool) -> ImageFont.FreeTypeFont:
    # The other layout engine is available only on hosts that have FriBiDi.
    font = ImageFont.truetype(_FONT_PATH, size, layout_engine=ImageFont.Layout.BASIC)
    font.set_variation_by_name("Bold" if is_bold else "Regular")
    return font


@cache
def _rasterize_marker(marker: Marker) -> Image.Image:
    radius = _MARKER_SIZE * _MARKER_SCALE // 2
    mask = Image.new("L", (2 * radius, 2 * radius))
    draw = ImageDraw.Draw(mask)
    draw.regular_polygon((radius, radius, radius), marker.side_count, marker.rotation_degrees, fill=255)
    if marker.is_hollow:
        draw.regular_polygon((radius, radius, radius // 2), marker.side_count, marker.rotation_degrees, fill=0)
    return mask.reduce(_MARKER_SCALE)


@lru_cache(maxsize=512)
def _rasterize_text(
    text: str, size: int, is_bold: bool, anchor: Anchor, max_width: float
) -> tuple[Image.Image, int, int]:
    """Return the mask of `text`, and the offset of its left and top edges from `anchor`."""
    font = _load_font(size, is_bold)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    if right - left > max_width and size > 1:
        reduced_size = max(1, int(size * max_width / (right - left)))
        return _rasterize_text(text, reduced_size, is_bold, anchor, max_width)
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, fill=255, font=font, anchor=anchor)
    return mask, left, top
