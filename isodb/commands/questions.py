"""A biologist's questions: a gene, a term, a switch, an enrichment."""

from pathlib import Path
from typing import Annotated

import typer

import isodb
from isodb.commands.options import DEFAULT_DB, Db, Format, RowFormat, RunOption, Top

app = typer.Typer()

AllTerms = Annotated[
    bool,
    typer.Option("--all-terms", help="List the broader terms too, not only the most specific."),
]


@app.command()
def gene(
    name: Annotated[str, typer.Argument(help="A symbol, or a gene, transcript or protein id.")],
    run: RunOption = None,
    top: Top = None,
    all_terms: AllTerms = False,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Set a gene's isoforms side by side, with the terms that they differ on.

    isodb gene BCL2L1
    """
    from isodb.commands import answers

    answers.show_gene(isodb.gene(name, run=run, all_terms=all_terms, db=db), row_format, top)


@app.command()
def term(
    name: Annotated[list[str], typer.Argument(help="A GO id, or words of the term's name.")],
    call: Annotated[str | None, typer.Option(help="Only kept, lost or novel isoforms.")] = None,
    run: RunOption = None,
    top: Top = None,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Rank isoforms for a function.

    isodb term "apoptotic process" --call novel
    """
    from isodb.commands import answers

    answers.show_term(isodb.term(" ".join(name), run=run, call=call, db=db), row_format, top)


@app.command()
def switch(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Two columns of transcripts, from and to, or IsoformSwitchAnalyzeR's table."
        ),
    ] = None,
    groups: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="FIRST SECOND",
            help="Instead, find genes whose dominant isoform changes between two groups of the "
            "sample sheet. This is descriptive, not a test.",
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option(help="The groups' column, if several hold them.")
    ] = None,
    run: RunOption = None,
    top: Top = None,
    all_terms: AllTerms = False,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """List the functions that are lost and gained in isoform switches.

    isodb switch pairs.tsv, or: isodb switch --groups control treated
    """
    from isodb.commands import answers

    found = isodb.switch(file, groups=groups, by=by, run=run, all_terms=all_terms, db=db)
    answers.show_switches(found, row_format, top)


@app.command()
def enrich(
    file: Annotated[Path, typer.Argument(help="Transcript ids, one a line or as a named column.")],
    background: Annotated[
        Path | None,
        typer.Option(help="The isoforms that could have been listed. By default, those expressed."),
    ] = None,
    run: RunOption = None,
    top: Top = None,
    row_format: Format = RowFormat.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Find the terms that a list of isoforms keeps more often than chance.

    isodb enrich isoforms.txt --background tested.txt
    """
    from isodb.commands import answers

    found = isodb.enrich(file, background=background, run=run, db=db)
    answers.show_enrichment(found.terms, row_format, top)
