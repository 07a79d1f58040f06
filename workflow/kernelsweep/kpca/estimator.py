"""Kernel PCA as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsweep.common.arrays import Floats, as_matrix, as_rows, require_count
from kernelsweep.common.blocks import Rows, require_finite_rows, sampled
from kernelsweep.kernels.bandwidth import Rule
from kernelsweep.kernels.catalogue import Kernel
from kernelsweep.kernels.resolver import Bandwidth, resolve_kernel
from kernelsweep.kpca.embedding import fit_embedding


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel principal component analysis, with scikit-learn's scaling and signs.

    For `rbf`, `sigma` is a number, one per column `(d,)`, one per row `(n, 1)` or a rule's name;
    with neither it nor `gamma`, the median rule. The fit is exact unless `approximation` is
    "fourier" (RKPCA) or "nystrom", which draw `n_features` features using `random_state`.

    Fitting sets `eigenvalues_`, `explained_variance_ratio_`, `negative_part_` (above 0 for an
    indefinite kernel), `error_estimate_` (an approximation's relative error; None if exact),
    `kernel_` (with its sigma settled) and `embedding_` (the model itself).
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        sigma: Bandwidth = None,
        degree: int = 3,
        coef0: float = 1,
        approximation: str | None = None,
        n_features: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.sigma = sigma
        self.degree = degree
        self.coef0 = coef0
        self.approximation = approximation
        self.n_features = n_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        return self._fit(X)

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.embedding_.transform(self._rows(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Rows that would lie near the coordinates X, by regression on the fitted rows."""
        check_is_fitted(self)
        return self.embedding_.inverse_transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _fit(self, X: ArrayLike) -> Floats:
        rows, state = self._rows(X, reset=True), self.random_state
        seed = int(
            state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        )
        require_count("random_state", seed, least=0)
        self.kernel_ = self._kernel(rows, seed)
        self.embedding_, coordinates = fit_embedding(
            rows,
            self.kernel_,
            self.n_components,
            approximation=self.approximation,
            n_features=self.n_features,
            seed=seed,
        )
        self.eigenvalues_ = self.embedding_.eigenvalues
        self.explained_variance_ratio_ = self.embedding_.explained_variance_ratio
        self.negative_part_ = self.embedding_.negative_part
        self.error_estimate_ = self.embedding_.error_estimate
        return coordinates

    def _kernel(self, rows: Rows, seed: int) -> Kernel:
        if self.kernel == "rbf" and self.gamma is None and isinstance(self.sigma, str | None):
            # Only a rule reads the values, so only the rows that it reads are copied to float64.
            used = Rule("median" if self.sigma is None else self.sigma).rows_used(*rows.shape)
            rows = as_matrix(rows[sampled(len(rows), used, seed)] if used < len(rows) else rows)
        settings = self.kernel, self.sigma, self.gamma, self.degree, self.coef0
        return resolve_kernel(rows, *settings, seed=seed)

    def _rows(self, X: ArrayLike, *, reset: bool) -> Rows:
        # scikit-learn's checks insist that a 1-D array be refused; a Series is surely a column.
        is_series = hasattr(X, "to_frame")
        if is_series or hasattr(X, "detach") or len(getattr(X, "shape", ())) > 2:
            X = as_rows(X)
        rows: Rows = check_array(X, ensure_all_finite=False, ensure_min_samples=2 if reset else 1)
        require_finite_rows(rows, getattr(X, "columns", None))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return rows
