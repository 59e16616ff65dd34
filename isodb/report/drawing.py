"""The look that the report's figures share."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import polars as pl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

Charts: TypeAlias = Iterator[tuple[str, Figure]]
"""Figures, each under the name that the page and its file know it by."""

BLUE, ORANGE, GREEN, PURPLE, GREY = "#1f6aa5", "#d1620f", "#2a9176", "#9460a8", "#8b949e"
_INK = "#2b3440"
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": _INK,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.family": ["sans-serif"],
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "legend.frameon": False,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "svg.hashsalt": "isodb",
    "text.color": _INK,
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": _INK,
    "ytick.color": GREY,
    "ytick.labelcolor": _INK,
}


def panels(count: int, *, height: float = 2.7, **shared: Any) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its row of axes."""
    figure = Figure(figsize=(9, height), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False, **shared)[0]


def domain_scatters(clouds: dict[str, pl.DataFrame]) -> Figure:
    """A panel for each title, of points with a `domain`, `x` and `y`."""
    figure, axes = panels(len(clouds), height=3.2)
    for ax, (title, points) in zip(axes, clouds.items(), strict=True):
        for (domain,), rows in points.sort("domain").group_by("domain", maintain_order=True):
            ax.plot(rows["x"], rows["y"], "o", markersize=3.5, alpha=0.6, mew=0, label=f"{domain}s")
        ax.set(title=title, xticks=[], yticks=[])
    figure.legend(handles=axes[0].lines, loc="outside right upper", markerscale=2)
    return figure


def save_figure(figure: Figure, file: Path | IO[str], figure_format: str) -> None:
    unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(file, format=figure_format, dpi=300, metadata=unsigned)


def as_svg(figure: Figure) -> str:
    """An element to put in a page. matplotlib has escaped its text."""
    text = io.StringIO()
    save_figure(figure, text, "svg")
    return text.getvalue()[text.getvalue().index("<svg") :]
