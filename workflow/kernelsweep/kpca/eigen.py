"""The largest eigenvalues of a symmetric operator, by a restarted block Krylov method.

Vectors are rows. The block is at least as wide as the number of eigenvalues wanted, so one that
repeats is found as often as it occurs.
"""

import warnings
from typing import NamedTuple, Protocol

import numpy as np

from kernelsweep.common.arrays import Floats, binary_unit, require_representable
from kernelsweep.common.blocks import shared_product as product
from kernelsweep.common.memory import require_memory

# Eigenvalues closer than this share of their size are equal; it is also the residual sought.
TIED = 1e-10
MOST_PASSES = 500
_ROUNDING = 2e-14
_DENSE_ROWS = 160


class NotConvergedWarning(UserWarning):
    """The eigenvalues are so close together that the solver could not fully separate them."""


class Operator(Protocol):
    size: int
    noise: float  # The rounding error of a product with a unit vector, known after the first.

    def __call__(self, vectors: Floats) -> Floats: ...

    def whole(self) -> Floats: ...


class Spectrum(NamedTuple):
    values: Floats  # Positive and falling: as many as were asked for, unless fewer exist.
    vectors: Floats
    negative_part: float  # The lowest eigenvalue met, as a share of the largest in size.


def leading(operator: Operator, count: int, block: int = 0) -> Spectrum:
    """The top `count` eigenpairs, and those found equal to the last. A wide block saves passes."""
    size, block = operator.size, _widened(block, count)
    require_memory(working_memory(size, block), f"finding {count:,} components", "ask for fewer")
    if _is_small(size, block):
        return _dense(operator.whole(), count, operator.noise)
    # Once its products have cost as much as a dense solver would, that one takes over.
    may_be_dense = size <= 4000
    passes = max(size // block, 20) if may_be_dense else MOST_PASSES
    spectrum, residual = krylov(operator, count, block, passes)
    if residual and may_be_dense:
        what = "separating eigenvalues that are nearly equal"
        require_memory(working_memory(size, size), what, "allow more, or widen sigma")
        return _dense(operator.whole(), count, operator.noise)
    if residual:
        warnings.warn(
            f"after {passes} passes the components have a relative residual of {residual:.0e}: "
            "the eigenvalues are nearly equal, as happens when sigma is too narrow",
            NotConvergedWarning,
            stacklevel=2,
        )
    return spectrum


def leading_of_matrix(matrix: Floats, count: int, noise: float = 0.0) -> Spectrum:
    return leading(_Matrix(matrix, noise), count)


def is_solved_whole(size: int, count: int, block: int) -> bool:
    """Whether `leading` takes the whole matrix at once, and so needs no products."""
    return _is_small(size, _widened(block, count))


def working_memory(size: int, block: int) -> float:
    return 8.0 * size * (5 * size if _is_small(size, block) else 2 * _capacity(block) + 6 * block)


def krylov(operator: Operator, count: int, block: int, passes: int) -> tuple[Spectrum, float]:
    """The best pairs within `passes` products, and their residual if they have not converged."""
    capacity = _capacity(block)
    basis, images = np.empty((2, capacity, operator.size))
    projected = np.zeros((capacity, capacity))
    fresh = np.random.default_rng(0).uniform(-1, 1, (block, operator.size))
    used, unit, lowest = 0, 0.0, 0.0
    for _ in range(passes):
        fresh = _orthonormal(fresh, basis[:used])
        new = slice(used, used := used + len(fresh))
        basis[new], images[new] = fresh, operator(fresh)
        unit = unit or binary_unit(images[new])
        images[new] /= unit
        projected[new, :used] = product(images[new], basis[:used].T)
        values, mixes = np.linalg.eigh(projected[:used, :used])
        values, mixes, lowest = values[::-1], mixes.T[::-1].copy(), min(lowest, values[0])

        vectors = product(mixes[:block], basis[:used])
        residuals = product(mixes[:block], images[:used]) - values[:block, None] * vectors
        norms = np.sqrt(np.einsum("ij,ij->i", residuals, residuals))
        reach = max(values[0], -lowest)
        floor = operator.noise / unit + _ROUNDING * reach
        unsettled = norms > floor + TIED * np.sqrt(reach * np.abs(values[:block]))
        wanted = _with_ties(values[:block], count)
        if not unsettled[:wanted].any():
            break
        fresh = residuals[unsettled] / norms[unsettled, None]
        if used + len(fresh) > capacity:
            kept = mixes[: capacity // 2]
            for rows in basis, images:
                rows[: len(kept)] = product(kept, rows[:used])
            used = len(kept)
            projected[:used, :used] = np.diag(values[:used])
    residual = float(norms[:wanted].max() / reach) if unsettled[:wanted].any() else 0.0
    return _positive(values[:wanted] * unit, vectors, lowest * unit, operator.noise), residual


class _Matrix:
    def __init__(self, matrix: Floats, noise: float) -> None:
        require_representable(matrix.diagonal())
        self._matrix, self.size, self.noise = matrix, len(matrix), noise

    def __call__(self, vectors: Floats) -> Floats:
        return product(vectors, self._matrix)

    def whole(self) -> Floats:
        return self._matrix


def _widened(block: int, count: int) -> int:
    return max(block, count + 1 + count // 8)


def _capacity(block: int) -> int:
    return max(6 * block, min(12 * block, 240), 64)


def _is_small(size: int, block: int) -> bool:
    return size <= max(_DENSE_ROWS, _capacity(block) + 4 * block)


def _dense(matrix: Floats, count: int, noise: float) -> Spectrum:
    values, vectors = np.linalg.eigh(matrix)
    falling = values[::-1]
    return _positive(falling[: _with_ties(falling, count)], vectors.T[::-1], values[0], noise)


def _with_ties(values: Floats, count: int) -> int:
    last = values[:count][-1]
    return max(
        min(count, len(values)), int(np.count_nonzero(values > last * (1 - TIED)) * (last > 0))
    )


def _positive(values: Floats, vectors: Floats, lowest: float, noise: float) -> Spectrum:
    reach = max(values[0], -lowest)
    floor = noise + _ROUNDING * reach
    count = np.count_nonzero(values > floor)
    return Spectrum(
        values[:count], vectors[:count], float(-lowest / reach) if -lowest > floor else 0.0
    )


def _orthonormal(fresh: Floats, basis: Floats) -> Floats:
    """What `fresh` adds to `basis`. The second round mends the rounding of the first."""
    for _ in range(2):
        fresh = fresh - product(product(fresh, basis.T), basis)
        squares, mixes = np.linalg.eigh(product(fresh, fresh.T))
        independent = squares > 1e-13 * squares[-1]
        fresh = product((mixes[:, independent] / np.sqrt(squares[independent])).T, fresh)
    return fresh
