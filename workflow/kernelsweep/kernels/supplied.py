"""A user's own function as a kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelsweep.backends.formulas import Base, Geometry, Profile
from kernelsweep.common.arrays import Floats, Rows, as_floats
from kernelsweep.common.blocks import spaced
from kernelsweep.kernels.kernel import Kernel


@dataclass(frozen=True, eq=False)
class Supplied(Kernel):
    """`function(A, B)` gives the len(A) × len(B) values. Several threads may call it at once."""

    name, base = "function", Base.FUNCTION
    label = "own function"

    function: Callable[[Floats, Floats], Any]

    def geometry(self) -> Geometry:
        return Geometry(self.base, function=self.values)

    def profile(self, unit: float, columns: int) -> Profile:
        return Profile()

    def is_definite(self) -> None:
        return None

    def values(self, A: Floats, B: Floats) -> Floats:
        values = np.asarray(self.function(np.array(A), np.array(B)))  # It may write to them.
        if values.shape != (len(A), len(B)) or values.dtype.kind not in "fiub":
            raise ValueError(
                f"the kernel function must return a {len(A)} × {len(B)} array of real numbers, "
                "one for each row of A with each row of B, "
                f"not {values.dtype} of shape {values.shape}"
            )
        if not np.isfinite(values).all():
            raise ValueError("the kernel function returned a value that is NaN or infinite")
        return values.astype(np.float64, copy=False)

    def require_sound(self, X: Rows) -> None:
        """On a few rows. Either fault would silently make a result depend on the tiles."""
        rows = as_floats(spaced(X, 24))
        whole, cut = self.values(rows, rows), len(rows) // 3 + 1
        tolerance = 1e-5 * np.abs(whole).max()
        if np.abs(whole - whole.T).max() > tolerance:
            raise ValueError("the kernel function must be symmetric: f(A, B) equals f(B, A).T")
        part = self.values(rows[:cut], rows[cut - 1 :])
        if np.abs(part - whole[:cut, cut - 1 :]).max() > tolerance:
            raise ValueError(
                "the kernel function's value for two rows changes with the other rows that it is "
                "given, and it sees only a tile at a time; choose any bandwidth outside it"
            )
