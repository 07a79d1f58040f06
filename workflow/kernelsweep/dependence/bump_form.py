"""The RBF kernel between single columns, in time linear in the rows, however narrow it is.

A Gaussian is the convolution of two narrower ones, and the trapezoid rule gives that integral to
the last digit. With nodes t that are h apart, in units of sigma,

    exp(−(x − y)²/2) = h·√(2/π) · Σₜ exp(−(x − t)²)·exp(−(y − t)²).

So a row's features are one bump over the nodes near it. At h = 0.38 the rule errs by
2·exp(−π²/(2h²)) = 3e-15, and 32 nodes hold all of a bump but 1e-14.
"""

import math
from collections.abc import Sequence

import numpy as np

from kernelsweep.backends import host
from kernelsweep.backends.formulas import EXPONENTIAL, LOG2_E, Base
from kernelsweep.common.arrays import Floats, as_floats, middle
from kernelsweep.common.blas import serial_blas
from kernelsweep.common.blocks import row_blocks, spaced
from kernelsweep.common.lazy import lazy
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.centring import RAW, U_CENTRED
from kernelsweep.kernels.resolver import Operand

_STEP = 0.38
_RATE = -LOG2_E * _STEP**2
_HEIGHT = _STEP * math.sqrt(2 / math.pi)  # Of a product of two bumps.
_AREA = math.sqrt(math.pi * _HEIGHT) / _STEP  # The sum of any row's features.
_MOST_NODES = 2500
_FARTHEST = 1e5  # In nodes. Beyond it, a row's place among them has lost too many digits.
# With this share of its raw sum, a centred kernel is within 1e-11 of the true one.
_CANCELLED = 1e-4


class Bumps:
    def __init__(self, places: Floats) -> None:
        self.places, self.nodes = places, int(places.max()) + host.WINDOW

    @lazy
    def own(self) -> Floats:
        return self.cross(self)

    @lazy
    def sums(self) -> Floats:
        """Of each feature."""
        return np.asarray(self.own.sum(axis=1) / _AREA)

    def cross(self, other: "Bumps") -> Floats:
        """The products of the two sides' features, summed over the rows."""

        def of_rows(rows: slice) -> Floats:
            sums = np.zeros((self.nodes, other.nodes))
            host.add_bump_products(self.places[rows], other.places[rows], _RATE, sums)
            return sums

        pieces = row_blocks(len(self.places), max(self.nodes * other.nodes // 8, 1 << 14))
        return np.asarray(_HEIGHT * sum(in_order(of_rows, pieces)))

    def products(self, other: "Bumps", by_row: bool) -> Floats:
        """One line of a table of inner products."""
        n, a, b = len(self.places), self.sums, other.sums
        cross = self.own if other is self else self.cross(other)
        raw, centred = np.square(cross).sum(), np.square(cross - np.outer(a, b / n)).sum()
        # A row's sum off the diagonal is its features times their sums, less 1.
        rows, totals = a @ cross @ b - a @ a - b @ b + n, (a @ a - n) * (b @ b - n)
        line = [raw, centred, raw - n - 2 * rows / (n - 2) + totals / ((n - 1) * (n - 2))]
        if not by_row:
            return np.array(line)
        between = other._u_centred(self._u_centred(cross).T).T
        return np.append(line, self._forms(other, between) - self._diagonal * other._diagonal)

    @lazy
    def _means(self) -> Floats:
        """A row's features times these are what U-centring takes from it."""
        n = len(self.places)
        return (self.sums - (1 + (self.sums @ self.sums - n) / (2 * n - 2)) / _AREA) / (n - 2)

    @lazy
    def _diagonal(self) -> Floats:
        return 1 - 2 * self._forms(self, np.outer(self._means, np.full(self.nodes, 1 / _AREA)))

    def _u_centred(self, matrix: Floats) -> Floats:
        """Q·matrix, where the U-centred kernel is z·Q·z between two rows' features."""
        taken = np.outer(self._means, matrix.sum(axis=0)) + self._means @ matrix
        return matrix - taken / _AREA

    def _forms(self, other: "Bumps", matrix: Floats) -> Floats:
        matrix = np.ascontiguousarray(_HEIGHT * matrix)

        def of_rows(rows: slice) -> Floats:
            return host.bump_forms(self.places[rows], other.places[rows], _RATE, matrix)

        return np.concatenate(list(in_order(of_rows, row_blocks(len(self.places), 1 << 15))))


@np.errstate(all="ignore")
def bumps_of(operand: Operand) -> Bumps | None:
    """None unless it is one column under an RBF kernel, and the nodes are few beside the rows."""
    data, kernel = operand.data, operand.kernel
    base, scales, _ = kernel.geometry()
    if data.shape[1] > 1 or base is not Base.SQUARED_DISTANCE or scales is not None:
        return None
    if (profile := kernel.profile(1.0, 1)).kind != EXPONENTIAL:
        return None
    # The delta kernel is the narrowest of all, and labels a window apart are as good as any.
    scale = host.WINDOW if kernel.reads == "labels" else math.sqrt(profile.rate * 2 / _RATE)
    if kernel.reads != "labels" and not 1e-290 < -profile.rate < 1e290:
        return None
    places = (as_floats(data)[:, 0] - middle(spaced(data, 15))) * scale
    distant = places[~(np.abs(places) < _FARTHEST)]  # They do no harm if each is alone.
    if not np.isfinite(distant).all() or (np.diff(np.unique(distant)) < 2 * host.WINDOW).any():
        return None
    places = _without_gaps(places) if np.ptp(places) > 8 * host.WINDOW else places - places.min()
    bumps = Bumps(places + host.WINDOW // 2)
    return bumps if bumps.nodes <= min(_MOST_NODES, len(data) // 20) else None


def bump_form(bumps: dict[int, Bumps], pairs: Sequence[tuple[int, int]], by_row: bool) -> Floats:
    """Each pair's table of inner products, with NaN where they would be imprecise."""

    def own(k: int) -> Floats:
        line = bumps[k].products(bumps[k], by_row)
        return line if line[U_CENTRED] > _CANCELLED * line[RAW] else line * np.nan

    def table(pair: tuple[int, int]) -> list[Floats]:
        a, b = pair
        return [owns[a], owns[a] if a == b else bumps[a].products(bumps[b], by_row), owns[b]]

    each = in_order if len(pairs) > 3 else map
    with serial_blas:
        used = sorted({k for pair in pairs for k in pair})
        owns = dict(zip(used, each(own, used), strict=True))
        return np.array(list(each(table, pairs)))


def _without_gaps(places: Floats) -> Floats:
    """From 0, with each empty stretch cut down to a window, across which the kernel is zero."""
    nodes = np.floor(places)
    taken = np.unique(nodes)
    moved = np.append(0, np.minimum(np.diff(taken), host.WINDOW + 1).cumsum())
    return np.asarray(moved[np.searchsorted(taken, nodes)] + (places - nodes))
