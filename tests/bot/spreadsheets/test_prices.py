"""The price list parser, and the cell conversions that it uses."""

from datetime import date
from pathlib import Path

import pytest

from bot.spreadsheets.prices import parse_price_list
from rules.errors import ActionRejectedError


def parse_rows(text):
    return parse_price_list(f"Item;Price;Shadow Market\n{text}".encode(), "prices.csv")


def test_example_price_list_has_five_prices():
    sheet = parse_price_list((Path(__file__).parents[3] / "examples/prices.csv").read_bytes(), "prices.csv")

    assert [item.price for item in sheet.items] == [15, 2, 20, 45, 1200]


@pytest.mark.parametrize("cell", ["1000 Crowns", "1000.0", "1,000", "1\u202f000", "1.000,00", "'1000", "1.000E+03"])
def test_price_spelling_parses_to_1000(cell):
    assert parse_rows(f"Axe;{cell}").items[0].price == 1000


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1.000", "ambiguous"),
        ("1,5", "not a whole number"),
        ("−3", "negative"),
        ("#REF!", "formula error"),
        ("2026-01-02", "not a whole number"),
        ("1.2E+03", "rounded"),
        ("100001", "limit of 100,000"),
    ],
)
def test_invalid_price_is_rejected_with_row_and_column(cell, cause):
    with pytest.raises(ActionRejectedError, match=rf"Row 3, column B \(Price\): .*{cause}"):
        parse_rows(f"\nAxe;{cell}")


@pytest.mark.parametrize(("cell", "cause"), [(date(2026, 1, 2), "date"), (1.234, "not a whole"), (True, "not a whole")])
def test_invalid_typed_workbook_price_is_rejected(build_workbook, cell, cause):
    with pytest.raises(ActionRejectedError, match=f"Row 3, column C .*{cause}"):
        parse_price_list(build_workbook(Sheet=[[], ["", "Item", "Price"], ["", "Axe", cell]]), "prices.xlsx")


@pytest.mark.parametrize("cell", ["Yes", "x", "TRUE", "1", "WAHR", "VRAI", "VERDADERO"])
def test_true_word_marks_shadow_market_item(cell):
    assert parse_rows(f"Axe;1;{cell}").items[0].is_shadow_market


@pytest.mark.parametrize("cell", ["", "No", "FALSE", "0", "FALSCH", "FAUX", "FALSO"])
def test_false_word_marks_ordinary_item(cell):
    assert not parse_rows(f"Axe;1;{cell}").items[0].is_shadow_market


def test_heading_and_total_rows_are_reported_as_skipped():
    assert [row.text for row in parse_rows("Weapons;;\nAxe;5;\nTotal;5;").report.skipped_rows] == ["Weapons", "Total"]


def test_item_with_two_prices_is_rejected():
    with pytest.raises(ActionRejectedError, match=r"Row 3.*costs 6, but 5 in row 2"):
        parse_rows("Axe;5\nAXE;6")


def test_thirteen_errors_report_ten_and_count_the_remainder():
    with pytest.raises(ActionRejectedError, match=r"Row 11,.*\nAnd 3 more"):
        parse_rows("Axe;cheap\n" * 13)
