"""The GPU's `Backend`."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kernelsweep.backends.formulas import Geometry, Profile
from kernelsweep.backends.gpu import eager, residents
from kernelsweep.backends.gpu.pane_products import PaneProducts
from kernelsweep.backends.gpu.panes import bands, fitting_panes
from kernelsweep.backends.gpu.reordering import reordered_sums
from kernelsweep.backends.gpu.residents import Resident
from kernelsweep.backends.gpu.walking import kernels_of, walk_sums
from kernelsweep.backends.protocol import Census, Residuals, Rounds, Sums, UnitKernel
from kernelsweep.common.arrays import Floats, Indices, Rows
from kernelsweep.common.errors import NotEnoughMemoryError
from kernelsweep.common.tensors import to_numpy

_BASES = Profile()


def card_named(name: str) -> "Card":
    if name == "torch":
        return card_at(torch.device("cpu"))
    if not (count := torch.cuda.device_count() if torch.cuda.is_available() else 0):
        built = torch.backends.cuda.is_built()
        why = "finds no GPU" if built else f"{torch.__version__} was built without CUDA"
        raise ValueError(f"device {name!r} needs a GPU, but PyTorch {why}; use device 'cpu'")
    number = int(name.partition(":")[2] or torch.cuda.current_device())
    if number >= count:
        raise ValueError(f"there is no device {name!r}; the last GPU here is 'cuda:{count - 1}'")
    return card_at(torch.device("cuda", number))


def card_count(name: str) -> int:
    is_gpu = card_named(name).device.type == "cuda"
    return int(torch.cuda.device_count()) if name == "cuda" else int(is_gpu)


@cache
def card_at(device: torch.device) -> "Card":
    if device.type != "cuda" or not find_spec("triton"):  # Windows has none.
        return Card(device, eager)
    from kernelsweep.backends.gpu import fused

    return Card(device, fused)


class Card:
    library, pace = torch, 100

    def __init__(self, device: torch.device, steps: Any) -> None:
        """`steps` is the module `eager` or `fused`."""
        self.device, self._steps = device, steps

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Our threads use the default stream, so the caller's must have finished its inputs."""
        stream = None
        if self.device.type == "cuda":
            torch.cuda.current_stream(self.device).synchronize()
            stream = torch.cuda.default_stream(self.device)
        try:
            with torch.cuda.stream(stream):
                yield
        except torch.cuda.OutOfMemoryError as error:
            advice = "free some, pass fewer arrays or rows, or use device 'cpu'"
            raise NotEnoughMemoryError(f"{self.device} ran out of memory; {advice}") from error

    def put(self, rows: Rows) -> Tensor:
        return residents.put(rows, self.device)

    def fetch(self, array: Tensor) -> Floats:
        return to_numpy(array)

    def empty(self, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(shape, dtype=torch.float64, device=self.device)

    def place(
        self, X: Rows, geometry: Geometry, *, centred: bool, summed: bool = False
    ) -> Resident:
        return residents.place(X, geometry, centred, self.device)

    def pilot(self, placed: Resident, step: int, out: Floats) -> None:
        anchors = self._values(placed, _BASES, placed.points[: (len(out) - 2) * step : step])
        out[:, : placed.rows] = to_numpy(torch.vstack([anchors, placed.diagonal(), placed.lift()]))

    def sums(
        self, residuals: Residuals, pairs: Indices, shard: int, shards: int, pairs_by_row: bool
    ) -> Sums:
        kernels = kernels_of(residuals)
        sums = walk_sums(self._steps, kernels, pairs.tolist(), shard, shards, pairs_by_row)
        return to_numpy(sums[0]), to_numpy(sums[1])

    def permuted_sums(
        self,
        xs: Sequence[UnitKernel],
        ys: Sequence[UnitKernel],
        wanted: NDArray[np.bool_],
        rounds: Rounds,
    ) -> Iterator[tuple[Indices, Indices, Floats]]:
        return reordered_sums(self._steps, xs, ys, wanted, rounds)

    def memory_to_permute(self, rows: int, pairs: int) -> float:
        return 0.0

    def block(self, placed: Resident, profile: Profile, rows: Rows | None) -> Floats:
        points = placed.points if rows is None else placed.points_of(rows)
        return self._by_row(placed, profile, points, lambda band: band, placed.rows)

    matrix = block

    def block_times(
        self, placed: Resident, profile: Profile, rows: Rows, weights: Floats
    ) -> Floats:
        points, own = placed.points_of(rows), self.put(weights)
        return self._by_row(placed, profile, points, lambda band: band @ own, own.shape[1])

    def diagonal(self, placed: Resident, profile: Profile) -> Floats:
        return to_numpy(eager.value_of(placed.diagonal(), *profile))

    def multiplier(self, placed: Resident, profile: Profile, stored: Floats | None) -> PaneProducts:
        """What the CPU has `stored` is quicker to compute again than to send."""
        return PaneProducts(self._steps, placed, profile)

    def census(self, placed: Resident, low: float, high: float) -> Census:
        counts, inside = torch.zeros(3, dtype=torch.int64, device=self.device), []
        for rows, columns in fitting_panes(range(placed.rows), placed.rows, 2, self.device):
            bases = self._steps.values(placed, _BASES, placed.points[rows], columns)
            if rows.start == columns.start:  # NaN fails every comparison.
                square = bases[:, : len(bases)]
                square += torch.full_like(square, math.nan).tril_()
            masks = bases < low, bases <= low, bases <= high
            counts += torch.stack([mask.count_nonzero() for mask in masks])
            inside.append(bases[(bases < high) & ~masks[1]])
        return counts.tolist(), [to_numpy(torch.cat(inside))]

    def pair_distances(self, placed: Resident, pairs: Indices) -> Floats:
        return to_numpy(placed.pair_distances(torch.tensor(pairs, device=self.device)))

    def neighbours(
        self, placed: Resident, ks: Sequence[int], rows: Indices | None = None
    ) -> Floats:
        def select(band: Tensor) -> Tensor:
            if len(ks) == 1:
                return band.kthvalue(ks[0] + 1, keepdim=True).values
            return band.sort().values[:, list(ks)]

        points = placed.points if rows is None else placed.points[rows]
        return self._by_row(placed, _BASES, points, select, len(ks))

    rough_neighbours = neighbours

    def nearest_distinct(self, placed: Resident) -> Floats:
        def nearest(band: Tensor) -> Tensor:
            return band.where(band > 0, math.inf).amin(1, keepdim=True)

        return self._by_row(placed, _BASES, placed.points, nearest, 1)[:, 0]

    def _values(self, placed: Resident, profile: Profile, points: Any) -> Tensor:
        return self._steps.values(placed, profile, points, slice(0, placed.rows))

    def _by_row(
        self,
        placed: Resident,
        profile: Profile,
        points: Any,
        reduce: Callable[[Tensor], Tensor],
        width: int,
    ) -> Floats:
        """`reduce` of the values between each of the points and every row."""
        result = np.empty((len(points), width))
        for rows in bands(len(points), placed.rows, self.device):
            result[rows] = to_numpy(reduce(self._values(placed, profile, points[rows])))
        return result
