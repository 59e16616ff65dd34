"""Rows as delimited text."""

import polars as pl


def as_delimited(rows: pl.DataFrame, separator: str) -> str:
    return rows.write_csv(separator=separator)
