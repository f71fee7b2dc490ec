"""Size limits, OpenDocument files and unreadable files."""

import io
import zipfile

import pytest
from xlsxwriter import Workbook

from bot.spreadsheets.roster import parse_roster
from rules.errors import ActionRejectedError


def build_archive(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def build_ods(empty_row_count, last_row=""):
    def build_row(text):
        cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        return f"<table:table-row>{cell}</table:table-row>" if text else ""

    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Sheet">'
        f'{build_row("Name")}{build_row("Zoë")}<table:table-row table:number-rows-repeated="{empty_row_count}">'
        f'<table:table-cell table:number-columns-repeated="1024"/></table:table-row>{build_row(last_row)}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return build_archive({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def test_ods_with_trailing_empty_rows_is_read():
    assert parse_roster(build_ods(1_000_000), "roster.ods").retinues[0].fighters[0].name == "Zoë"


def test_ods_with_distant_cell_is_rejected():
    with pytest.raises(ActionRejectedError, match="5,000 rows"):
        parse_roster(build_ods(1_000_000, "Pike"), "roster.ods")


@pytest.mark.parametrize(("reference", "limit"), [("A1048576", "5,000 rows"), ("XFD2", "100 columns")])
def test_xlsx_with_distant_cell_is_rejected(reference, limit):
    stream = io.BytesIO()
    with Workbook(stream) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "Name")
        sheet.write(reference, "Pike")

    with pytest.raises(ActionRejectedError, match=limit):
        parse_roster(stream.getvalue(), "roster.xlsx")


@pytest.mark.parametrize(
    ("build_data", "message"),
    [
        (lambda: b"a" * (2 * 1024**2 + 1), "2,097,152 bytes"),
        (lambda: b"Name\n" + b"a\n" * 5000, "5,000 rows"),
        (lambda: b"Name" + b",a" * 100, "100 columns"),
        (lambda: build_archive({"content.xml": " " * 11 * 1024**2}), "10,485,760 unpacked bytes"),
        (lambda: build_archive({"letter.txt": "Hello"}), "not a readable"),
        (lambda: build_ods(1)[:100], "not a readable"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(512), "Save it as .xlsx"),
    ],
)
def test_oversized_or_unreadable_file_is_rejected_with_cause(build_data, message):
    with pytest.raises(ActionRejectedError, match=message):
        parse_roster(build_data(), "roster")
