"""Options that several commands share, and how they print rows."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import polars as pl


class RowFormat(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"


Db = Annotated[
    Path, typer.Option("--db", envvar="ISODB_DB", help="The warehouse.", show_envvar=True)
]
DEFAULT_DB = Path("isodb.duckdb")
Format = Annotated[RowFormat, typer.Option("--format", help="How to print rows.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
RunArgument = Annotated[str | None, typer.Argument(help="A run's name; by default the newest.")]
RunOption = Annotated[
    str | None, typer.Option("--run", help="A run's name; by default the newest.")
]


def show(rows: "pl.DataFrame", row_format: RowFormat, *, title: str | None = None) -> None:
    """Print rows to standard output. Only a table for people to read gets the title."""
    import polars as pl

    from isodb.files.spreadsheets import as_delimited

    if row_format is RowFormat.json:
        print(rows.write_json())
    elif row_format is not RowFormat.table:
        sys.stdout.write(as_delimited(rows, "\t" if row_format is RowFormat.tsv else ","))
    else:
        with pl.Config(tbl_rows=-1):
            print(*filter(None, [title]), rows, sep="\n")
