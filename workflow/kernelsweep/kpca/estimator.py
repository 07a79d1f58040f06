"""Kernel PCA as a scikit-learn transformer."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsweep.backends.choice import Device, using
from kernelsweep.common.arrays import (
    Rows,
    as_array,
    as_matrix,
    as_rows,
    require_count,
    require_finite,
)
from kernelsweep.common.keys import Key, keys_of
from kernelsweep.common.tensors import TensorRows
from kernelsweep.features.approximation import approximation_of
from kernelsweep.kernels.catalogue import PARAMETERS
from kernelsweep.kernels.kernel import Kernel
from kernelsweep.kernels.keywords import public
from kernelsweep.kernels.resolver import (
    KernelLike,
    Request,
    RuleOptions,
    SigmaLike,
    kind_of,
    resolve,
)
from kernelsweep.kpca.embedding import fit_embedding, nonzero
from kernelsweep.kpca.preimage import PlainPreimage


@public
class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Kernel principal component analysis, with scikit-learn's scaling and signs.

    As there, a kernel ignores the parameters of others, so that one grid can search them all; the
    rows may be sparse; and float32 rows give float32 results. The defaults differ: two components,
    and the RBF kernel with the median rule's sigma.

    Parameters
    ----------
    n_components : int or None
        How many coordinates each row gets, up to the number of rows; None for all that are not 0.
    ...
    random_state : int, RandomState or None
        Fixes the features, and a rule's sample beyond 20,000 rows.
    remove_zero_eig : bool
        Leave out the components that are 0.
    fit_inverse_transform : bool
        Make `inverse_transform` scikit-learn's regression on all rows. It works without, too.
    alpha : float
        The ridge of that regression.
    kernel_params : dict
        More arguments for a `kernel` that is a function.
    eigen_solver, tol, max_iter, iterated_power, copy_X, n_jobs : any
        Accepted for scikit-learn's sake. They change nothing, since the solver always converges.

    Attributes
    ----------
    eigenvalues_ : array
        Of the centred kernel matrix Kc. Coordinates are its eigenvectors times their roots.
    eigenvectors_ : array
        A column for each component.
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
        n_components: int | None = 2,
        *,
        kernel: KernelLike = "rbf",
        sigma: SigmaLike = None,
        percent: float | None = None,
        per_dimension: bool = False,
        convention: str = "distance",
        approximation: str | None = None,
        n_features: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
        device: Device = None,
        remove_zero_eig: bool = False,
        fit_inverse_transform: bool = False,
        alpha: float = 1.0,
        kernel_params: dict[str, Any] | None = None,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        copy_X: bool = True,
        n_jobs: int | None = None,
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
        self.device = device
        self.remove_zero_eig = remove_zero_eig
        self.fit_inverse_transform = fit_inverse_transform
        self.alpha = alpha
        self.kernel_params = kernel_params
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        for name, key in PARAMETERS.items():
            setattr(self, name, parameters.get(name, key.default))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit to the rows of X, and return this estimator. `y` is ignored."""
        with using(self.device, X):
            self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Rows:
        """Fit to the rows of X, and return their coordinates. `y` is ignored."""
        with using(self.device, X):
            return self._fit(X)

    def transform(self, X: ArrayLike) -> Rows:
        """The coordinates of the rows of X; for a precomputed kernel, of their kernel values."""
        check_is_fitted(self)
        with using(self.device, X):
            rows, dtype = self._rows(X, reset=False)
            return self.embedding_.transform(rows).astype(dtype, copy=False)

    def inverse_transform(self, X: ArrayLike) -> Rows:
        """Rows that would lie near the coordinates X, by regression on the fitted rows."""
        check_is_fitted(self)
        with using(self.device):
            return self.embedding_.inverse_transform(X, self._preimage).astype(
                _dtype_for(as_rows(X))
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _fit(self, X: ArrayLike) -> Rows:
        (rows, dtype), state = self._rows(X, reset=True), self.random_state
        seed = int(
            state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        )
        require_count("random_state", seed, least=0)
        if (count := self.n_components) is not None:
            require_count("n_components", count)
            count = min(count, len(rows))
        self.kernel_ = self._resolved(rows, seed)
        how = approximation_of(self.approximation, self.n_features, seed)
        embedding, coordinates = fit_embedding(rows, self.kernel_, count, how)
        if self.remove_zero_eig and nonzero(embedding.eigenvalues) < len(embedding.eigenvalues):
            embedding, coordinates = fit_embedding(rows, self.kernel_, None, how)
        self._preimage = None
        if self.fit_inverse_transform:
            Key(label="", least=0).check("alpha", self.alpha)
            self._preimage = PlainPreimage(coordinates, as_matrix(rows), self.kernel_, self.alpha)
        self.embedding_, roots = embedding, np.sqrt(embedding.eigenvalues)
        self.eigenvalues_: Rows = embedding.eigenvalues.astype(dtype)
        self.eigenvectors_: Rows = (coordinates / np.where(roots > 0, roots, 1.0)).astype(dtype)
        self.explained_variance_ratio_: Rows = embedding.explained_variance_ratio.astype(dtype)
        self.negative_part_ = embedding.negative_part
        self.error_estimate_ = embedding.error_estimate
        return coordinates.astype(dtype, copy=False)

    def _resolved(self, rows: Rows, seed: int) -> Kernel:
        kernel, kind = self.kernel, kind_of(self.kernel)
        if callable(kernel) and self.kernel_params:
            kernel = partial(kernel, **self.kernel_params)
        parameters = {name: getattr(self, name) for name in keys_of(kind)}
        request = Request("X", rows, kernel, self.sigma if kind.needs_sigma() else None)
        rule = RuleOptions(self.percent, self.per_dimension, self.convention, seed=seed)
        return resolve([request], parameters, rule)[0].kernel

    def _rows(self, X: Any, *, reset: bool) -> tuple[Rows, type]:
        """With the type of their results."""
        # scikit-learn's checks insist that a 1-D array be refused; a Series is surely a column.
        is_series = hasattr(X, "to_frame")
        if is_series or hasattr(X, "detach") or len(getattr(X, "shape", ())) > 2:
            X = rows if isinstance(rows := as_rows(X), TensorRows) else np.asarray(rows)
        fewest = 2 if reset else 1
        checked = X
        if not isinstance(X, TensorRows) or len(X) < fewest:  # The check would copy it to the host.
            checked = check_array(
                as_array(X) if np.ma.isMaskedArray(X) or isinstance(X, list) else X,
                accept_sparse="csr",
                ensure_all_finite=False,
                ensure_min_samples=fewest,
            )
        rows = np.asarray(as_rows(checked)) if self.kernel == "precomputed" else as_rows(checked)
        require_finite(rows, "X", getattr(X, "columns", None))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return rows, _dtype_for(checked)


def _dtype_for(rows: Rows) -> type:
    return np.float32 if rows.dtype == np.float32 else np.float64
