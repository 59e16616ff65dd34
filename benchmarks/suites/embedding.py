"""`isodb embed` on a sample of the human proteins, against the shipped embeddings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import isodb
from benchmarks.harness import command, figure, human_warehouse
from benchmarks.tour import both_ways

SAMPLE = 200


def run(data, work):
    everything = isodb.sql("FROM isoform_proteins ORDER BY ALL", db=human_warehouse(data, work))
    proteins = everything.sample(SAMPLE, seed=0)
    with TemporaryDirectory(dir=work) as scratch:
        db, fasta = Path(scratch) / "sample.duckdb", Path(scratch) / "sample.fa"
        fasta.write_text("".join(">{}\n{}\n".format(*row) for row in proteins.rows()))
        isodb.load(transcripts=data / "human/tx2gene.tsv.gz", proteins=fasta, db=db)
        first = both_ways("embed", ["embed"], lambda db: isodb.embed(db=db), db, changes=True)
        again = command("embed", "--db", db)
        stored = isodb.sql("FROM isoform_features", db=db)
    ours = stored.pivot("feature", index="transcript_id", values="value")
    theirs = pl.read_parquet(data / "human/esm2_t6_embeddings.parquet")
    theirs = ours.select("transcript_id").join(theirs, "transcript_id", maintain_order="left")
    # The shipped columns are z-scored and rounded, so each is compared by correlation.
    correlations = [
        np.corrcoef(ours[f"esm_{n}"], column)[0, 1]
        for n, column in enumerate(theirs.drop("transcript_id"))
    ]
    lengths = proteins["sequence"].str.len_chars()
    figure(f"Of {SAMPLE} proteins, those read in several pieces", (lengths > 1022).sum())
    figure("Lowest correlation of a column with the shipped one", min(correlations), at_least=0.99)
    figure("Seconds with nothing left to compute", again.seconds)
    speed = lengths.sum() / (first.seconds - again.seconds)
    figure("Residues a second, beyond that", speed)
    distinct = everything["sequence"].unique().str.len_chars().sum()
    figure("Minutes for the human set, extrapolated", distinct / speed / 60)
