"""How `multitask` turns evidence into one row of numbers and one bag of domains an isoform."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy.sparse import csr_array

from isodb.models.bags import best_isoforms, gene_of, gene_sums
from isodb.models.multitask.expression import describe_expression
from isodb.models.protocol import Array, Arrays, Evidence

_EXPRESSION_AXES = 128
_FEATURE_AXES = 384
_WHITENING = 1 / 3
_OUTLIER = 8.0
# Against a feature's 1. Profiles are many and noisy; summaries are few and telling.
_PROFILE_WEIGHT = 0.5
_SUMMARY_WEIGHT = 1.5
_VALUES_AT_ONCE = 2**21
_VALUES_FOR_SCALERS = 2**26
_ROWS_FOR_SCALERS = 2**15


def learn_scalers(evidence: Evidence) -> Arrays:
    """The centres, scales and principal axes of each input. No label is involved."""
    scalers: Arrays = {}
    if evidence.tpm is not None:
        blocks = _blocks(evidence.tpm, evidence.bags, thinned=True)
        sample = _stacked(describe_expression(*block) for block in blocks)
        scalers["expression_axes"] = _principal_axes(sample["gene_profile"], _EXPRESSION_AXES)
        scalers |= {f"{name}_moments": _moments(sample[name]) for name in ("expression", "gene")}
    if evidence.structure is not None:
        scalers["structure_moments"] = _moments(_structure(evidence.structure, evidence.bags))
    if evidence.features is not None:
        blocks = _blocks(evidence.features, evidence.bags, thinned=True)
        features = np.vstack([rows for rows, _ in blocks])
        scalers["feature_moments"] = moments = _moments(features)
        scalers["feature_axes"] = _principal_axes(_standard(features, moments), _FEATURE_AXES)
    if evidence.domains is not None:
        # A domain of one gene can teach nothing about another.
        genes_with = (gene_sums(evidence.domains, evidence.bags) > 0).sum(axis=0)
        scalers["domains"] = np.flatnonzero(genes_with > 1)
    return scalers


def encode_inputs(evidence: Evidence, scalers: Arrays, *, with_genes: bool) -> Arrays:
    """`dense` has the parts side by side; `columns.NAME` says which columns each one has.

    With `with_genes`, a row for each gene follows: its lead isoform with the gene's profile.
    """
    bags, domains = evidence.bags, _domain_shares(evidence, scalers)
    parts = {"constant": np.ones((bags[-1], 1), np.float32)}
    prominence = 0.01 * domains.sum(axis=1)

    def scaled(name: str, summary: Array) -> Array:
        return _SUMMARY_WEIGHT * _standard(summary, scalers[f"{name}_moments"])

    if evidence.tpm is not None:
        found = _expression(evidence.tpm, bags, lambda x: _times(x, scalers["expression_axes"]))
        own = _PROFILE_WEIGHT * found["own_profile"], scaled("expression", found["expression"])
        gene = _PROFILE_WEIGHT * found["gene_profile"], scaled("gene", found["gene"])
        parts |= {"expression": np.hstack(own), "gene": np.hstack(gene)[gene_of(bags)]}
        prominence += 0.1 * np.nan_to_num(found["expression"][:, 0], nan=-20)
    if evidence.structure is not None:
        structure = _structure(evidence.structure, bags)
        parts["structure"] = scaled("structure", structure)
        prominence += np.nan_to_num(structure[:, 0], nan=-20)
    if evidence.features is not None:
        blocks = _blocks(evidence.features, bags)
        standard = (_standard(rows, scalers["feature_moments"]) for rows, _ in blocks)
        parts["features"] = np.vstack([_times(x, scalers["feature_axes"]) for x in standard])

    dense, lead = np.hstack(list(parts.values())), best_isoforms(prominence, bags)
    ends = np.cumsum([part.shape[1] for part in parts.values()])
    columns = dict(zip(parts, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
    if with_genes:
        gene_rows, profile = dense[lead], _PROFILE_WEIGHT * found["gene_profile"]
        gene_rows[:, columns["expression"][: profile.shape[1]]] = profile
        dense, domains = np.vstack([dense, gene_rows]), domains[np.r_[: bags[-1], lead]]
    named = {f"columns.{name}": each for name, each in columns.items() if name != "constant"}
    return named | {"dense": dense, "lead": lead} | pack_domains(domains)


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


def _expression(tpm: Array, bags: Array, project: Callable[[Array], Array]) -> Arrays:
    described = (describe_expression(*block) for block in _blocks(tpm, bags))
    return _stacked(
        {name: project(x) if name.endswith("profile") else x for name, x in each.items()}
        for each in described
    )


def _structure(structure: Array, bags: Array) -> Array:
    """With the length as its log share of the gene's longest, and as its log."""
    length = np.log1p(structure[:, 0])
    share = length - np.fmax.reduceat(length, bags[:-1])[gene_of(bags)]
    return np.column_stack([share, length, structure[:, 1:]])


