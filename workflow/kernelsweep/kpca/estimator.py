"""Kernel PCA as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsweep.common.arrays import Floats, Rows, as_rows, require_count, require_finite
from kernelsweep.common.keys import keys_of
from kernelsweep.features.approximation import approximation_of
from kernelsweep.kernels.catalogue import PARAMETERS
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import (
    KernelLike,
    Request,
    RuleOptions,
    SigmaLike,
    kind_of,
    resolve,
)
from kernelsweep.kpca.embedding import fit_embedding


@public
class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel principal component analysis, with scikit-learn's scaling and signs.

    As there, a kernel ignores the parameters of others, so that one grid can search them all.

    Parameters
    ----------
    n_components : int
        How many coordinates each row gets.
    ...
    random_state : int, RandomState or None
        Fixes the features, and a rule's sample beyond 20,000 rows.

    Attributes
    ----------
    eigenvalues_ : array
        Of the centred kernel matrix Kc. Coordinates are its eigenvectors times their roots.
    explained_variance_ratio_ : array
        Each eigenvalue over the trace of Kc.
    error_estimate_ : float or None
        An approximation's relative error; None if exact.
    negative_part_ : float
        0, unless the kernel is indefinite.
    kernel_ : Kernel
        The kernel, with the sigma that its rule chose.
    embedding_ : Embedding
        The fitted model; `to_arrays()` gives it as plain arrays.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> model = ks.KernelPCA(2).fit(X[:90])
    >>> model.transform(X[90:]).shape
    (10, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: KernelLike = "rbf",
        sigma: SigmaLike = None,
        percent: float | None = None,
        per_dimension: bool = False,
        convention: str = "distance",
        approximation: str | None = None,
        n_features: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
        **parameters: float | None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.sigma = sigma
        self.percent = percent
        self.per_dimension = per_dimension
        self.convention = convention
        self.approximation = approximation
        self.n_features = n_features
        self.random_state = random_state
        for name, key in PARAMETERS.items():
            setattr(self, name, parameters.get(name, key.default))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit to the rows of X, and return this estimator. `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Fit to the rows of X, and return their coordinates. `y` is ignored."""
        return self._fit(X)

    def transform(self, X: ArrayLike) -> Floats:
        """The coordinates of the rows of X; for a precomputed kernel, of their kernel values."""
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
        parameters = {name: getattr(self, name) for name in keys_of(kind_of(self.kernel))}
        rule = RuleOptions(self.percent, self.per_dimension, self.convention, seed=seed)
        self.kernel_ = resolve([Request("X", rows, self.kernel, self.sigma)], parameters, rule)[
            0
        ].kernel
        how = approximation_of(self.approximation, self.n_features, seed)
        self.embedding_, coordinates = fit_embedding(rows, self.kernel_, self.n_components, how)
        self.eigenvalues_ = self.embedding_.eigenvalues
        self.explained_variance_ratio_ = self.embedding_.explained_variance_ratio
        self.negative_part_ = self.embedding_.negative_part
        self.error_estimate_ = self.embedding_.error_estimate
        return coordinates

    def _rows(self, X: ArrayLike, *, reset: bool) -> Rows:
        # scikit-learn's checks insist that a 1-D array be refused; a Series is surely a column.
        is_series = hasattr(X, "to_frame")
        if is_series or hasattr(X, "detach") or len(getattr(X, "shape", ())) > 2:
            X = as_rows(X)
        rows: Rows = check_array(X, ensure_all_finite=False, ensure_min_samples=2 if reset else 1)
        require_finite(rows, "X", getattr(X, "columns", None))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return rows
