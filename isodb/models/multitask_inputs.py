"""How `multitask` turns evidence into one row of numbers and one bag of domains an isoform."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse import csr_array

from isodb.models.bags import best_isoforms, gene_of, gene_sums
from isodb.models.protocol import Array, Arrays, Evidence

_EXPRESSION_AXES = 128
_FEATURE_AXES = 384
_VALUES_AT_ONCE = 2**22
_VALUES_FOR_AXES = 2**26
_OUTLIER = 8.0


def learn_scalers(evidence: Evidence) -> Arrays:
    """The centres, scales and principal axes of each input. No label is involved."""
    scalers: Arrays = {}
    if evidence.tpm is not None:
        genes = _by_blocks(evidence.tpm, evidence.bags, _gene_profiles, thinned=True)
        scalers["expression_axes"] = _half_whitening(genes, _EXPRESSION_AXES)
    if evidence.features is not None:
        features = _by_blocks(evidence.features, evidence.bags, lambda x, _: x, thinned=True)
        scalers["feature_moments"] = moments = _moments(features)
        scalers["feature_axes"] = _half_whitening(_standard(features, moments), _FEATURE_AXES)
    if evidence.domains is not None:
        # A domain of one gene can teach nothing about another.
        genes_with = (gene_sums(evidence.domains, evidence.bags) > 0).sum(axis=0)
        scalers["domains"] = np.flatnonzero(genes_with > 1)
    for name, summary in _summaries(evidence).items():
        scalers[f"{name}_moments"] = _moments(summary)
    return scalers


def encode_inputs(evidence: Evidence, scalers: Arrays, *, with_genes: bool) -> Arrays:
    """`dense` has the blocks side by side; `columns.NAME` says which columns each one has.

    With `with_genes`, a row for each gene follows: its lead isoform with the gene's expression.
    """
    bags, summaries = evidence.bags, _summaries(evidence)
    blocks = {name: _standard(x, scalers[f"{name}_moments"]) for name, x in summaries.items()}
    if evidence.tpm is not None:
        axes = scalers["expression_axes"]
        own = _by_blocks(evidence.tpm, bags, lambda tpm, _: _described(tpm, axes))
        genes = _by_blocks(evidence.tpm, bags, lambda *part: _described(_gene_tpm(*part), axes))
        blocks["expression"] = np.hstack([own, blocks["expression"]])
        blocks["gene"] = genes[gene_of(bags)]
    if evidence.features is not None:
        moments, rotation = scalers["feature_moments"], scalers["feature_axes"]
        blocks["features"] = _by_blocks(
            evidence.features, bags, lambda x, _: _times(_standard(x, moments), rotation)
        )
    dense = np.hstack([np.ones((bags[-1], 1)), *blocks.values()], dtype=np.float32)
    ends = 1 + np.cumsum([block.shape[1] for block in blocks.values()])
    columns = {
        f"columns.{name}": np.arange(end - block.shape[1], end)
        for (name, block), end in zip(blocks.items(), ends, strict=True)
    }
    domains = _domain_shares(evidence, scalers)
    lead = best_isoforms(_prominence(summaries, domains), bags)
    if with_genes:
        gene_rows = dense[lead]
        gene_rows[:, columns["columns.expression"][: genes.shape[1]]] = genes
        dense, domains = np.vstack([dense, gene_rows]), domains[np.r_[: bags[-1], lead]]
    return columns | {"dense": dense, "lead": lead} | pack_domains(domains)


def pack_domains(domains: csr_array) -> Arrays:
    return {
        "domain_starts": domains.indptr,
        "domain_ids": domains.indices,
        "domain_shares": domains.data,
        "domain_shape": np.array(domains.shape),
    }


def unpack_domains(inputs: Arrays) -> csr_array:
    parts = inputs["domain_shares"], inputs["domain_ids"], inputs["domain_starts"]
    return csr_array(parts, shape=tuple(inputs["domain_shape"]))


def _summaries(evidence: Evidence) -> Arrays:
    """A few columns that set each isoform beside its siblings; the first is its log share."""
    bags, summaries = evidence.bags, {}
    gene = gene_of(bags)
    if evidence.tpm is not None:
        level = _by_blocks(evidence.tpm, bags, lambda tpm, _: _mean(tpm, axis=1))[:, 0]
        share = (level + 0.01) / (gene_sums(np.nan_to_num(level), bags)[gene] + 0.01)
        summaries["expression"] = np.log(share)[:, None]
    if evidence.structure is not None:
        length = np.log1p(evidence.structure[:, 0])
        share = length - np.fmax.reduceat(length, bags[:-1])[gene]
        summaries["structure"] = np.column_stack([share, length, evidence.structure[:, 1:]])
    return summaries


def _prominence(summaries: Arrays, domains: csr_array) -> Array:
    """Ranks a gene's isoforms by protein length, then expression, then domains."""
    weights = {"structure": 1.0, "expression": 0.1}
    shares = (weights[name] * np.nan_to_num(x[:, 0], nan=-20) for name, x in summaries.items())
    return sum(shares, 0.01 * domains.sum(axis=1))


