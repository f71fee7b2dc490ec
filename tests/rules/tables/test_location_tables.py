import pytest

from rules.errors import ActionRejectedError
from rules.tables.house.reader import get_default_ruleset, parse_ruleset
from rules.tables.locations import parse_location_table


def format_table(text, rules=None):
    table = parse_location_table(text, rules or get_default_ruleset())
    return f"{table.dice}: " + "; ".join(f"{row.range_label}={row.name}" for row in table.rows)


@pytest.mark.parametrize(
    "text",
    [
        "1-3 Ruins, 4-5 Chapel, 6 Graveyard",
        "1–3: ruins; 4—5: chaple; 6: Graveyard.",
        "1-3 = Ruins\n4 - 5 = Chapel\n6 = Graveyard",
        "1 to 3 Ruins / 4 TO 5 Chapel / 6. Graveyard",
        "1-3 Ruins 4-5 Chapel 6 Graveyard",
        "1-3 - Ruins 4 or 5 - Chapel and 6 - Graveyard",
        "1-3 Ruins, 4-5 Chapel, and 6+ Graveyard",
        "\uff11\uff5e\uff13　Ruins、\uff14\uff0d\uff15　Chapel、\uff16　Graveyard",
        "D6: 3 or less Ruins | 4,5 Chapel | 6 or more Graveyard",
        "d6 Location\n| 1-3 | Ruins |\n| 4-5 | Chapel |\n| 6 | Graveyard |",
        "(6) Graveyard (1-3) Ruins (4-5) Chapel",
        "Ruins (1-3), Chapel 4-5, Graveyard: 6",
    ],
)
def test_printed_table_is_parsed_by_its_ranges(text):
    assert format_table(text) == "d6: 1-3=Ruins; 4-5=Chapel; 6=Graveyard"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ruins, village and Old Mill", "d3: 1=Ruins; 2=Abandoned Village; 3=Old Mill"),
        ("Ruins or Chapel", "d2: 1=Ruins; 2=Chapel"),
        ("d2: Ruins, Chapel", "d2: 1=Ruins; 2=Chapel"),
        ("Table 1, Table 2, 3rd Bridge", "d3: 1=Table 1; 2=Table 2; 3=3rd Bridge"),
        ("1. Ruins 2. Salt and Pepper", "d2: 1=Ruins; 2=Salt and Pepper"),
        ("1-3 Sector 7, 4-8 Hidden Cave", "d8: 1-3=Sector 7; 4-8=Hidden Cave"),
        ("1-3 Sector 7 4-8 Hidden Cave", "d8: 1-3=Sector 7; 4-8=Hidden Cave"),
        ("1-3 Ruins, 4+ Chapel", "d6: 1-3=Ruins; 4-6=Chapel"),
        ("d10: 1-3 Ruins, 4+ Chapel", "d10: 1-3=Ruins; 4-10=Chapel"),
        ("2-6 Ruins, 7-12 Chapel", "2d6: 2-6=Ruins; 7-12=Chapel"),
        ("2-6 Ruins, 7+ Chapel", "2d6: 2-6=Ruins; 7-12=Chapel"),
        ("01-50 Ruins, 51-00 Chapel", "d100: 1-50=Ruins; 51-100=Chapel"),
        ("11-36 Ruins, 41-66 Chapel", "d66: 11-36=Ruins; 41-66=Chapel"),
    ],
)
def test_dice_and_names_are_inferred_from_text(text, expected):
    assert format_table(text) == expected


def test_known_location_with_leading_number_is_not_parsed_as_roll():
    rules = parse_ruleset(b'[survival."3 Bridges"]\n2-12 = "A"')

    assert format_table("3 Bridges, Ruins", rules) == "d2: 1=3 Bridges; 2=Ruins"
    assert format_table("1-5 3 Bridges, 6 Ruins", rules) == "d6: 1-5=3 Bridges; 6=Ruins"


def test_blank_text_returns_battlefield_table():
    assert parse_location_table(" ", get_default_ruleset()) == get_default_ruleset().battlefield


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ruins", "reads as one location"),
        ("1-6 Ruins", "reads as one location"),
        (",".join("abcdefghijklmnopqrstuvw"), "to 22, not 23"),
        ("Ruins, " + "x" * 61, "60 characters at most"),
        ("1-2 Ruins, 5-6 Chapel", "no row covers 3-4"),
        ("d6: 1-2 Ruins, 4-5 Chapel", "no row covers 3 and 6"),
        ("1-4 Ruins, 3-6 Chapel", "both cover 3-4"),
        ("1-3 Ruins, Chapel", "“Chapel” has no roll, but other rows have: 1-3"),
        ("Ruins, 4-6 Chapel", "“Ruins” has no roll"),
        ("1-3 Ruins, 4-6", "4-6 has no location"),
        ("2d6: 1-3 Ruins, 4-12 Chapel", "2d6 rolls from 2 to 12"),
        ("3-1 Ruins, 4-6 Chapel", "“3-1” is not a roll"),
        ("1-7 Ruins, 8+ Chapel", "which dice"),
        ("1-7 Ruins, 8-200 Chapel", "not 200"),
        ("d6: Ruins, Chapel", "no rolls to read a d6 by"),
    ],
)
def test_invalid_table_is_rejected_with_cause(text, cause):
    with pytest.raises(ActionRejectedError, match=cause):
        parse_location_table(text, get_default_ruleset())
