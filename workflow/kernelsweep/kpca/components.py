"""Principal components as a solver finds them, and the conventions that make them unique."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.kpca.eigen import TIED


class Components(NamedTuple):
    """The coordinates are, to rounding, `basis.values(X) @ weights + offset`."""

    eigenvalues: Floats  # Positive and falling.
    coordinates: Floats
    weights: Floats
    offset: Floats
    trace: float
    negative_part: float = 0.0
    error_estimate: float | None = None


def conventional(found: Components, count: int) -> Components:
    """Exactly `count` components, zero beyond those found, each with its largest entry positive."""
    known = min(count, len(found.eigenvalues))
    turn = np.eye(len(found.eigenvalues), count)
    is_turned = _settle_ties(found, turn)

    def turned(columns: Floats) -> Floats:
        """With thousands of components, a needless product would take much of the time."""
        return columns @ turn if is_turned or known < count else columns[..., :known]

    coordinates = np.asarray(turned(found.coordinates), np.float64)
    sizes = np.abs(coordinates)
    # Symmetric data has several largest entries. The first decides, rather than rounding error.
    largest = (sizes >= sizes.max(axis=0) * (1 - 1e-7)).argmax(axis=0)
    signs = np.where(coordinates[largest, np.arange(count)] < 0, -1.0, 1.0)
    return found._replace(
        eigenvalues=np.append(found.eigenvalues[:known], np.zeros(count - known)),
        coordinates=np.multiply(coordinates, signs, order="C"),
        weights=np.multiply(turned(found.weights), signs, order="C"),
        offset=turned(found.offset) * signs,
    )


def _settle_ties(found: Components, turn: Floats) -> bool:
    """Any rotation among equal eigenvalues is right; take the one that faces fixed directions."""
    values, count = found.eigenvalues, turn.shape[1]
    edges = [0, *np.flatnonzero(values[1:] < values[:-1] * (1 - TIED)) + 1, len(values)]
    ties = [(start, stop) for start, stop in pairwise(edges) if stop - start > 1 and start < count]
    for start, stop in ties:
        width = min(stop, count) - start
        directions = np.random.default_rng(1).normal(size=(width, len(found.coordinates)))
        facing = directions @ found.coordinates[:, start:stop]
        turn[start:stop, start : start + width] = np.linalg.qr(facing.T).Q
    return bool(ties)
