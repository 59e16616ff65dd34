"""What `multitask` takes from the TPM of a block of whole genes."""

import numpy as np
import torch
from torch import Tensor

from isodb.models.bags import gene_of, gene_sums
from isodb.models.protocol import Array, Arrays

_TRACE = 0.1
_WEAK = 5.0


def describe_expression(tpm: Array, bags: Array) -> Arrays:
    """The profile and a summary of each isoform, and of each gene.

    A gap is filled with the isoform's mean; the summary of one that was never measured is NaN.
    """
    measured = torch.from_numpy(np.ascontiguousarray(tpm))
    level = measured.nanmean(1, keepdim=True)
    own = torch.where(measured.isnan(), level.nan_to_num(), measured)
    gene, sizes = gene_of(bags), torch.from_numpy(np.diff(bags)).float()[:, None]

    def summed(rows: Tensor) -> Tensor:
        return torch.from_numpy(gene_sums(rows.numpy(), bags))

    total = summed(own)
    own_profile, *own_moments = _profile(own)
    gene_profile, *gene_moments = _profile(total)
    # A weak isoform's profile is mostly noise, so it leans on its gene's.
    own_profile.lerp_(gene_profile[gene], _WEAK / (_WEAK + level.nan_to_num()))
    share = (level.nan_to_num() + 0.01) / (total.mean(1, keepdim=True)[gene] + 0.01)
    usage = (own + _TRACE).log_() - (total + _TRACE * sizes).log_()[gene]
    detected = own.sign().mean(1, keepdim=True)
    logged = (total + _TRACE).log_()

    own_summary = torch.hstack([share.log(), *own_moments, *_moments(usage), detected])
    own_summary[level.isnan()[:, 0]] = torch.nan
    extremes = logged.aminmax(dim=1, keepdim=True)
    variety = -summed(share * share.log()), summed(detected).sqrt()
    gene_summary = torch.hstack([*gene_moments, *_moments(logged), *extremes, *variety])
    return {
        "own_profile": own_profile.numpy(),
        "gene_profile": gene_profile.numpy(),
        "expression": own_summary.numpy(),
        "gene": gene_summary.numpy(),
    }


def _profile(tpm: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The shape of each row of log TPM, with its level and spread."""
    logged = (tpm + 1).log2_()
    mean, spread = _moments(logged)
    return logged.sub_(mean).div_(spread + 0.25), mean, spread


def _moments(rows: Tensor) -> tuple[Tensor, Tensor]:
    mean = rows.mean(1, keepdim=True)
    return mean, (rows - mean).square_().mean(1, keepdim=True).sqrt_()
