"""Accuracy, time, memory and file size of `multitask` on the human set."""

import shutil

import isodb
from benchmarks.harness import command, figure, human_warehouse

# Name, folds, options, then the least AUC and AUPRC on the slim terms and on all terms.
RUNS = [
    ("default", "gene", [], (0.89, 0.64), (0.885, 0.64)),
    ("expression", "gene", ["--inputs", "expression"], (0.745, 0.32), (0.72, 0.31)),
    ("domains", "gene", ["--inputs", "expression,structure,domains"], (0.86, 0.57), (0.86, 0.58)),
    ("isoform-count", "gene", ["--method", "isoform-count"], (None, None), (None, None)),
]


def run(data, work):
    for name, *settings in RUNS:
        db, trained, added = train_and_evaluate(data, work, name, *settings)
        limits = {"default": (150, 4, 400), "domains": (360, 6, 400)}.get(name, (None,) * 3)
        figure(f"{name}: seconds", trained.seconds, at_most=limits[0])
        figure(f"{name}: peak GB", trained.gigabytes, at_most=limits[1])
        figure(f"{name}: MB added to the file", added / 1e6, at_most=limits[2])
        if name == "default":
            error = isodb.calibration_error(name, db=db)["expected_error"].item()
            figure("default: calibration error among scores of 0.1 and more", error, at_most=0.05)
            figure("evaluate: seconds", command("evaluate", "--db", db).seconds, at_most=5)
            print(isodb.cafa_metrics(name, db=db), isodb.concordance(name, db=db), sep="\n")
            # The other suites ask their questions of this run.
            if name not in isodb.runs(db=human_warehouse(data, work))["run"]:
                shutil.copy(db, human_warehouse(data, work))
    figure("--help: seconds", command("--help").seconds, at_most=0.3)


def train_and_evaluate(data, work, name, folds, options, slim_targets, all_targets):
    db = shutil.copy(human_warehouse(data, work), work / "functions.duckdb")
    if name in isodb.runs(db=db)["run"]:
        isodb.delete_run(name, db=db)
        isodb.compact(db=db)
    size = db.stat().st_size
    folds = data / f"human/folds_by_{folds}.tsv"
    trained = command("train", "--db", db, "--name", name, "--folds", folds, *options)
    lists = {"slim": (data / "go/paper_slim.txt", slim_targets), "all": (None, all_targets)}
    for label, (terms, targets) in lists.items():
        means = isodb.evaluate(name, terms=terms, db=db).row(0, named=True)
        for metric, target in zip(("auc", "auprc_10"), targets, strict=True):
            figure(f"{name}: {metric}, {label} ({means['terms']})", means[metric], at_least=target)
    return db, trained, db.stat().st_size - size
