"""Exact kernel PCA, from the stored triangle where it fits and matrix-free where it does not."""

import numpy as np

from kernelsweep.backends.cpu.loops.products import ROWS
from kernelsweep.backends.cpu.triangle import Triangle
from kernelsweep.common import costs as cost
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import Rows
from kernelsweep.common.memory import fits, warn_if_slow
from kernelsweep.kernels.catalogue import Kernel
from kernelsweep.kpca import eigen
from kernelsweep.kpca.components import Components

_USUAL_PASSES = 8


def exact_components(
    X: Rows, kernel: Kernel, count: int, stored: Floats | None = None
) -> Components:
    triangle = Triangle(X, kernel, stored)
    rows, columns = len(X), 1 if kernel.name == "precomputed" else X.shape[1]
    keep = stored is not None or fits(8 * triangle.entries + eigen.working_memory(rows, 2 * count))
    # Where tiles are recomputed, more vectors add little to a pass and save whole passes.
    block = ROWS * (1 if keep else 1 + min(columns // 64, 20))
    tiles = cost.walk_seconds(rows, columns, 1) * (1 if keep else _USUAL_PASSES)
    products = cost.walk_seconds(rows, 2 * max(block, count), 0) * _USUAL_PASSES
    warn_if_slow(tiles + products, f"exact kernel PCA of {rows:,} rows")
    if keep and stored is None:
        triangle.store()

    values, vectors, negative_part = eigen.leading(triangle, count, block)
    vectors = (vectors - vectors.mean(axis=1, keepdims=True)).T
    # These sum to zero, so a new row's own mean drops out and only the offset needs centring.
    weights = vectors / np.sqrt(values)
    trace = float((triangle.diagonal - triangle.row_means).sum())
    offset = -triangle.row_means @ weights
    return Components(values, vectors * np.sqrt(values), weights, offset, trace, negative_part)
