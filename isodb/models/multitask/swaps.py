"""Copies of an isoform's inputs with one piece of evidence changed, to measure what it is worth."""

import numpy as np
from scipy.sparse import csr_array

from isodb.models.multitask.inputs import pack_domains, unpack_domains
from isodb.models.protocol import Arrays


def swapped_inputs(
    inputs: Arrays, isoform: int, sibling: int | None
) -> tuple[list[str | int], Arrays]:
    """A row for each block of columns, by name, and each domain, by number, that differs.

    That piece is taken from the sibling; with no sibling, it is made average or absent.
    """
    own, own_domains = inputs["dense"][isoform], unpack_domains(inputs)[[isoform]].toarray()[0]
    if sibling is None:
        other, other_domains = np.zeros_like(own), np.zeros_like(own_domains)
    else:
        other = inputs["dense"][sibling]
        other_domains = unpack_domains(inputs)[[sibling]].toarray()[0]
    blocks = {
        name.removeprefix("columns."): columns
        for name, columns in inputs.items()
        if name.startswith("columns.") and not np.allclose(own[columns], other[columns], atol=1e-5)
    }
    changed = np.flatnonzero(own_domains != other_domains)
    count = len(blocks) + len(changed)
    dense, domains = np.tile(own, (count, 1)), np.tile(own_domains, (count, 1))
    for row, columns in zip(dense, blocks.values(), strict=False):
        row[columns] = other[columns]
    domains[np.arange(len(blocks), count), changed] = other_domains[changed]
    return [*blocks, *changed.tolist()], {"dense": dense} | pack_domains(csr_array(domains))
