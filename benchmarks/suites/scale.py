"""Every command on simulated data of the paper's size, and with ten times its samples."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

import isodb
from benchmarks import generated
from benchmarks.harness import figure, human_warehouse
from benchmarks.tour import tour

TERMS = 4272
FOLDS = 5
PLAIN_STEPS = 1500
PLAIN_TERMS = 2


def run(data, work):
    largest = f"""
        SELECT go_id FROM term_genes WHERE go_id IN (SELECT go_id FROM term_edges)
        GROUP BY go_id ORDER BY count(*) DESC, go_id LIMIT {TERMS}
    """
    go_ids = isodb.sql(largest, db=human_warehouse(data, work))["go_id"].to_list()
    paper = train(data, work, go_ids, generated.PAPER_SAMPLES)
    figure("The paper's size: seconds", paper.seconds, at_most=90)
    figure("The paper's size: peak GB", paper.gigabytes)
    plain = sum(plain_fit() for _ in range(PLAIN_TERMS)) / PLAIN_TERMS * FOLDS
    figure(f"A plain network: seconds a term (one fold of {PLAIN_TERMS} terms, scaled)", plain)
    figure("Times faster for each term", plain / (paper.seconds / TERMS), at_least=2000)
    tenfold = train(data, work, go_ids, 10 * generated.PAPER_SAMPLES)
    figure("Ten times the samples: seconds", tenfold.seconds, at_most=round(10 * paper.seconds))
    figure("Ten times the samples: peak GB", tenfold.gigabytes, at_most=8)


def train(data, work, go_ids, samples):
    with TemporaryDirectory(dir=work) as scratch:
        folder = Path(scratch)
        files = {
            "ontology": data / "go/go-basic.obo.gz",
            "annotations": generated.gene2go(folder / "gene2go.gz", go_ids, 150_000, 150_000),
            "transcripts": generated.tx2gene(folder / "tx2gene.tsv"),
            "expression": generated.matrix(folder / "tpm.tsv.gz", samples),
        }
        return tour(f"{samples} samples", {kind: [path] for kind, path in files.items()}, folder)


def plain_fit():
    """Seconds for one term and fold of DeepIsoFun's layers, trained in the obvious way."""
    rows = torch.randn(generated.PAPER_TRANSCRIPTS, generated.PAPER_SAMPLES)
    labels = (torch.rand(len(rows), 1) < 0.1).float()
    encoder = nn.Sequential(
        nn.Linear(rows.shape[1], 600), nn.Sigmoid(), nn.Linear(600, 200), nn.Sigmoid()
    )
    head = nn.Linear(200, 1)
    critic = nn.Sequential(nn.Linear(200, 300), nn.Sigmoid(), nn.Linear(300, 1))
    optimizer = torch.optim.Adam(nn.ModuleList([encoder, head, critic]).parameters())
    loss, domain = nn.BCEWithLogitsLoss(), (torch.arange(400)[:, None] < 200).float()
    started = time.perf_counter()
    for _ in range(PLAIN_STEPS):
        batch = torch.randint(len(rows), (400,))
        hidden = encoder(rows[batch])
        optimizer.zero_grad()
        (loss(head(hidden), labels[batch]) + loss(critic(hidden), domain)).backward()
        optimizer.step()
    return time.perf_counter() - started
