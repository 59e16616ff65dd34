"""Accuracy of `--ensemble 4` on the human set, with random folds and with homologues held out."""

from benchmarks.harness import figure
from benchmarks.suites.functions import train_and_evaluate

RUNS = [
    ("ensemble", "gene", ["--ensemble", 4], (0.90, 0.66), (0.895, 0.665)),
    ("ensemble-by-family", "family", ["--ensemble", 4], (0.87, 0.585), (None, None)),
]


def run(data, work):
    for name, *settings in RUNS:
        _, trained, _ = train_and_evaluate(data, work, name, *settings)
        figure(f"{name}: seconds", trained.seconds)
