"""Genes as bags of isoforms: the rows `bags[g]` up to `bags[g + 1]` belong to gene `g`."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from isodb.models.protocol import Array

_VALUES_AT_ONCE = 2**21
_WIDE_ROW = 2**11


def gene_of(bags: Array) -> Array:
    """Each isoform's gene."""
    return np.repeat(np.arange(len(bags) - 1), np.diff(bags))


def bags_of(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def isoforms_of(bags: Array, genes: Array) -> Array:
    """The rows of these genes, gene after gene."""
    sizes = bags[genes + 1] - bags[genes]
    return np.arange(sizes.sum()) + np.repeat(bags[genes] - bags_of(sizes)[:-1], sizes)


def blocks(matrix: Array, bags: Array, *, step: int = 1) -> Iterator[tuple[Array, Array]]:
    """The rows and bags of small blocks of whole genes, or of every `step`th such block."""
    cuts = np.flatnonzero(np.diff(bags[:-1] * matrix.shape[1] // _VALUES_AT_ONCE)) + 1
    for first, last in list(zip([0, *cuts], [*cuts, len(bags) - 1], strict=True))[::step]:
        yield matrix[bags[first] : bags[last]], bags[first : last + 1] - bags[first]


def thinning(matrix: Array, most_rows: int) -> int:
    """The step that leaves at most this many rows, and fewer where rows are very wide."""
    return 1 + max(len(matrix), matrix.size // _WIDE_ROW) // most_rows


def gene_sums(values: Array, bags: Array) -> Array:
    """The sum of each gene's rows."""
    ones = np.ones(bags[-1], values.dtype)
    return csr_array((ones, np.arange(bags[-1]), bags), shape=(len(bags) - 1, bags[-1])) @ values


def best_isoforms(values: Array, bags: Array) -> Array:
    """The row of each gene's highest value, the first where several tie."""
    top = np.flatnonzero(values == np.maximum.reduceat(values, bags[:-1])[gene_of(bags)])
    return top[np.searchsorted(top, bags[:-1])]
