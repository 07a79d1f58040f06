"""Kernels: their settings, and their values on a set of rows."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.loops import profiles
from kernelsweep.backends.cpu.loops.padding import buffer
from kernelsweep.backends.cpu.tiles import Distances, Geometry, Lookup, Products, tiles_of
from kernelsweep.common.arrays import Floats, require_count, require_positive
from kernelsweep.common.memory import require_memory
from kernelsweep.common.threads import for_each
from kernelsweep.names import KERNELS, require_choice

Profile = tuple[float, float, float, float, float]

# Squares of anything smaller are subnormal: slow on many processors, and imprecise on all.
_SUMMABLE = -510.0
_STEEPEST = 1e300


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel with every setting known. An `rbf` kernel has either `sigma` or `gamma`."""

    name: str = "rbf"
    sigma: float | Floats | None = None
    gamma: float | None = None
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        require_choice("kernel", self.name, KERNELS)
        if isinstance(self.sigma, np.ndarray) and self.sigma.min() == self.sigma.max():
            object.__setattr__(self, "sigma", float(self.sigma.min()))  # It is isotropic.
        if self.sigma is not None and self.gamma is not None:
            raise ValueError("give sigma or gamma, not both: gamma is 1 / (2 sigma²)")
        if self.sigma is not None and self.name != "rbf":
            raise ValueError(f"sigma belongs to the rbf kernel, not to {self.name}")
        if self.gamma is not None:
            require_positive("gamma", self.gamma)
            if self.name not in ("rbf", "poly", "sigmoid"):
                raise ValueError(f"the {self.name} kernel has no gamma")
        if self.name in ("poly", "sigmoid"):
            require_count("degree", self.degree)
            if not isinstance(self.coef0, int | float | np.number) or not np.isfinite(self.coef0):
                raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}")

    @property
    def is_definite(self) -> bool:
        """Whether its matrix is positive semi-definite on any data."""
        return (
            self.coef0 >= 0 if self.name == "poly" else self.name not in ("sigmoid", "precomputed")
        )

    @property
    def geometry_key(self) -> Hashable:
        """Equal for kernels that can share one geometry, such as all isotropic sigmas."""
        if isinstance(self.sigma, np.ndarray):
            return self.sigma.shape, self.sigma.tobytes()
        return {"delta": "rbf", "sigmoid": "poly"}.get(self.name, self.name)

    def geometry(self, X: Floats, *, centred: bool = True) -> Geometry:
        """`centred` changes linear and cosine kernels only by terms that centring removes."""
        if self.name == "precomputed":
            return Lookup(X)
        if self.name in ("poly", "sigmoid"):
            return Products(X)
        if self.name in ("linear", "cosine"):
            return Products(X, centred=centred, normalised=self.name == "cosine")
        if not isinstance(self.sigma, np.ndarray):
            return Distances(X)
        return Distances(X, self.sigma) if self.sigma.ndim == 1 else Distances(X / self.sigma)

    def profile(self, geometry: Geometry, *, shifted: bool = False) -> Profile:
        """`shifted` subtracts the value at a base of 0, for sums that would otherwise cancel."""
        if isinstance(geometry, Distances):
            rate = -min(self.gamma_in(geometry.unit) * profiles.LOG2_E, _STEEPEST)
            limit = _SUMMABLE if shifted else profiles.UNDERFLOW
            return profiles.EXPONENTIAL, rate, 0.0, limit, float(shifted)
        gamma, coef0 = float(self.gamma or 1 / geometry.columns), float(self.coef0)
        if self.name == "poly":
            degree = float(self.degree)
            return profiles.POWER, gamma, coef0, degree, coef0**degree if shifted else 0.0
        if self.name == "sigmoid":
            # Nearer to ±1, the formula for the difference would itself cancel.
            shift = math.tanh(coef0) if shifted and abs(coef0) < 4 else 0.0
            return profiles.TANH, gamma, coef0, 0.0, shift
        return profiles.IDENTITY, 1.0, 0.0, 0.0, 0.0

    def gamma_in(self, unit: float) -> float:
        """The RBF gamma for distances in multiples of `unit`, after any division by scales."""
        if self.name == "delta":
            return math.inf
        if self.gamma is not None:
            return float(self.gamma) * unit * unit
        ratio = unit / self.sigma if isinstance(self.sigma, float) else unit
        return ratio * ratio / 2


def checked_sigma(sigma: Any, shape: tuple[int, ...], name: str = "sigma") -> float | Floats:
    """A given sigma as a float, or as an array with one value per column or per row."""
    if type(sigma) is float and 0 < sigma < math.inf:
        return sigma
    values = np.asarray(sigma)
    if values.dtype.kind not in "fiu" or not np.all((values > 0) & np.isfinite(values)):
        raise ValueError(f"{name} must be positive and finite, not {sigma!r}")
    rows, columns = shape
    if values.shape not in ((), (columns,), (rows, 1)):
        raise ValueError(
            f"{name} has shape {values.shape}; it must be a number, one per column "
            f"with shape ({columns},), or one per row with shape ({rows}, 1)"
        )
    return values.astype(np.float64) if values.ndim else float(values)


def require_representable(values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise ValueError("the kernel's values are beyond the range of float64; rescale the data")


class Gram:
    """A kernel's values between any rows and the rows of X."""

    def __init__(self, X: Floats, kernel: Kernel, *, centred: bool = False) -> None:
        """`centred` allows values that differ by terms which centring removes, and are exacter."""
        self.geometry = kernel.geometry(X, centred=centred)
        self.profile = kernel.profile(self.geometry, shifted=centred)

    def fill(self, points: Floats, left: int, right: int, out: Floats) -> Floats:
        """The values of placed `points` against rows left..right, as a view of `out`."""
        self.geometry.fill(points, left, right, out)
        if self.profile[profiles.KIND] != profiles.IDENTITY:
            profiles.apply_profile(out[: len(points)], right - left, self.profile)
        return out[: len(points), : right - left]

    def diagonal(self) -> Floats:
        """Each row's value with itself."""
        values: Floats = buffer(1, 1, self.geometry.rows)[0]
        values[0, : self.geometry.rows] = self.geometry.diagonal()
        profiles.apply_profile(values, self.geometry.rows, self.profile)
        return values[0, : self.geometry.rows]

    def matrix(self, points: Floats | None = None) -> Floats:
        """All values of placed `points` against the rows; by default, of the rows themselves."""
        symmetric, size, width = points is None, self.geometry.tile_size, self.geometry.rows
        rows = self.geometry.points if points is None else points
        require_memory(
            8 * len(rows) * width,
            f"a kernel matrix of {len(rows):,} × {width:,}",
            "hsic, cka, ka and KernelPCA never form it, so pass them the data instead",
        )
        result = np.empty((len(rows), width))

        def fill_band(top: int) -> None:
            bottom = min(top + size, len(rows))
            scratch = buffer(1, bottom - top, min(size, width))[0]
            for _, _, left, right in tiles_of((top, bottom, top * symmetric, width), size):
                tile = self.fill(rows[top:bottom], left, right, scratch)
                result[top:bottom, left:right] = tile
                if symmetric and left > top:
                    result[left:right, top:bottom] = tile.T

        for_each(fill_band, range(0, len(rows), size))
        return result
