"""The time of everyday commands and of their Python calls, on the demo and each real data set."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import isodb
from benchmarks.harness import command, figure, trained_human_warehouse

SETS = {
    "worm": {
        "annotations": "worm/wb.gaf.gz",
        "transcripts": "worm/tx2gene.tsv.gz",
        "expression": "worm/kallisto",
    },
    "refseq": {
        "annotations": "refseq/goa_human_cc.gaf.gz",
        "transcripts": "refseq/gene2refseq.gz",
        "idmap": "refseq/idmapping_selected.tab.gz",
        "expression": "refseq/four_samples.txt.gz",
    },
}


def run(data, work):
    with TemporaryDirectory(dir=work) as scratch:
        everyday("demo", isodb.demo(scratch).db)
        for name, files in SETS.items():
            db, files = Path(scratch) / f"{name}.duckdb", files | {"ontology": "go/go-basic.obo.gz"}
            options = [part for kind, file in files.items() for part in (f"--{kind}", data / file)]
            figure(f"{name}: load, s", command("load", "--db", db, *options).seconds)
            figure(f"{name}: train, s", command("train", "--db", db).seconds)
            means = isodb.evaluate(db=db).row(0, named=True)
            figure(f"{name}: mean auc of {means['terms']} terms", means["auc"])
            everyday(name, db)
        db = shutil.copy(trained_human_warehouse(data, work), Path(scratch) / "human.duckdb")
        everyday("human", db)


def everyday(name, db):
    first = "SELECT transcript_id, go_id FROM isoform_functions WHERE judged LIMIT 1"
    transcript, term = isodb.sql(first, db=db).row(0)
    calls = "SELECT call, count(*) FROM isoform_functions GROUP BY call"
    for verb, *arguments in (
        ["status"],
        ["evaluate"],
        ["sql", calls],
        ["gene", transcript],
        ["term", term],
        ["why", transcript, term],
        ["divergence"],
        ["check"],
    ):
        figure(f"{name}: {verb}, s", command(verb, *arguments, "--db", db).seconds)
        call = getattr(isodb, verb)
        started = time.perf_counter()
        call(*arguments, db=db)
        figure(f"{name}: {verb} from Python, s", time.perf_counter() - started)
    exported = command("export", "isoform_functions", "-o", db.with_suffix(".parquet"), "--db", db)
    figure(f"{name}: export isoform_functions, s", exported.seconds)
    figure(f"{name}: predict, s", command("predict", "--db", db).seconds)
