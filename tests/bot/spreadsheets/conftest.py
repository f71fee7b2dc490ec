import io

import pytest
from xlsxwriter import Workbook


@pytest.fixture
def build_workbook():
    """Return a function that builds an .xlsx file from a list of rows for each sheet name."""

    def build_xlsx(**sheets):
        stream = io.BytesIO()
        with Workbook(stream, {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}) as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        return stream.getvalue()

    return build_xlsx
