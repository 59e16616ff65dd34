"""Loading: the human set, and simulated files of the paper's size and beyond."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import isodb
from benchmarks import generated
from benchmarks.harness import command, figure, human_files, load_options, measure

_PYTXIMPORT_SAMPLES = 300
_PYTXIMPORT = """
import pathlib, sys, time, pandas, pytximport
files = sorted(pathlib.Path(sys.argv[1]).glob("*/abundance.tsv"))[: int(sys.argv[3])]
genes = pandas.read_csv(sys.argv[2], sep="\\t", dtype=str)
for unsummed in (False, True):
    started = time.perf_counter()
    pytximport.tximport(files, "kallisto", genes, return_transcript_data=unsummed)
    print((time.perf_counter() - started) / len(files))
"""


def run(data, work):
    with TemporaryDirectory(dir=work) as folder:
        scratch = Path(folder)
        go_ids = human_set(data, scratch)
        genes = generated.tx2gene(scratch / "tx2gene.tsv")
        kallisto_folders(scratch, genes, generated.PAPER_SAMPLES)
        matrices(scratch, genes, generated.PAPER_SAMPLES)
        gene2go(data, scratch, genes, go_ids, 50_000_000)


def human_set(data, scratch):
    db, options = scratch / "human.duckdb", load_options(human_files(data))
    loaded = command("load", "--db", db, *options)
    figure("Load the human set, s", loaded.seconds, at_most=30)
    figure("  peak memory, GB", loaded.gigabytes)
    figure("  file, MB", db.stat().st_size / 1e6)
    figure("  load it again, s", command("load", "--db", db, *options).seconds)
    return isodb.sql("SELECT DISTINCT go_id FROM term_genes ORDER BY go_id", db=db)[
        "go_id"
    ].to_list()


def kallisto_folders(scratch, genes, samples):
    folder = generated.kallisto_folders(scratch / "kallisto", samples)
    db = scratch / "folders.duckdb"
    loaded = command("load", "--db", db, "--transcripts", genes, "--expression", folder)
    figure(f"Load {samples:,} Kallisto folders, s", loaded.seconds, at_most=40)
    figure("  peak memory, GB", loaded.gigabytes, at_most=2)
    peer = measure(sys.executable, "-c", _PYTXIMPORT, folder, genes, _PYTXIMPORT_SAMPLES)
    usual, unsummed = (float(each) * samples for each in peer.output.split()[-2:])
    figure(f"  pytximport, s (scaled from {min(samples, _PYTXIMPORT_SAMPLES)} samples)", usual)
    figure("  times faster than that", usual / loaded.seconds, at_least=5)
    figure("  times faster than pytximport told not to sum by gene", unsummed / loaded.seconds)
    shutil.rmtree(folder)
    db.unlink()


def matrices(scratch, genes, samples):
    seconds = []
    for size in (samples, 10 * samples):
        db, path = scratch / f"{size}.duckdb", generated.matrix(scratch / f"{size}.tsv.gz", size)
        loaded = command("load", "--db", db, "--transcripts", genes, "--expression", path)
        figure(f"Load a gzipped matrix of {size:,} samples, s", loaded.seconds)
        figure("  peak memory, GB", loaded.gigabytes, at_most=4)
        figure("  file, GB", db.stat().st_size / 1e9)
        seconds.append(loaded.seconds)
        path.unlink()
    figure("  time for ten times the values, as a multiple", seconds[1] / seconds[0], at_most=11)
    one = generated.kallisto_folders(scratch / "one", 1)
    figure("  add one sample to that, s", command("load", "--db", db, "--expression", one).seconds)
    db.unlink()


def gene2go(data, scratch, genes, go_ids, rows):
    path = generated.gene2go(scratch / "gene2go.gz", go_ids, rows)
    loaded = command(
        *("load", "--db", scratch / "gene2go.duckdb", "--taxon", 9606, "--annotations", path),
        *("--transcripts", genes, "--ontology", data / "go/go-basic.obo.gz"),
    )
    figure(f"Load a gene2go of {rows:,} rows, with the ontology, s", loaded.seconds, at_most=60)
    figure("  peak memory, GB", loaded.gigabytes, at_most=2)
