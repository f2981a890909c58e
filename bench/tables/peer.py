"""Does the job of bench/tables.hcl in another tool: peer.py pandas|duckdb [parquet]."""

import sys


def with_pandas(parquet: bool) -> None:
    import numpy as np
    import pandas as pd

    rows = pd.read_csv("rows.csv")
    rows = rows[rows.score >= 20]
    rows = rows.assign(era=np.where(rows.year < 1900, "early", "late"), share=rows.score / 100)
    rows = rows[["id", "text", "genre", "era", "share"]]
    rows.to_csv("pandas.csv", index=False)
    if parquet:
        rows.to_parquet("pandas.parquet", index=False)


def with_duckdb(parquet: bool) -> None:
    import duckdb

    query = """
        SELECT id, text, genre, CASE WHEN year < 1900 THEN 'early' ELSE 'late' END AS era, score / 100 AS share
        FROM 'rows.csv' WHERE score >= 20"""
    duckdb.sql(f"COPY ({query}) TO 'duckdb.csv'")
    if parquet:
        duckdb.sql(f"COPY ({query}) TO 'duckdb.parquet'")


if __name__ == "__main__":
    {"pandas": with_pandas, "duckdb": with_duckdb}[sys.argv[1]]("parquet" in sys.argv[2:])
