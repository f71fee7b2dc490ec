"""The syntax of a Gear cell."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.spreadsheets.cells import CellValueError
from bot.spreadsheets.gear import format_gear_cell, parse_gear_cell
from rules.model.gear import Gear
from rules.text import normalize_whitespace

FRAGMENTS = [*"ab2 xX×,;()[]\"'=-#、", "x2", "2x ", " [15]", "none", "#REF!", "é"]
NAMES = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=5).map("".join).map(normalize_whitespace)
ITEMS = st.builds(Gear, name=NAMES.filter(bool), quantity=st.integers(1, 3), price=st.none() | st.integers(0, 2000))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2x Dagger", [Gear("Dagger", 2)]),
        ("Pistol x2 [1,000]", [Gear("Pistol", 2, 1000)]),
        ("Bow (long, yew); Axe\nRope,", [Gear("Bow (long, yew)"), Gear("Axe"), Gear("Rope")]),
        ('12" Blade, "Salt, blessed" [3]', [Gear('12" Blade'), Gear("Salt, blessed", 1, 3)]),
        ("2x4 Plank, Box 2, Axe [rare]", [Gear("2x4 Plank"), Gear("Box 2"), Gear("Axe [rare]")]),
        ("-", []),
    ],
)
def test_gear_cell_parses_to_items(cell, expected):
    assert list(parse_gear_cell(cell)) == expected


@pytest.mark.parametrize("cell", ["Bow (long, Axe", "0x Axe", "2x Axe x3", "Axe [1.5]", "Axe [-1]", "a" * 61])
def test_invalid_gear_cell_is_rejected(cell):
    with pytest.raises(CellValueError):
        parse_gear_cell(cell)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(ITEMS, max_size=3))
def test_formatted_items_parse_to_same_items(items):
    assert list(parse_gear_cell(format_gear_cell(items))) == items
