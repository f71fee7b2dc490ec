"""Parsing of dice expressions and table dice."""

import pytest

from rules.errors import ActionRejectedError
from rules.tables.dice import Dice, parse_roll, parse_table_dice

D66 = Dice(2, 6, d66=True)


@pytest.mark.parametrize(
    ("text", "dice", "modifier"),
    [
        ("d6", Dice(1, 6), 0),
        ("2d6+1", Dice(2, 6), 1),
        (" 2 D6 − 3 ", Dice(2, 6), -3),
        ("２ｄ６＋１", Dice(2, 6), 1),  # noqa: RUF001
        ("d3+1", Dice(1, 3), 1),
        ("d%", Dice(1, 100), 0),
        ("1d66-1", D66, -1),
    ],
)
def test_parse_roll_returns_dice_and_modifier(text, dice, modifier):
    assert parse_roll(text) == (dice, modifier)


@pytest.mark.parametrize("text", ["", "banana", "Doom Table", "Ford 2", "Wound6", "12"])
def test_parse_roll_returns_none_for_other_text(text):
    assert parse_roll(text) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("d6 2", r"only a space(.|\n)*2d6 .* d6\+2"),
        ("1 2d6", "only a space"),
        ("2d66", "d66 once for each"),
        ("999d6", "from 1 to 20"),
        ("d6+11", "modifier must be"),
        *(
            (expression, r"2d6\+1")
            for expression in ("4d6kh3", "2d6+d4", "d6!", "d6+1+1", "d6*5", "3x d6", "4dF", "2d")
        ),
    ],
)
def test_parse_roll_rejects_ambiguous_or_unsupported_expression(text, cause):
    with pytest.raises(ActionRejectedError, match=cause):
        parse_roll(text)


def test_modifier_steps_d66_results_and_adds_to_other_dice():
    assert [D66.apply_modifier(*roll) for roll in [(16, 1), (41, -1), (35, 8), (66, 1), (12, -5)]] == [
        21,
        36,
        51,
        66,
        11,
    ]
    assert [Dice(2, 6).apply_modifier(*roll) for roll in [(12, 2), (2, -3)]] == [14, -1]


@pytest.mark.parametrize(
    "text",
    ["641", "6 4 1", "６　４　１", "6-4-1", "6 – 4 – 1", "6+4+1", "6、4、1", "6, 4 and 1", "[6] [4] 1"],  # noqa: RUF001
)
def test_parse_table_dice_accepts_common_formats(text):
    assert parse_table_dice(text) == (6, 4, 1)


def test_parse_table_dice_splits_digits_that_cannot_be_total():
    assert [parse_table_dice(text) for text in ("13", "21", "66", "112")] == [(1, 3), (2, 1), (6, 6), (1, 1, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("11", "could be a total, or the dice 1 1"),
        ("12", "could be a total, or the dice 1 2"),
        ("12 3", "could be a total"),
        ("6 4 -1", "modifier"),
        ("6 4+1", "modifier"),
        ("6 +1", "modifier"),
        *((text, "no total") for text in ("10", "7", "6", "6 0", "six", " ", "6.4", "1" * 33, "1" * 6000)),
    ],
    ids=lambda value: value[:12],
)
def test_parse_table_dice_rejects_ambiguous_or_invalid_text(text, cause):
    with pytest.raises(ActionRejectedError, match=cause):
        parse_table_dice(text)


@pytest.mark.parametrize(
    ("dice", "text", "faces"),
    [
        ("d6", "4", (4,)),
        ("d12", "12", (12,)),
        ("2d20", "11, 2", (11, 2)),
        ("3d8", "817", (8, 1, 7)),
        ("d10", "0", (10,)),
        ("d%", "00", (100,)),
        ("d%", "07", (7,)),
        ("2d10", "10 7", (10, 7)),
        ("d66", "12", (1, 2)),
        ("d66", "6 1", (6, 1)),
    ],
)
def test_parse_faces_returns_faces_for_given_dice(dice, text, faces):
    assert Dice.from_notation(dice).parse_faces(text) == faces


@pytest.mark.parametrize(
    ("dice", "text"), [("d6", "4 4"), ("d3", "4"), ("2d6", "5"), ("2d8", "15"), ("3d6", "14"), ("2d10", "11")]
)
def test_parse_faces_rejects_wrong_count_or_range(dice, text):
    with pytest.raises(ActionRejectedError, match=f"“{text}”"):
        Dice.from_notation(dice).parse_faces(text)
