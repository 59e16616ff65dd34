"""Commands about stored runs and their accuracy."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import isodb
from isodb.commands.options import DEFAULT_DB, Db, Format, RowFormat, RunArgument, show
from isodb.errors import IsodbError

app = typer.Typer()


class Measure(StrEnum):
    two_class = "two-class"
    three_class = "three-class"
    cafa = "cafa"
    calibration = "calibration"
    pairs = "pairs"


_OF_WHOLE_RUNS = {
    Measure.cafa: "cafa_metrics",
    Measure.calibration: "calibration_error",
    Measure.pairs: "concordance",
}


@app.command()
def evaluate(
    run: RunArgument = None,
    by: Annotated[str | None, Option(help="branch, size, gene-class or isoform-count.")] = None,
    terms: Annotated[
        Path | None, Option(help="Average over these terms: one GO id a line, or a slim OBO.")
    ] = None,
    measure: Annotated[
        Measure,
        Option(
            help="AUC and AUPRC against all other genes, or against the genes of sibling terms; "
            "CAFA's Fmax and Smin; calibration; or concordance on --isoform-annotations."
        ),
    ] = Measure.two_class,
    db: Db = DEFAULT_DB,
    row_format: Format = RowFormat.table,
) -> None:
    """Show a run's accuracy on held-out genes.

    Example: isodb evaluate --by branch
    """
    if measure not in _OF_WHOLE_RUNS:
        three_class = measure is Measure.three_class
        rows = isodb.evaluate(run, by=by, terms=terms, three_class=three_class, db=db)
    elif by or terms:
        raise IsodbError(f"--measure {measure} covers the whole run; leave out --by and --terms.")
    else:
        rows = getattr(isodb, _OF_WHOLE_RUNS[measure])(run, db=db)
    show(rows, row_format)


@app.command()
def runs(db: Db = DEFAULT_DB, row_format: Format = RowFormat.table) -> None:
    """List the stored runs. Other formats than the table include each run's parameters.

    Example: isodb runs --format json
    """
    rows = isodb.runs(db=db)
    show(rows.drop("parameters") if row_format is RowFormat.table else rows, row_format)


@app.command("delete-run")
def delete_run(run: Annotated[str, Argument(help="The run's name.")], db: Db = DEFAULT_DB) -> None:
    """Delete a run with its scores and weights. `isodb compact` then shrinks the file.

    Example: isodb delete-run multitask-1
    """
    isodb.delete_run(run, db=db)
