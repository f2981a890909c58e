"""Writes the fixtures that other programs must make: pip install pyarrow xlsxwriter."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
import xlsxwriter  # type: ignore[import-untyped]

HERE = Path(__file__).parent


def parquet() -> None:
    columns = {
        "id": pa.array([1234567890123456789, 2]),
        "party": pa.array(["Red", None]).dictionary_encode(),
        "score": pa.array([0.1, float("nan")], pa.float32()),
        "price": pa.array([Decimal("-12.50"), None], pa.decimal128(20, 2)),
        "ok": pa.array([True, None]),
        "day": pa.array([dt.date(1969, 7, 20), None]),
        "at": pa.array([dt.datetime(2024, 2, 1, 13, 5, 9), None], pa.timestamp("ns")),
        "vector": pa.array([[1.5, None], []]),
        "who": pa.array([{"name": "A", "tags": [["x"], ["y", "z"]]}, None]),
        "counts": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.uint8())),
    }
    pq.write_table(pa.table(columns), HERE / "arrow.parquet", row_group_size=1, compression="zstd", store_schema=False)


def workbook() -> None:
    with xlsxwriter.Workbook(HERE / "formatted.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me first")
        sheet = book.add_worksheet("Data")
        sheet.merge_range("B1:E1", "Survey")
        sheet.write_row("B3", ["ID", "share", "cost", "day", "at", "ok", "sum"])
        formats = ["000", "0%", '#,##0.0 "days"', 14, "d/m/yy h:mm", "General"]
        rows = [
            [7, 0.126, 1234.56, dt.date(2024, 2, 1), dt.datetime(2024, 2, 1, 13, 5, 9), True],
            [12, 0.1234567890123456, -2, dt.date(2023, 12, 31), None, False],
        ]
        for r, row in zip([3, 5], rows):
            for c, (cell, code) in enumerate(zip(row, formats), start=1):
                sheet.write(r, c, cell, book.add_format({"num_format": code}))
        sheet.write_formula("H4", "=1+1", None, 2)
        sheet.write_formula("H6", "=1/0", None, "#DIV/0!")


parquet()
workbook()
