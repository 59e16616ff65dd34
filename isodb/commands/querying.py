"""Asking the warehouse in SQL, and writing its contents to files."""

from pathlib import Path
from typing import Annotated

import typer

import isodb
from isodb.commands.options import DEFAULT_DB, Db, Force, Format, RowFormat, show, show_batches
from isodb.progress import note

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL. SHOW TABLES lists the views.")],
    write: Annotated[
        bool, typer.Option("--write", help="Allow statements that change the warehouse or files.")
    ] = False,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Run a query. It may read your own CSV or Parquet files too, and changes nothing.

    isodb sql "SELECT * FROM isoform_functions WHERE symbol = 'BCL2L1' AND call = 'lost'"
    """
    if not write:
        show_batches(isodb.sql_batches(query, db=db), row_format)
    elif (rows := isodb.sql(query, write=True, db=db)).width:
        show(rows, row_format)


@app.command()
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file. Add .gz to compress text.")
    ],
    view: Annotated[str | None, typer.Argument(help="The view or table to write.")] = None,
    query: Annotated[str | None, typer.Option(help="A query to write instead of a view.")] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="parquet, tsv, csv or json for rows; gaf, gmt, term2gene or cafa for a run's "
            "predictions. By default, the file's suffix.",
        ),
    ] = None,
    run: Annotated[
        str | None,
        typer.Option(help="One run. By default a view has all, and predictions are the newest."),
    ] = None,
    taxon: Annotated[
        int | None, typer.Option(min=1, help="For gaf, the NCBI taxon if no loaded file names it.")
    ] = None,
    force: Force = False,
    db: Db = DEFAULT_DB,
) -> None:
    """Write a view, a query or a run's predictions to a file.

    isodb export isoform_functions -o functions.parquet
    """
    written = isodb.export(
        output,
        view=view,
        query=query,
        file_format=file_format,
        run=run,
        taxon=taxon,
        overwrite=force,
        db=db,
    )
    note(f"Wrote {written}.")
