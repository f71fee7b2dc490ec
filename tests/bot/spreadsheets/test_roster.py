"""The roster parser, and the location of its table."""

from pathlib import Path

import pytest

from bot.spreadsheets.roster import format_name_cell, parse_roster
from rules.errors import ActionRejectedError
from rules.model.actions import ImportedFighter
from rules.model.gear import Gear


def parse_fighters(data):
    return list(parse_roster(data, "roster").retinues[0].fighters)


def test_example_roster_has_two_retinues_with_treasuries_and_stash():
    wardens, hunters = parse_roster((Path(__file__).parents[3] / "examples/roster.csv").read_bytes(), "r").retinues

    assert [fighter.name for fighter in wardens.fighters] == ["Captain Zoë", "Jürgen"]
    assert wardens.stash == (Gear("Rope"), Gear("Lantern", price=5))
    assert wardens.crowns == 120
    assert hunters.player == "Bob"
    assert hunters.losses == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "Jürgen", "Søren", "à€", "Pike, the Bold"])
def test_short_one_column_file_keeps_name(name, encoding):
    assert parse_fighters(f"Name\r\n{name}\r\n".encode(encoding)) == [ImportedFighter(name)]


@pytest.mark.parametrize(
    "text",
    [
        "Our club, season 2\n\nFIGHTER;xp;Colour, trim\nPike;3;red, blue\n",
        "Fighters\nName\tExp.\nPike\t3\nName\tExp.\nTotal:\t3\n",
        "sep=|\r\nName|XP\r\nPike|3",
        "```csv\nName,XP\nPike,3\n```\n",
        "Name,XP\nPike,3\n\nPrinted on Monday\n",
    ],
)
def test_rows_around_table_do_not_become_fighters(text):
    assert parse_fighters(text.encode()) == [ImportedFighter("Pike", experience=3)]


def test_unknown_and_unlabelled_columns_are_reported():
    assert parse_roster(b"Name,Colour,\nPike,red,x", "r").report.ignored_columns == ("Colour", "column C")


def test_csv_loses_only_guard_apostrophe_and_keeps_line_breaks():
    assert parse_fighters(b"Name,Notes\n'=Pike,\"'Tis\r\ntrue\"") == [ImportedFighter("=Pike", note="'Tis\ntrue")]


def test_workbook_text_is_unchanged(build_workbook):
    data = build_workbook(Sheet=[["Name", "Notes"], ["=Pike", "'=1"]])

    assert parse_fighters(data) == [ImportedFighter("=Pike", note="'=1")]


def test_repeated_names_are_numbered_and_unlabelled_total_is_skipped():
    assert [fighter.name for fighter in parse_fighters(b"Name,XP\nRat,1\nRat,2\n,3")] == ["Rat 1", "Rat 2"]


def test_roster_sheet_is_selected_among_several(build_workbook):
    data = build_workbook(Shop=[["Name", "Cost"], ["Axe", 5]], Roster=[["Name"], ["Pike"]])

    assert parse_fighters(data) == [ImportedFighter("Pike")]


def test_equally_matching_sheets_are_rejected(build_workbook):
    with pytest.raises(ActionRejectedError, match="“One” and “Two”"):
        parse_fighters(build_workbook(One=[["Name"], ["Pike"]], Two=[["Name"], ["Rook"]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Name,XP,Exp\nPike,1,2", "columns B .* and C .* both mean Experience"),
        ("Name,Crowns\nPike,1\nRook,2", "Row 3, column B .* conflicts with “1” in row 2"),
        ("Name,Gear\nPike,Axe, Rope", "Row 2 has more cells"),
        ("Name,XP\nPike,1\nXP,Name", "Row 3 is a header that differs"),
        ("Name,XP\n,1", "Row 2, column A .* must contain a name"),
        ("Warband,Name\n,Pike\nWardens,Rook", "Row 2, column A .* must name a retinue"),
        ('Name,XP\n"Pike,1\nRook,2', "Row 2 is not valid CSV"),
        ("Name\n" + "a" * 61, "the limit is 60"),
        ("Name\n" + "Rat\n" * 26, "Row 27.* 25 fighters"),
        ("Name\n", "no fighter"),
        ("", "No header row with Name"),
    ],
)
def test_invalid_roster_is_rejected_with_cause(text, message):
    with pytest.raises(ActionRejectedError, match=message):
        parse_fighters(text.encode())


@pytest.mark.parametrize(
    ("encoding", "locale", "names"),
    [
        ("cp1250", "en-US", ["Jiří", "Dvořák", "Šťastný"]),
        ("cp1250", "pl", ["Łukasz", "Wiśniewski"]),
        ("cp1251", "en-US", ["Иван", "Капитан", "Ведьма"]),
        ("cp1251", "ru", ["Иван"]),
        ("cp1252", "en-US", ["Éloïse", "Ñandú", "Þór", "Søren"]),
        ("cp1252", "ru", ["Jürgen", "Søren"]),
        ("cp1253", "el", ["Γιώργος", "Νίκος"]),
    ],
)
def test_code_page_is_detected_and_reported(encoding, locale, names):
    sheet = parse_roster("\r\n".join(["Name,XP", *(f"{name},1" for name in names)]).encode(encoding), "r", locale)

    assert [fighter.name for fighter in sheet.retinues[0].fighters] == names
    assert f"Windows-{encoding[2:]}. Check the spelling of “{names[0]}”" in sheet.report.encoding_warning


def test_unicode_file_has_no_encoding_warning():
    assert parse_roster("Name\nZoë".encode(), "r").report.encoding_warning == ""


def test_xls_workbook_is_read():
    data = (Path(__file__).parents[2] / "fixtures/roster.xls").read_bytes()

    assert parse_fighters(data) == [ImportedFighter("Zoë", experience=3), ImportedFighter("=Pike", experience=0)]


@pytest.mark.parametrize("name", ["Stash", "total", "Grand Total", '"Stash"', '"Lucky"', "#N/A", "Heroes"])
def test_reserved_name_round_trips(build_workbook, name):
    data = build_workbook(Roster=[["Name", "XP"], [format_name_cell(name), 0], ["Rook", 2]])

    assert parse_fighters(data)[0] == ImportedFighter(name, experience=0)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Name,XP\nHeroes,\nPike,3\nRook,\nOss,1", ["Pike", "Rook", "Oss"]),
        ("Name,XP,Cost\nHelden\nPike,3,5\nGefolge\nRook,0,5", ["Pike", "Rook"]),
        ("Name,XP,Cost\nMarcus\nPike,3,5", ["Marcus", "Pike"]),
    ],
)
def test_section_heading_is_skipped_and_fighter_with_only_name_is_kept(text, names):
    assert [fighter.name for fighter in parse_fighters(text.encode())] == names


def test_example_saved_by_libreoffice_equals_its_csv():
    ods_data = (Path(__file__).parents[2] / "fixtures/roster.ods").read_bytes()
    csv_data = (Path(__file__).parents[3] / "examples/roster.csv").read_bytes()

    assert parse_roster(ods_data, "roster.ods").retinues == parse_roster(csv_data, "roster.csv").retinues
