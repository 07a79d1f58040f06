"""A kernel without what the given columns explain, for a score given them."""

from collections.abc import Sequence

import numpy as np

from kernelsweep.dependence.confounders import Confounders
from kernelsweep.features.weighted import indicators, leading
from kernelsweep.kernels.catalogue import Linear
from kernelsweep.kernels.resolver import Operand

_MOST_FEATURES = 128
_EXPLAINED = 1e-10  # With less than this share of its variance left, nothing is.


def unexplained(operands: Sequence[Operand], given: Confounders) -> list[Operand]:
    """Each kernel as the linear one of its leading components' residuals."""

    def residual(operand: Operand) -> Operand:
        if operand.kernel.reads == "labels":
            values, [weights] = indicators(operand.data[:, 0], _MOST_FEATURES)
        else:
            values, [weights] = leading(operand.data, [operand.kernel], _MOST_FEATURES)
        kept = weights >= min(weights.max(), max(weights.max() / 100, 0.0))
        features = values[:, kept] * np.sqrt(np.maximum(weights[kept], 0.0))
        left = features - given.fitted(features)
        if np.square(left).sum() <= _EXPLAINED * np.square(features).sum():
            left[:] = 0.0
        return Operand(operand.name, left, Linear())

    return list(map(residual, operands))
