"""The scoring engine: inner products of kernels, from one walk over tiles, in O(n) memory."""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np

from kernelsweep.backends.cpu.loops import sums as loops
from kernelsweep.backends.cpu.loops.padding import buffer, padded
from kernelsweep.backends.cpu.tiles import Geometry, Tile, tiles_of, upper_runs
from kernelsweep.common import costs as cost
from kernelsweep.common.arrays import Floats
from kernelsweep.common.memory import warn_if_slow
from kernelsweep.common.threads import for_each, in_order, serial_blas
from kernelsweep.kernels.catalogue import Kernel, Profile

_ANCHORS = 9


class Walk:
    """A walk over the upper triangle that sums several kernels, and products of pairs of them.

    Kernels with the same geometry object share its tiles. Each kernel's and each pair's sums are
    the same to the bit whatever else is in the walk, given the same `tile_size`.
    """

    def __init__(
        self,
        kernels: Sequence[tuple[Geometry, Profile]],
        pairs: Sequence[tuple[int, int]],
        tile_size: int | None = None,
    ) -> None:
        """`pairs` index into `kernels`, and are sorted by their larger index."""
        self.geometries = list(dict.fromkeys(geometry for geometry, _ in kernels))
        self.rows = self.geometries[0].rows
        self.tile_size = tile_size or max(geometry.tile_size for geometry in self.geometries)
        self._uses_blas = any(geometry.uses_blas for geometry in self.geometries)
        self._is_wide = self._uses_blas and self.rows**2 * self.geometries[0].columns > 2e7
        self._sources = np.array([self.geometries.index(geometry) for geometry, _ in kernels])
        self._profiles = np.array([profile for _, profile in kernels])
        self._pairs = np.array(pairs)
        self._ring = 1 + max(abs(a - b) for a, b in pairs)
        self._table = buffer(4, len(kernels), self.rows)
        self._calibrate()

    def sums(self, shard: int = 0, shards: int = 1) -> tuple[Floats, Floats]:
        """Row sums and totals over every `shards`-th run of tiles. Shards' sums add up."""
        row_sums = np.zeros(self._table.shape[1:])
        totals = np.zeros(len(self._sources) + len(self._pairs))
        runs = upper_runs(self.rows, self.tile_size)[shard::shards]
        if len(runs) > 1:
            columns = sum(geometry.columns for geometry in self.geometries)
            seconds = cost.walk_seconds(self.rows, columns, len(self._sources)) / shards
            warn_if_slow(seconds, f"an exact score of {self.rows:,} rows")
        # For one small tile, even holding BLAS to a thread costs more than the sums.
        lone = len(runs) == 1 and not self._uses_blas
        parts = map(self._sum_run, runs) if lone else in_order(self._sum_run, runs, "kernels")
        for (by_row, by_column, run_totals), (top, bottom, left, _) in zip(
            parts, runs, strict=True
        ):
            row_sums[:, top:bottom] += by_row
            row_sums[:, left : left + by_column.shape[1]] += by_column
            totals += run_totals
        return row_sums[:, : self.rows], totals

    def products(self, sums: tuple[Floats, Floats] | None = None) -> Floats:
        """Each pair's inner products, as `measures` takes them: shape (pairs, 3, 3)."""
        row_sums, totals = sums or self.sums()
        self._table[loops.ROW_SUMS, :, : self.rows] = row_sums
        return loops.finish(self._table, totals, self._pairs, self.rows)

    def _calibrate(self) -> None:
        anchors = min(_ANCHORS, self.rows)
        step = self.rows // anchors
        pilot = buffer(1, anchors + 2, self.rows)[0]
        for source, geometry in enumerate(self.geometries):
            points = geometry.points[: anchors * step : step].copy()
            with serial_blas if geometry.uses_blas else nullcontext():
                geometry.fill(points, 0, self.rows, pilot)
            pilot[anchors, : self.rows] = geometry.diagonal()
            pilot[anchors + 1, : self.rows] = geometry.lift()
            loops.calibrate(
                pilot, step, self.rows, self._profiles, self._sources, source, self._table
            )

    def _sum_run(self, run: Tile) -> tuple[Floats, Floats, Floats]:
        top, bottom, start, stop = run
        kernels, width = len(self._sources), min(self.tile_size, stop - start)
        bases = buffer(len(self.geometries), bottom - top, width)
        strips = buffer(self._ring, loops.STRIP, width)
        by_row = np.zeros((kernels, bottom - top))
        by_column = buffer(1, kernels, padded(stop - start))[0]
        by_column.fill(0.0)
        totals = np.zeros(kernels + len(self._pairs))
        setup = self._sources, self._profiles, self._table, self._pairs, strips

        def fill(tile: Tile, source: int) -> None:
            geometry = self.geometries[source]
            geometry.fill(geometry.points[top:bottom], tile[2], tile[3], bases[source])

        for tile in tiles_of(run, self.tile_size):
            if self.rows <= self.tile_size and self._is_wide:  # One tile: threads take the sides.
                for_each(partial(fill, tile), range(len(bases)))
            else:
                for source in range(len(bases)):
                    fill(tile, source)
            loops.absorb(bases, tile, *setup, by_row, by_column, start, totals)
        return by_row, by_column, totals


def pair_walk(X: Floats, Y: Floats, on_x: Kernel, on_y: Kernel) -> Walk:
    x, y = on_x.geometry(X), on_y.geometry(Y)
    return Walk([(x, on_x.profile(x, shifted=True)), (y, on_y.profile(y, shifted=True))], [(0, 1)])


def sweep_products(X: Floats, Y: Floats, pairs: Sequence[tuple[Kernel, Kernel]]) -> Floats:
    """The inner products of many pairs of kernels on the same data: shape (pairs, 3, 3).

    Pairs that can share distance tiles do, and a kernel that recurs is evaluated once.
    """
    families: dict[Hashable, list[int]] = {}
    for index, (on_x, on_y) in enumerate(pairs):
        families.setdefault((on_x.geometry_key, on_y.geometry_key), []).append(index)

    result = np.empty((len(pairs), 3, 3))
    for members in families.values():
        sides = pairs[members[0]][0].geometry(X), pairs[members[0]][1].geometry(Y)
        kernels: dict[tuple[Geometry, Profile], int] = {}
        wanted = []
        for member in members:
            x, y = (
                kernels.setdefault((side, kernel.profile(side, shifted=True)), len(kernels))
                for side, kernel in zip(sides, pairs[member], strict=True)
            )
            wanted.append((x, y))
        distinct = sorted(set(wanted), key=max)
        products = Walk(list(kernels), distinct).products()
        by_pair = dict(zip(distinct, products, strict=True))
        result[members] = [by_pair[pair] for pair in wanted]
    return result
