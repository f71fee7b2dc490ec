# The test data contains homoglyphs on purpose.
# ruff: noqa: RUF001
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.errors import ActionRejectedError
from rules.model.roster import Fighter
from rules.names import find_by_name, number_duplicate_names, split_names
from rules.text import normalize_name

# Each group is one letter, mark or emoji in the variants that different keyboards produce.
SPELLINGS = [
    ["e", "E", "é", "Ë", "e\u0301", "ｅ"], ["o", "ø", "Ö", "ő"], ["ss", "ß", "SS"], ["i", "İ", "ı", "Î"], ["l", "Ł"],
    ["ω", "Ώ"], ["е", "Ё"], ["'", "‘", "’", "`", "´", "ʼ"], ['"', "“", "”", "„"], ["-", "–", "—"],
    ["⚔", "⚔\ufe0f", "⚔\ufe0e"], ["👍", "👍🏽"], [":pike:", "<:pike:123456789012345678>"], ["狼"], ["が", "か\u3099"],
]  # fmt: skip
SPELLING_GROUPS = st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=8)


def draw_spelling(data, letters):
    return "".join(data.draw(st.sampled_from(group)) for group in letters)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data(), SPELLING_GROUPS, SPELLING_GROUPS)
def test_name_matches_only_its_own_variants(data, letters, other_letters):
    fighter = Fighter(1, draw_spelling(data, letters))

    assert find_by_name(f" {draw_spelling(data, letters)} ", [fighter]) is fighter
    assert (find_by_name(draw_spelling(data, other_letters), [fighter]) is fighter) == (letters == other_letters)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "So", "Zs"]), max_size=12), st.sampled_from(["NFC", "NFD"]))
def test_normalize_name_ignores_unicode_normal_form(name, form):
    assert normalize_name(unicodedata.normalize(form, name)) == normalize_name(name)


@pytest.mark.parametrize(
    ("name", "other_name"), [("かき", "がき"), ("कम", "काम"), ("Warrior 1", "Warrior 2"), ("🐺", "🦊")]
)
def test_normalize_name_keeps_distinguishing_marks(name, other_name):
    assert normalize_name(name) != normalize_name(other_name)


def test_find_by_name_prefers_exact_match_and_rejects_ambiguous_name():
    roster = [Fighter(1, "Zoë"), Fighter(2, "Zoe")]

    assert [find_by_name(name, roster).id for name in ("zoë", "ZOE")] == [1, 2]
    with pytest.raises(ActionRejectedError, match="could be Zoë or Zoe"):
        find_by_name("Zoé", roster)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("甲，乙，丙", "甲|乙|丙"), ("甲、乙", "甲|乙"), ("A; B\nC,", "A|B|C"), ("Salt and Pepper", "Salt and Pepper"),
        ("Captain, Scout and Hound", "Captain|Scout|Hound"), ("Captain, Scout, and Hound", "Captain|Scout|Hound"),
        ("A, B & C", "A|B|C"), ("Salt and Pepper, Andy", "Salt and Pepper|Andy"), ("Pike and Oss", "Pike|Oss"),
        ("Pike, Rock and Roll", "Pike|Rock and Roll"),
    ],
)  # fmt: skip
def test_split_names_splits_on_list_separators(text, names):
    assert split_names(text, {"Pike", "Oss", "Rock and Roll"}.__contains__) == tuple(names.split("|"))


def test_duplicate_names_get_next_unused_numbers():
    assert number_duplicate_names(["Dog", "Cat", "dog", "Dog 3"], existing_names=["Dog 1"]) == [
        "Dog 2",
        "Cat",
        "dog 4",
        "Dog 3",
    ]
