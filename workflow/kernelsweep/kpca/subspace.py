"""How far one embedding is from another, whatever their rotation."""

import math

import numpy as np

from kernelsweep.common.arrays import Floats


def embedding_error(coordinates: Floats, exact_coordinates: Floats) -> tuple[float, float]:
    """The largest principal angle in degrees, and the relative Procrustes error."""
    if coordinates.shape != exact_coordinates.shape:
        raise ValueError(
            f"embeddings of shapes {coordinates.shape} and {exact_coordinates.shape} "
            "cannot be compared"
        )
    found, exact = _span(coordinates), _span(exact_coordinates)
    missed = exact - found @ (found.T @ exact)
    sine = min(float(np.linalg.norm(missed, 2)), 1.0) if missed.size else 0.0
    return math.degrees(math.asin(sine)), procrustes_error(coordinates, exact_coordinates)


def procrustes_error(coordinates: Floats, exact: Floats) -> float:
    """The distance left after the best rotation or reflection, as a share of `exact`'s norm."""
    if not (unit := np.abs(exact).max()):
        return math.inf if coordinates.any() else 0.0
    coordinates, exact = coordinates / unit, exact / unit
    left, _, right = np.linalg.svd(coordinates.T @ exact)
    return float(np.linalg.norm(coordinates @ (left @ right) - exact) / np.linalg.norm(exact))


def _span(coordinates: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(coordinates, full_matrices=False)
    span: Floats = vectors[:, lengths > 1e-13 * lengths[0]]
    return span
