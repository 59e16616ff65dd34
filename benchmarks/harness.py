"""Running commands as a user would, and printing each figure beside its target."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import isodb


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    output: str


def measure(*command):
    """Run a program from a cold start, for its wall time, peak memory and standard output."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return Measured(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, output)


def command(*arguments):
    return measure(sys.executable, "-m", "isodb", *arguments)


def figure(name, value, *, at_least=None, at_most=None):
    """Print one line of results."""
    missed = (at_least is not None and value < at_least) or (
        at_most is not None and value > at_most
    )
    bounds = {"at least": at_least, "at most": at_most}
    target = ", ".join(f"{words} {bound}" for words, bound in bounds.items() if bound is not None)
    verdict = f"{'MISSED' if missed else 'met'}: {target}" if target else ""
    print(f"{name:<72} {value:>10.4g}  {verdict}", flush=True)


def human_options(data: Path):
    """The options of `isodb load` for the human set."""
    human = data / "human"
    return [
        *("--ontology", data / "go/go-basic.obo.gz"),
        *("--annotations", human / "gene2go.gz"),
        *("--transcripts", human / "tx2gene.tsv.gz"),
        *("--transcripts", human / "gencode.v31lift37.genePred.gz"),
        *("--expression", human / "tpm.parquet"),
        *("--samples", human / "samples.tsv"),
        *("--domains", human / "domains.tsv.gz"),
    ]


def human_warehouse(data: Path, work: Path):
    """The whole human set, loaded once for all the benchmarks that share a work folder."""
    db, human = work / "human.duckdb", data / "human"
    if not db.exists():
        command(
            *("load", "--db", db, *human_options(data)),
            *("--proteins", human / "proteins.fa.gz"),
            *("--features", human / "esm2_t6_embeddings.parquet"),
            *("--isoform-annotations", human / "isoform_annotations.tsv"),
        )
    return db


def trained_human_warehouse(data: Path, work: Path):
    """The same, with a run of default settings that is named `default`."""
    db = human_warehouse(data, work)
    if "default" not in isodb.runs(db=db)["run"]:
        command(
            "train", "--db", db, "--name", "default", "--folds", data / "human/folds_by_gene.tsv"
        )
    return db
