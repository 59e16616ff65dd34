"""The time of each command and of its Python call, on the demo and on each real data set."""

from pathlib import Path
from tempfile import TemporaryDirectory

import isodb
from benchmarks.harness import human_files, microexon_files
from benchmarks.tour import both_ways, tour
from isodb.simulation.study import simulate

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
TABLE_METHODS = ["tca-svm", "svm", "boosting"]


def run(data, work):
    with TemporaryDirectory(dir=work) as scratch:
        folder = Path(scratch)
        demo = simulate(folder / "demo").files
        tour("demo", demo, folder)
        microexons("demo", demo, folder)
        for name, files in SETS.items():
            paths = files | {"ontology": "go/go-basic.obo.gz"}
            tour(name, {kind: [data / path] for kind, path in paths.items()}, folder)
        tour("human", human_files(data, whole=True), folder)
        microexons("human", human_files(data) | microexon_files(data), folder)


def microexons(label, files, folder):
    db, sites = folder / f"{label}-microexons.duckdb", files["microexons"][0]
    isodb.load(**files, db=db)
    both_ways(
        f"{label}: microexons train",
        ["microexons", "train", *(f"--method={method}" for method in TABLE_METHODS)],
        lambda db: isodb.train_microexons(methods=TABLE_METHODS, db=db),
        db,
        changes=True,
    )
    both_ways(
        f"{label}: microexons predict",
        ["microexons", "predict", sites],
        lambda db: isodb.predict_microexons(sites, db=db),
        db,
    )
