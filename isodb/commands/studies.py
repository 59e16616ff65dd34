"""The DeepIsoFun paper's analyses, and the report."""

from pathlib import Path
from typing import Annotated

import typer

import isodb
from isodb.commands.options import (
    DEFAULT_DB,
    ROWS_FOR_PEOPLE,
    Db,
    Force,
    Format,
    RowFormat,
    RunArgument,
    RunOption,
    Top,
    show,
)
from isodb.progress import note

app = typer.Typer()


@app.command()
def compare(
    runs: Annotated[list[str], typer.Argument(help="The first is set against each of the others.")],
    by: Annotated[str | None, typer.Option(help="Group the terms by branch or size.")] = None,
    terms: Annotated[
        Path | None, typer.Option(help="Only these terms: one GO id a line, or a slim OBO.")
    ] = None,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Compare runs on the terms that they share, with paired bootstrap intervals.

    Example: isodb compare deepisofun-1 misvm-1 wlrm-1
    """
    rows = isodb.compare(*runs, by=by, terms=terms, db=db)
    if row_format is not RowFormat.table:
        return show(rows, row_format)
    named = [*([by] if by else []), "run"]
    for (evaluation,), part in rows.group_by("evaluation", maintain_order=True):
        means = part.select(*named, "method", "terms", "auc", "auprc", "auprc_10", "leaky")
        show(means, row_format, title=f"Means over terms, {evaluation}")
        leads = part.drop_nulls("auc_lead").select(*named, "^auc_.*$", "^auprc_10_.*$")
        show(leads, row_format, title=f"The lead of {runs[0]}, with 95% intervals")


@app.command()
def divergence(
    run: RunArgument = None,
    fragments: Annotated[
        bool, typer.Option("--fragments", help="Count incomplete isoforms too.")
    ] = False,
    top: Top = None,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Measure how far each gene's isoforms differ in function, and list the most divergent.

    Example: isodb divergence --format tsv > divergence.tsv
    """
    found = isodb.divergence(run, fragments=fragments, db=db)
    genes = found.genes
    if row_format is RowFormat.table:
        show(found.distribution, row_format, title="Dissimilarity in multi-isoform genes")
        genes = genes.filter(genes["dissimilarity"] > 0).head(top or ROWS_FOR_PEOPLE)
        if genes.is_empty():
            return note("\nNo gene's isoforms differ in the terms that they keep.")
    show(genes[:top], row_format, title="The most divergent genes")


@app.command()
def opposed(
    first: Annotated[str, typer.Argument(help="A GO id, or words of a name.")] = "GO:0043065",
    second: Annotated[str, typer.Argument(help="Its opposite.")] = "GO:0043066",
    run: RunOption = None,
    top: Top = None,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Find genes whose isoforms split two opposed functions; by default pro- and anti-apoptosis.

    Example: isodb opposed GO:0008284 GO:0008285
    """
    found = isodb.opposed(first, second, run=run, db=db)
    if row_format is RowFormat.table:
        show(found.recall, row_format, title="Multi-isoform genes annotated to both terms")
    title = f"Differentiated: {found.genes['differentiated'].sum()} of {found.genes.height} genes"
    shown = top or (ROWS_FOR_PEOPLE if row_format is RowFormat.table else None)
    show(found.genes[:shown], row_format, title=title)


@app.command()
def expression_similarity(
    run: RunArgument = None,
    clusters: Annotated[int, typer.Option(min=1, help="How many expression clusters.")] = 8,
    by_size: Annotated[
        bool, typer.Option("--by-size", help="Print the correlation for each size of term instead.")
    ] = False,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Set isoforms' distance in expression against their distance in predicted function.

    Example: isodb expression-similarity --by-size
    """
    found = isodb.expression_similarity(run, clusters=clusters, db=db)
    show(found.correlations if by_size else found.clusters, row_format)


@app.command()
def domain_mixing(
    go_id: Annotated[str, typer.Argument(help="The term to train for.")],
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """See whether domain adaptation mixes genes with isoforms, and store their t-SNE.

    Example: isodb domain-mixing GO:0006412
    """
    show(isodb.domain_mixing(go_id, db=db), row_format)
    note("The t-SNE is in the view domain_embedding, and `isodb report` draws it.")


@app.command()
def report(
    run: RunArgument = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    figures: Annotated[
        Path | None, typer.Option(help="A folder in which to save each figure too.")
    ] = None,
    figure_format: Annotated[str, typer.Option(help="svg or png.")] = "svg",
    force: Force = False,
    db: Db = DEFAULT_DB,
) -> None:
    """Write one offline page of what was found and how far to trust it.

    Example: isodb report -o report.html --figures figures
    """
    isodb.write_report(
        output, run=run, figures=figures, figure_format=figure_format, overwrite=force, db=db
    )
    note(f"Wrote {output}.")
