"""The figures of the microexon paper, from one run."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from isodb.report.drawing import BLUE, GREY, ORANGE, Charts, domain_scatters, panels
from isodb.report.microexon_section import MicroexonSection

_LABELS = {"functional": ORANGE, "neutral": BLUE}
_MEASURES = {
    "disorder": "Mean disorder",
    "structure": "Likeliest secondary structure",
    "accessibility": "Mean accessible area",
    "mean_phylop": "Mean phyloP",
}


def microexon_charts(found: MicroexonSection | None) -> Charts:
    if found is None:
        return
    if found.roc.height:
        yield "microexon-roc", _roc(found.roc)
    if found.embedding.height:
        yield "microexon-transfer", _transfer(found.embedding, found.distances)
    if found.contributions.height:
        yield "microexon-features", _contributions(found.contributions)
    if (described := found.scores.drop_nulls(list(_MEASURES))).height:
        yield "microexon-structure", _structure(described)


def _roc(points: pl.DataFrame) -> Figure:
    splits = points.sort("split", "method", "inputs", "threshold").partition_by("split")
    figure, axes = panels(len(splits), sharey=True, height=3)
    for ax, split in zip(axes, splits, strict=True):
        for (method, inputs), curve in split.group_by("method", "inputs", maintain_order=True):
            name = method if inputs in ("table", method) else f"{method} ({inputs})"
            ax.plot(curve["false_positive_rate"], curve["true_positive_rate"], label=name)
        ax.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
        ax.set(title=f"Held out: {split['split'][0]}", xlabel="False positive rate")
        ax.legend(loc="lower right")
    axes[0].set_ylabel("True positive rate")
    return figure


def _transfer(points: pl.DataFrame, distances: pl.DataFrame) -> Figure:
    apart = dict(distances.select("space", "distance").rows())
    return domain_scatters(
        {
            f"{space[0].upper()}{space[1:]}: distance {apart[space]:.3f}": rows
            for (space,), rows in points.sort("space").group_by("space", maintain_order=True)
        }
    )


def _contributions(features: pl.DataFrame) -> Figure:
    figure, (left, right) = panels(2, sharey=True, height=4.2)
    features = features.sort("pca_share", "feature")
    names = features["feature"].to_list()
    left.barh(names, features["pca_share"].to_numpy())
    left.set(xlabel="Share of the variance in the leading components", ymargin=0.01)
    left.tick_params(axis="y", labelsize=8.5)
    right.barh(names, features["correlation"].to_numpy())
    right.axvline(0, color=GREY, linewidth=1)
    right.set(xlabel="Correlation with structural impact", ymargin=0.01)
    return figure


def _structure(scores: pl.DataFrame) -> Figure:
    figure, axes = panels(len(_MEASURES), height=2.4)
    for ax, (measure, title) in zip(axes, _MEASURES.items(), strict=True):
        bins = np.histogram_bin_edges(scores[measure], min(25, 1 + int(scores.height**0.5)))
        for (label,), rows in scores.sort("label").group_by("label", maintain_order=True):
            style = {"color": _LABELS[label], "alpha": 0.5, "label": f"{label} ({rows.height:,})"}
            ax.hist(rows[measure], bins, density=True, histtype="stepfilled", **style)
        ax.set(xlabel=title, yticks=[])
    axes[0].set_ylabel("Density")
    figure.legend(handles=axes[0].patches, loc="outside upper left", ncols=2)
    return figure
