"""Whether neighbouring rows resemble each other, which a plain permutation test rules out."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats
from kernelsweep.kernels.resolver import KernelLike, kernel_input, kind_of

# Where both sides exceed this, the plain test rejects independent series far too often.
STRONGLY_SERIAL = 0.3

_MOST_COLUMNS = 256
_CHANCE = 2.0  # Independent rows give a squared autocorrelation of about 1/n; this many go free.


def serial_dependence(X: ArrayLike, kernel: KernelLike = "rbf") -> float:
    """From 0 to 1: the lag-1 autocorrelation of the columns' ranks, beyond what chance gives.

    It is a root mean square over the columns that vary, so alternation counts as well. Under the
    delta kernel X holds labels, and the measure is how often a label repeats, beyond chance.
    """
    x = kernel_input(X, kernel)
    varying = np.flatnonzero(x.min(axis=0) < x.max(axis=0))
    if not len(varying):
        return 0.0
    lag_one = _of_labels if kind_of(kernel).reads == "labels" else _of_ranks
    squares = [lag_one(x[:, k]) ** 2 for k in varying[:: -(-len(varying) // _MOST_COLUMNS)]]
    return math.sqrt(min(max(float(np.mean(squares)) - _CHANCE / len(x), 0.0), 1.0))


def _of_ranks(column: Floats) -> float:
    _, codes, copies = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(copies) - copies / 2 - len(column) / 2)[codes]
    # Taking out the mean lowers an autocorrelation by about 1/n.
    return float((ranks[1:] * ranks[:-1]).sum() / np.square(ranks).sum() + 1 / len(column))


def _of_labels(codes: Floats) -> float:
    n, copies = len(codes), np.unique_counts(codes).counts
    chance = (copies * (copies - 1)).sum() / (n * (n - 1))
    return float((np.mean(codes[1:] == codes[:-1]) - chance) / (1 - chance))
