"""Fitting one `multitask` network to a fold's training genes."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from isodb.models.adaptation import reversal_strength, reverse_gradient
from isodb.models.hardware import fast_dtype
from isodb.models.multitask.inputs import unpack_domains
from isodb.models.multitask.muon import Muon
from isodb.models.multitask.network import Encoder, Head
from isodb.models.protocol import SMALLEST_TERM, Array, Arrays, Task

_BATCHES_IN_AN_EPOCH = 48
_ADAM_RATE = 3e-3
_DOMAIN_RATE = 6e-3
_MUON_RATE = 0.02
_WARM_UP = 0.13


def fit_network(
    task: Task, *, epochs: int, adapt: bool, advance: Callable[[float], None]
) -> Arrays:
    """Draws on torch's global random state, which the caller seeds."""
    device, dtype = task.device, fast_dtype(task.device)
    genes, terms = np.flatnonzero(task.training), _learnt_terms(task)
    labels = task.labels[:, terms]
    dense = torch.as_tensor(task.inputs["dense"]).to(device, dtype)
    domains = unpack_domains(task.inputs)
    wide, narrow = _widths(len(genes))
    encoder = Encoder(dense.shape[1], domains.shape[1], wide, narrow).to(device)
    head = Head(task.parents, terms, labels[genes], narrow, device).to(device)
    critic = nn.Sequential(nn.Linear(narrow, narrow), nn.GELU(), nn.Linear(narrow, 1)).to(device)

    batches = list(_batches(genes, epochs))
    schedules = _schedules(encoder, [head, critic], dtype, len(batches))
    for step, batch in enumerate(batches):
        rows, bag_labels = _witnesses(task, batch), labels[batch]
        if adapt:
            # Each gene is also a bag of its own, with its gene row as both witnesses.
            gene_rows = task.bags[-1] + batch
            rows = np.hstack([rows, [gene_rows, gene_rows]])
            bag_labels = labels[np.tile(batch, 2)]
        hidden = encoder(dense[torch.as_tensor(rows.ravel())], domains[rows.ravel()])
        objective = (hidden * head.backpropagate(hidden, bag_labels)).sum()
        if adapt:
            strength = reversal_strength(step / len(batches))
            objective = objective + _confusion(critic, hidden[-2 * len(batch) :], strength)
        objective.backward()
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.optimizer.zero_grad()
            schedule.step()
        advance(1 / len(batches))

    scored = torch.as_tensor(np.searchsorted(terms, task.targets))
    weights = {f"encoder.{name}": x for name, x in encoder.state_dict().items()}
    weights["head"] = head.weights(torch.float32)[scored]
    fitted = {name: x.half().cpu().numpy() for name, x in weights.items()}
    return fitted | {"bias": head.bias.detach()[scored].cpu().numpy()}


def _learnt_terms(task: Task) -> Array:
    """The targets, and every other term but the roots that has enough training genes."""
    common = task.labels.sum(axis=0) >= SMALLEST_TERM
    return np.union1d(task.targets, np.flatnonzero(common & (np.diff(task.parents.indptr) > 0)))


def _widths(n_genes: int) -> tuple[int, int]:
    """Fewer genes support fewer units."""
    scale = int(np.clip(n_genes // 1000, 2, 8))
    return 64 * scale, 32 * scale


def _batches(genes: Array, epochs: int) -> Iterator[Array]:
    """Small studies get small batches, so that they too take enough steps."""
    size = int(np.clip(len(genes) // _BATCHES_IN_AN_EPOCH, 32, 256))
    for _ in range(epochs):
        shuffled = genes[torch.randperm(len(genes)).numpy()]
        # Batches of one size, as the matrix kernels are compiled for each shape.
        yield from np.resize(shuffled, (max(round(len(genes) / size), 4), size))


def _witnesses(task: Task, genes: Array) -> Array:
    """Each gene's lead isoform, above one drawn at random."""
    sizes = task.bags[genes + 1] - task.bags[genes]
    drawn = torch.randint(2**62, (len(genes),)).numpy() % sizes
    return np.vstack([task.inputs["lead"][genes], task.bags[genes] + drawn])


def _schedules(
    encoder: Encoder, others: list[nn.Module], dtype: torch.dtype, steps: int
) -> list[OneCycleLR]:
    matrices = [encoder.first.weight, encoder.second.weight]
    rest = [encoder.first.bias, encoder.second.bias]
    rest += [parameter for module in others for parameter in module.parameters()]
    groups: list[dict] = [
        {"params": rest},
        {"params": [encoder.domains], "lr": _DOMAIN_RATE},
    ]
    optimizers = [
        Muon(matrices, lr=_MUON_RATE, dtype=dtype),
        torch.optim.Adam(groups, lr=_ADAM_RATE, fused=True),
    ]
    peaks = ([group["lr"] for group in each.param_groups] for each in optimizers)
    return [
        OneCycleLR(each, peak, total_steps=steps, pct_start=_WARM_UP, cycle_momentum=False)
        for each, peak in zip(optimizers, peaks, strict=True)
    ]


def _confusion(critic: nn.Module, hidden: Tensor, strength: float) -> Tensor:
    """The critic's loss at telling isoforms, the first half of `hidden`, from genes."""
    logits = critic(reverse_gradient(hidden.float(), strength))[:, 0]
    is_gene = (torch.arange(len(logits), device=logits.device) >= len(logits) // 2).float()
    return functional.binary_cross_entropy_with_logits(logits, is_gene, reduction="sum")
