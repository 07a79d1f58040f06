"""A kernel's values between any rows and a fixed set of them."""

from kernelsweep.backends.choice import active
from kernelsweep.backends.protocol import Multiplier
from kernelsweep.common.arrays import Floats, Rows
from kernelsweep.common.memory import require_memory
from kernelsweep.kernels.kernel import Kernel


class Gram:
    def __init__(self, X: Rows, kernel: Kernel, *, centred: bool = False) -> None:
        """`centred` allows more precise values, which lack terms that centring removes."""
        self._backend = active.get()
        self._placed = self._backend.place(X, kernel.geometry(), centred=centred)
        profile = kernel.profile(self._placed.unit, self._placed.columns)
        self.profile = profile.shifted() if centred else profile

    def block(self, rows: Rows) -> Floats:
        return self._backend.block(self._placed, self.profile, rows)

    def block_times(self, rows: Rows, weights: Floats) -> Floats:
        return self._backend.block_times(self._placed, self.profile, rows, weights)

    def diagonal(self) -> Floats:
        return self._backend.diagonal(self._placed, self.profile)

    def multiplier(self, stored: Floats | None = None) -> Multiplier:
        return self._backend.multiplier(self._placed, self.profile, stored)

    def matrix(self, rows: Rows | None = None) -> Floats:
        width = self._placed.rows
        height = width if rows is None else len(rows)
        require_memory(
            8 * height * width,
            f"a kernel matrix of {height:,} × {width:,}",
            "hsic, cka, ka and KernelPCA never form it, so pass them the data instead",
        )
        return self._backend.matrix(self._placed, self.profile, rows)
