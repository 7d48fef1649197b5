"""Files past the limits are refused within a cap on memory and time."""

import io
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from svr_core.data import MAX_BYTES, MAX_EXPANDED_BYTES, MAX_ROWS, read_table

READ_UNDER_A_CAP = """
import resource, sys
from svr_core.data import read_table
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
try:
    read_table(sys.stdin.buffer.read(), "upload")
except ValueError as error:
    print(error)
"""


def zipped(members):
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def far_away_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content)
    return content.getvalue()


def much_used_string():
    cells = '<row><c t="s"><v>0</v></c></row>' * 5000
    return zipped(
        {
            "xl/workbook.xml": "<workbook/>",
            "xl/worksheets/sheet1.xml": f"<worksheet>{cells}</worksheet>",
            "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 10**6}</t></si></sst>",
        }
    )


def large_member():
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.getinfo("xl/workbook.xml").file_size = MAX_EXPANDED_BYTES + 1
    return content.getvalue()


def ods_repeats():
    cell = '<table:table-cell table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
    rows = f'<table:table><table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mimetype, "content.xml": rows + "</table:table>"})


def parquet(column):
    content = io.BytesIO()
    pq.write_table(pa.table({"x": column}), content, store_schema=False)
    return content.getvalue()


CASES = {
    "bytes": (lambda: b"1" * (MAX_BYTES + 1), "larger than 200 MB"),
    "rows": (lambda: b"x\n" + b"1\n" * (MAX_ROWS + 1), "2,000,000 rows"),
    "many rows": (lambda: b"1\n" * 20_000_000, "2,000,000 rows"),
    "columns": (lambda: b"1," * 10_000_000, "columns"),
    "wide header": (lambda: b"x," * 1900 + b"\n" + b"1,2\n" * 1_000_000 + b"1\n", "expand"),
    "far-away cell": (far_away_cell, "expand"),
    "much-used string": (much_used_string, "expand"),
    "large member": (large_member, "expand"),
    "ods repeats": (ods_repeats, "expand"),
    "parquet rows": (lambda: parquet(np.zeros(MAX_ROWS + 1)), "2,000,000 rows"),
    "parquet strings": (
        lambda: parquet(pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int32), ["x" * 10**4])),
        "expand",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("case", CASES)
def test_refusal_under_a_cap(case):
    make, cause = CASES[case]
    result = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP],
        input=make(),
        capture_output=True,
        timeout=30,
        cwd=Path(__file__).parents[2],
    )
    assert cause in result.stdout.decode(), result.stderr.decode()


def test_the_largest_number_of_rows_is_read():
    assert read_table(b"x\n" + b"1\n" * MAX_ROWS, "table.csv").frame["x"].sum() == MAX_ROWS


@pytest.mark.parametrize(("member", "cause"), [("table.csv", "zip archive"), ("word/document.xml", "document")])
def test_other_zip_files_are_named(member, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(zipped({member: "x"}), "upload")