def _domain_shares(evidence: Evidence, scalers: Arrays) -> csr_array:
    """How much of each domain an isoform has, against the most that any of its siblings has."""
    if evidence.domains is None:
        return csr_array((evidence.bags[-1], 0), dtype=np.float32)
    hits = evidence.domains[:, scalers["domains"]].tocoo()
    gene_and_domain = gene_of(evidence.bags)[hits.row] * hits.shape[1] + hits.col
    pair = np.unique(gene_and_domain, return_inverse=True)[1]
    most = np.ones(len(pair), np.float32)
    np.maximum.at(most, pair, hits.data)
    return csr_array((hits.data / most[pair], hits.coords), shape=hits.shape)


def _blocks(matrix: Array, bags: Array, *, thinned: bool = False) -> Iterator[tuple[Array, Array]]:
    """The rows and bags of blocks of whole genes; when `thinned`, of an even sample of them."""
    cuts = np.flatnonzero(np.diff(bags[:-1] * matrix.shape[1] // _VALUES_AT_ONCE)) + 1
    spans = list(zip([0, *cuts], [*cuts, len(bags) - 1], strict=True))
    step = 1 + max(matrix.size // _VALUES_FOR_SCALERS, len(matrix) // _ROWS_FOR_SCALERS)
    for first, last in spans[:: step if thinned else 1]:
        yield matrix[bags[first] : bags[last]], bags[first : last + 1] - bags[first]


def _stacked(blocks: Iterator[Arrays]) -> Arrays:
    parts = list(blocks)
    return {name: np.vstack([part[name] for part in parts]) for name in parts[0]}


def _moments(values: Array) -> Array:
    """Over the known values. A column that does not vary gets an infinite spread, and so zeros."""
    known = torch.from_numpy(values).double()
    mean = known.nanmean(0)
    spread = (known - mean).square_().nanmean(0).sqrt()
    varies = spread > 1e-6 * mean.abs()
    return torch.stack([mean, spread.where(varies, torch.inf)]).float().numpy()


def _standard(values: Array, moments: Array) -> Array:
    """Z-scores, with unknown values at the mean."""
    return np.nan_to_num(((values - moments[0]) / moments[1]).clip(-_OUTLIER, _OUTLIER))


def _times(left: Array, right: Array) -> Array:
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _principal_axes(rows: Array, most: int) -> Array:
    """The leading axes, partly whitened, and scaled so that their mean variance is 1.

    Full whitening would raise noise to the level of signal; none lets a few axes drown the rest.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _, lengths, axes = torch.svd_lowrank(torch.from_numpy(rows), q=min(most, *rows.shape))
    deviations = (lengths / len(rows) ** 0.5).clamp(min=0.01)
    scales = deviations**-_WHITENING
    return (axes * scales / (deviations * scales).square().mean().sqrt()).contiguous().numpy()
