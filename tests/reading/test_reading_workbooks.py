"""Workbooks and Parquet."""

import io
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from svr_core.data import Choices, read_table

ROWS = [
    ["Survey"],
    [],
    ["day", "x", "as text"],
    [datetime(2024, 3, 4), 1.234, "1,5"],
    [datetime(2024, 3, 5), 2.345, "1.234"],
    ["Total", 3.579],
]


def workbook(kind, sheets):
    content = io.BytesIO()
    if kind == "xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for at, row in enumerate(rows):
                for position, cell in enumerate(row):
                    style = xlwt.easyxf(num_format_str="YYYY-MM-DD" if type(cell) is datetime else "General")
                    sheet.write(at, position, cell, style)
        book.save(content)
    else:
        with pd.ExcelWriter(content, engine={"xlsx": "openpyxl", "ods": "odf"}[kind]) as writer:
            for name, rows in sheets.items():
                pd.DataFrame(map(dict, map(enumerate, rows))).to_excel(
                    writer, sheet_name=name, header=False, index=False
                )
    return content.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_workbooks(kind):
    content = workbook(kind, {"Empty": [], "Cover": [["Read me"]], "Data": ROWS, "More": [["z"], [5]]})
    table = read_table(content, f"book.{kind}")
    assert table.frame.to_dict("list") == {
        "day": [datetime(2024, 3, 4), datetime(2024, 3, 5)],
        "x": [1.234, 2.345],
        "as text": [1.5, 1234],
    }
    assert table.row_numbers.tolist() == [4, 5]
    assert (table.choices.sheet, table.sheets) == ("Data", ("Empty", "Cover", "Data", "More"))
    assert read_table(content, "book", Choices(sheet="More")).frame.to_dict("list") == {"z": [5]}
    for sheet, cause in (("Gone", "no sheet named"), ("Empty", "no rows")):
        with pytest.raises(ValueError, match=cause):
            read_table(content, "book", Choices(sheet=sheet))


def test_true_numbers_say_nothing_about_numbers_stored_as_text():
    content = workbook("xlsx", {"Data": [["x"], [0.5], [1.234], ["1,234"]]})
    assert read_table(content, "book.xlsx").questions[0].columns == ("x",)
    assert read_table(content, "book.xlsx", Choices(decimal=",")).frame["x"].tolist() == [0.5, 1.234, 1.234]


def test_a_table_away_from_the_corner_with_a_formatted_cell_far_below():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for reference, value in {"C5": "x", "D5": "y", "C6": 1, "D6": 2, "C8": 3, "D8": "#N/A"}.items():
        book.active[reference] = value
    book.active["XFD1048576"].number_format = "0.00"
    book.save(content)
    table = read_table(content.getvalue(), "book.xlsx")
    np.testing.assert_array_equal(table.frame, [[1, 2], [3, np.nan]])
    assert table.row_numbers.tolist() == [6, 8]


def test_parquet():
    frame = pd.DataFrame(
        {
            "x": np.array([1.5, np.inf], np.float32),
            "count": pd.array([-200, 3], "Int16"),
            "price": [Decimal("1.25"), Decimal("2.50")],
            "city": pd.Categorical(["Oslo", None]),
            "flag": [True, False],
            "lists": [[1], [2]],
        },
        pd.date_range("2024-01-31", periods=2, tz="Asia/Tokyo", name="day"),
    )
    table = read_table(frame.to_parquet(), "table.parquet", Choices(missing=("-200",)))
    expected = {
        "x": [1.5, np.nan],
        "count": [np.nan, 3],
        "price": [1.25, 2.5],
        "city": ["Oslo", None],
        "flag": ["true", "false"],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01"]),
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert table.row_numbers.tolist() == [1, 2]
    assert "“lists”" in table.notes[0]
