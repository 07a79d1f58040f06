"""Kernel PCA, exact or approximate, and the fitted model that projects new rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kernelsweep.common.arrays import Floats, Rows, as_finite_rows, as_matrix, require_count, taken
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import sampled, stacked
from kernelsweep.common.lazy import lazy
from kernelsweep.common.tensors import on_host
from kernelsweep.common.threads import kept_threads
from kernelsweep.features.approximation import Approximation
from kernelsweep.features.basis import (
    Arrays,
    Basis,
    ColumnBasis,
    LandmarkBasis,
    plain_fields,
    read_fields,
)
from kernelsweep.features.maps import FeatureMap, column_features, feature_map
from kernelsweep.kernels.gram import Gram
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.resolver import without_row_sigmas
from kernelsweep.kpca.components import Components, conventional
from kernelsweep.kpca.exact_pca import exact_components
from kernelsweep.kpca.feature_pca import FeaturePCA
from kernelsweep.kpca.preimage import EXAMPLES, Preimage
from kernelsweep.kpca.spot_check import SPARE, estimated_error

STORED_ROWS = 2000  # Beyond this, reading a kernel from disk is no quicker than computing it.


@dataclass(frozen=True, eq=False)
class Embedding:
    """A row's coordinates are `basis.values(row) @ weights + offset`."""

    eigenvalues: Floats
    explained_variance_ratio: Floats
    negative_part: float  # The lowest eigenvalue of Kc, as a share of the largest in size.
    columns: int
    weights: Floats
    offset: Floats
    basis: Basis | None = None  # None where each row had a sigma of its own.
    error_estimate: float | None = None  # Of the relative Procrustes error; None if exact.
    example_rows: Rows | None = None  # What `inverse_transform` learns from.
    example_coordinates: Floats | None = None

    def transform(self, X: ArrayLike) -> Floats:
        """The coordinates of new rows; for a precomputed kernel, of their kernel values."""
        if self.basis is None:
            raise ValueError("a sigma per row cannot project new rows, which have no sigma")
        rows = as_finite_rows(X)
        if rows.shape[1] != self.columns:
            raise ValueError(f"X has {rows.shape[1]} columns; the embedding needs {self.columns}")
        project = self.basis.combining(self.weights)
        coordinates = stacked(project, rows, len(self.offset), label="transform")
        coordinates += self.offset
        return coordinates

    def inverse_transform(
        self, coordinates: ArrayLike, preimage: Callable[[Floats], Floats] | None = None
    ) -> Floats:
        """Rows that would lie near these coordinates."""
        points, count = as_matrix(coordinates, "coordinates"), len(self.offset)
        if points.shape[1] != count:
            raise ValueError(f"the embedding has {count} components, not {points.shape[1]}")
        return (preimage or self._preimage)(points)

    def to_arrays(self) -> Arrays:
        return plain_fields(self) | (self.basis.to_arrays() if self.basis else {})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Rows]) -> "Embedding":
        settings = read_fields(cls, arrays)
        if "basis" in settings:
            settings["basis"] = Basis.from_arrays(arrays)
        return cls(**settings)

    @lazy
    def _preimage(self) -> Preimage:
        if self.example_rows is None or self.example_coordinates is None:
            raise ValueError("a precomputed kernel has no rows to map back to")
        with serial_blas:
            return Preimage(self.example_coordinates, as_matrix(self.example_rows))


def represent(X: Rows, kernel: Kernel, approximation: Approximation | None = None) -> Arrays:
    """The part of a fit that does not depend on the number of components, where it is small."""
    rows, kernel = without_row_sigmas(X, kernel)
    if approximation:
        return feature_map(rows, kernel, approximation).to_arrays()
    if len(rows) > STORED_ROWS or _is_plain_pca(rows, kernel):
        return {}
    stored = Gram(rows, kernel, centred=True).multiplier().store()
    return {} if stored is None else {"triangle": stored}


def fit_embedding(
    X: Rows,
    kernel: Kernel,
    n_components: int | None,
    approximation: Approximation | None = None,
    representation: Mapping[str, Rows] = {},
) -> tuple[Embedding, Floats]:
    """The fitted model and X's coordinates. A `representation` saves work and changes no bit.

    Without `n_components`, it has every component that is not zero.
    """
    wants_all, n_components = n_components is None, len(X) if n_components is None else n_components
    require_count("n_components", n_components)
    if n_components > len(X):
        raise ValueError(f"{n_components} components need as many rows, and X has {len(X)}")
    rows, plain_kernel = without_row_sigmas(X, kernel)
    with serial_blas, kept_threads():
        if approximation is None:
            basis, found = _exact(rows, plain_kernel, n_components, representation.get("triangle"))
        else:
            arrays = representation or represent(rows, plain_kernel, approximation)
            features = FeatureMap.from_arrays(arrays, plain_kernel)
            error = partial(estimated_error, rows, plain_kernel, n_components)
            found = FeaturePCA(rows, features).approximated(n_components, SPARE, error)
            basis = features.basis
        found = conventional(found, nonzero(found.eigenvalues) if wants_all else n_components)

    # The trace of an indefinite kernel can be negative, and then measures no variance.
    variance = found.trace if found.trace > 0 else found.eigenvalues.sum() or 1.0
    examples = None if kernel.reads == "matrix" else sampled(len(X), EXAMPLES, 0)
    embedding = Embedding(
        eigenvalues=found.eigenvalues,
        explained_variance_ratio=found.eigenvalues / variance,
        negative_part=0.0 if kernel.is_definite() else found.negative_part,
        columns=X.shape[1],
        weights=found.weights,
        offset=found.offset,
        basis=basis if plain_kernel is kernel else None,
        error_estimate=found.error_estimate,
        example_rows=None if examples is None else on_host(X[examples]),
        example_coordinates=None if examples is None else found.coordinates[examples],
    )
    return embedding, found.coordinates


def nonzero(eigenvalues: Floats) -> int:
    """How many of these count, by scikit-learn's threshold."""
    return int(np.count_nonzero(eigenvalues > 1e-12 * eigenvalues.max(initial=0)))


def _exact(X: Rows, kernel: Kernel, count: int, stored: Floats | None) -> tuple[Basis, Components]:
    if _is_plain_pca(X, kernel):
        features = column_features(X, kernel)
        return features.basis, FeaturePCA(X, features).solved(count)
    found = exact_components(X, kernel, count, stored)
    if kernel.reads == "matrix":
        return ColumnBasis(np.zeros(len(X))), found
    return LandmarkBasis(taken(X), kernel), found  # The model's own copy, in X's precision.


def _is_plain_pca(X: Rows, kernel: Kernel) -> bool:
    """Whether the covariance of the columns is a smaller problem with the same answer."""
    return kernel.is_linear and X.shape[1] < len(X)