def _domain_shares(evidence: Evidence, scalers: Arrays) -> csr_array:
    """How much of each domain an isoform has, against the most that any of its siblings has."""
    if evidence.domains is None:
        return csr_array((evidence.bags[-1], 0), dtype=np.float32)
    hits = evidence.domains[:, scalers["domains"]].tocoo()
    pair = np.unique(
        gene_of(evidence.bags)[hits.row] * hits.shape[1] + hits.col, return_inverse=True
    )[1]
    most = np.ones(len(pair), np.float32)
    np.maximum.at(most, pair, hits.data)
    return csr_array((hits.data / most[pair], hits.coords), shape=hits.shape)


def _by_blocks(
    matrix: Array, bags: Array, apply: Callable[[Array, Array], Array], *, thinned: bool = False
) -> Array:
    """Stack `apply(rows, bags)` over blocks of whole genes, or over enough of them to be typical."""
    cuts = np.flatnonzero(np.diff(bags[:-1] * matrix.shape[1] // _VALUES_AT_ONCE)) + 1
    spans = list(zip([0, *cuts], [*cuts, len(bags) - 1], strict=True))
    step = 1 + matrix.size // _VALUES_FOR_AXES if thinned else 1
    return np.vstack(
        [apply(matrix[bags[a] : bags[b]], bags[a : b + 1] - bags[a]) for a, b in spans[::step]]
    )


def _gene_tpm(tpm: Array, bags: Array) -> Array:
    unmeasured = np.isnan(tpm)
    if not unmeasured.any():
        return gene_sums(tpm, bags)
    measured = gene_sums(~unmeasured, bags)
    return np.where(measured, gene_sums(np.where(unmeasured, 0, tpm), bags), np.nan)


def _gene_profiles(tpm: Array, bags: Array) -> Array:
    return _profiles(_gene_tpm(tpm, bags))[0]


def _profiles(tpm: Array) -> tuple[Array, Array]:
    """The shape of each row of log TPM, and its level and spread on about the same scale."""
    logged = np.log2(1 + tpm)
    mean = _mean(logged, axis=1)
    logged -= mean
    spread = np.sqrt(_mean(logged**2, axis=1))
    logged /= spread + 0.25
    logged[np.isnan(logged)] = 0
    return logged, np.nan_to_num(np.hstack([(mean - 2) / 2, (spread - 0.75) / 0.5]))


def _described(tpm: Array, axes: Array) -> Array:
    shape, level = _profiles(tpm)
    return np.hstack([_times(shape, axes), level])


def _mean(values: Array, axis: int) -> Array:
    """Over the known values; NaN where there are none."""
    return torch.from_numpy(values).nanmean(axis, keepdim=True).numpy()


def _moments(values: Array) -> Array:
    mean = _mean(values.astype(np.float64), axis=0)
    spread = np.sqrt(_mean((values - mean) ** 2, axis=0))
    return np.vstack([mean, np.where(spread > 0, spread, np.inf)]).astype(np.float32)


def _standard(values: Array, moments: Array) -> Array:
    """Z-scores, with unknown values at the mean."""
    return np.nan_to_num(((values - moments[0]) / moments[1]).clip(-_OUTLIER, _OUTLIER))


def _times(left: Array, right: Array) -> Array:
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _half_whitening(rows: Array, most: int) -> Array:
    """The leading principal axes, each divided by the root of its deviation.

    Full whitening would raise noise to the level of signal; none lets a few axes drown the rest.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _, lengths, axes = torch.svd_lowrank(torch.from_numpy(rows), q=min(most, *rows.shape))
    deviations = (lengths / len(rows) ** 0.5).clamp(min=0.01)
    return (axes / (deviations * deviations.mean()).sqrt()).contiguous().numpy()
