"""Domain adaptation by gradient reversal (Ganin and Lempitsky 2015)."""

import math

from torch import Tensor


def reverse_gradient(x: Tensor, strength: float) -> Tensor:
    """`x` itself, but gradients that flow back through it are multiplied by `-strength`."""
    fixed = x.detach()
    return fixed.lerp(x, -strength)


def reversal_strength(progress: float) -> float:
    """Rises from 0 to nearly 1 over training, so that an untrained critic does no harm."""
    return 2 / (1 + math.exp(-10 * progress)) - 1
