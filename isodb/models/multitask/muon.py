"""Muon (Jordan et al. 2024): momentum whose singular values are all brought near to 1.

torch's own always works in bfloat16, which is very slow on a processor that lacks it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
_ROUNDS = 3


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], *, lr: float, dtype: torch.dtype):
        super().__init__(matrices, {"lr": lr})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
                update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM).to(self._dtype))
                tallness = max(1, matrix.shape[0] / matrix.shape[1])
                matrix.sub_(update.float(), alpha=group["lr"] * tallness**0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz iteration, on the side with the smaller Gram matrix."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T.contiguous()).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        gram = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, gram, matrix, beta=linear)
    return matrix
