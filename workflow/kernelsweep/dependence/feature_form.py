"""Linear kernels on arrays of any precision, which are read a piece at a time and never whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsweep.backends.cpu.multiply import product
from kernelsweep.backends.cpu.tiles import Geometry
from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import row_blocks
from kernelsweep.common.memory import fits
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.centring import U_CENTRED
from kernelsweep.features.moments import Features, Panel, inner_products, moments, pair_tables

_PANEL_COLUMNS = 256
_COLUMNS_AT_A_TIME = 2048
# Below this share of its terms, the feature form of an unbiased sum has lost five digits.
_CANCELLED = 1e-5
_SUBNORMAL = 1e-280  # A sum this small may be made of terms that have lost digits.
# Prices in multiply-adds: of an entry of a tile, of finishing a moment, of setting out at all.
_ENTRY, _MOMENT, _SETUP = 8, 500, 5e6


def stored_features(X: NDArray[Any]) -> Features:
    return Features(X.__getitem__, *X.shape)


class StreamedProducts(Geometry):
    """`Products` about a middle value. Its points are row numbers, and X stays where it is."""

    uses_blas = True

    def __init__(self, X: NDArray[Any]) -> None:
        self.columns = X.shape[1]
        self.points = np.arange(len(X), dtype=np.float64)
        self._X, self._centre = X, stored_features(X).centre
        self._spans = row_blocks(self.columns, _COLUMNS_AT_A_TIME)
        bands = in_order(self._lengths, row_blocks(len(X), 256))
        self._diagonal, self._along_centre = np.concatenate(list(bands), axis=1)

    def place(self, X: Floats) -> Floats:
        return X

    @np.errstate(over="ignore", invalid="ignore")
    def fill(self, points: Floats, left: int, right: int, out: Floats) -> None:
        corner, rows = out[: len(points), : right - left], points.astype(np.intp)
        on_diagonal = np.array_equal(points, self.points[left:right])
        for span in self._spans:
            own = self._read(slice(left, right), span)
            others = own if on_diagonal else self._read(rows, span)  # Halves BLAS's work.
            if span.start:
                corner += product(others, own.T)
            else:
                product(others, own.T, out)

    def diagonal(self) -> Floats:
        return np.asarray(self._diagonal)

    @np.errstate(over="ignore", invalid="ignore")
    def lift(self) -> Floats:
        return np.asarray(self._along_centre + np.einsum("j,j", self._centre, self._centre) / 2)

    def _read(self, rows: slice | NDArray[np.intp], span: slice) -> Floats:
        values: Floats = self._X[rows, span].astype(np.float64)
        values -= self._centre[span]
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def _lengths(self, rows: slice) -> Floats:
        total = np.zeros((2, rows.stop - rows.start))
        for span in self._spans:
            values = self._read(rows, span)
            total += np.einsum("ij,ij->i", values, values), values @ self._centre[span]
        return total


def feature_form_is_cheaper(rows: int, columns: Sequence[int], pairs: NDArray[np.intp]) -> bool:
    if rows * rows * (sum(columns) + _ENTRY * len(pairs)) < _SETUP:  # Too small to ponder.
        return False
    widths = np.array(columns, dtype=np.float64)
    used, distinct = widths[np.unique(pairs)], pairs[pairs[:, 0] != pairs[:, 1]]
    sums = np.square(used + 2).sum() / 2 + (widths[distinct] + 2).prod(axis=1).sum()
    gram = rows * rows / 2 * ((used + _ENTRY).sum() + 3 * len(pairs))
    return bool(_SETUP + (rows + _MOMENT) * sums < gram) and fits(64 * used.max() ** 2)


def feature_form(arrays: Sequence[NDArray[Any]], pairs: NDArray[np.intp]) -> Floats:
    """Each pair's inner products, (pairs, 3, 3), with NaN where they would be imprecise."""
    packs: list[list[int]] = []
    home, columns = np.zeros(len(arrays), dtype=np.intp), np.inf
    for k in np.unique(pairs):  # Narrow arrays share a panel, and so one matrix product.
        columns += arrays[k].shape[1]
        if columns > _PANEL_COLUMNS:
            packs.append([])
            columns = arrays[k].shape[1]
        packs[-1].append(k)
        home[k] = len(packs) - 1
    panels = [Panel([stored_features(arrays[k]) for k in pack]) for pack in packs]

    products = np.full((len(arrays), len(arrays), 3), np.nan)
    needed = {*map(tuple, home[pairs].tolist()), *((p, p) for p in range(len(packs)))}
    for p, q in needed:
        found, terms = inner_products(moments(panels[p], panels[q]), panels[p], panels[q])
        if p == q:
            own, terms = found[..., U_CENTRED].diagonal(), terms.diagonal()
            imprecise = np.flatnonzero((terms > 0) & (own < _CANCELLED * terms + _SUBNORMAL))
            found[imprecise, imprecise] = np.nan
        products[np.ix_(packs[p], packs[q])] = found
    return pair_tables(products, pairs)
