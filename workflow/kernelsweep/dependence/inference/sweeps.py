"""The kernel pairs that a test by features compares, under the null that its design calls for."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.common.threads import in_order
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.banks import MOST_FEATURES, Bank, View, bank_of, is_swept
from kernelsweep.dependence.inference.design import Design
from kernelsweep.dependence.inference.feature_centring import centring
from kernelsweep.dependence.inference.nulls import Flips, Null, Permutations, Shifts, Strata
from kernelsweep.dependence.inference.one_kernel import permuted_statistics, unit_kernel
from kernelsweep.dependence.inference.pooling import KernelPairs, sweep_of
from kernelsweep.dependence.inference.shuffles import TIED
from kernelsweep.kernels.resolver import Operand

# Features cannot hold the kernel of so many columns, so the exact one joins the pool while it can.
_WIDE, _MOST_EXACT_ROWS = 64, 3000
_FEW_ROWS = 6000
_KEPT_ROWS = 1 << 20  # Over all the banks that are kept for the next pair: about 250 MB.


class Sweeper:
    """Pairs share their nulls and their banks."""

    def __init__(self, operands: Sequence[Operand], sweep: bool, draws: int, seed: int) -> None:
        self._operands, self._sweep, self._rows = operands, sweep, len(operands[0].data)
        self._null = cache(partial(_null_of, self._rows, draws, seed))
        self._new_bank = partial(_bank_of, operands, sweep)
        self._bank = lru_cache(_KEPT_ROWS // self._rows // 2 * 2)(self._new_bank)

    def sweeps(self, xs: tuple[int, ...], y: int, design: Design) -> Iterator[KernelPairs]:
        """Of one X, or of several lone columns. The first starts with the pair's own kernels."""
        # Designs that differ only in their words are one to the caches.
        kind = design._replace(why="", of="", doubt="", may_be_sorted=False, narrowest=0.0)
        null, pair = self._null(kind), (self._operands[xs[0]], self._operands[y])
        if isinstance(null, Permutations | Shifts) and design.null != "between":
            kind = Design("permutations", "")
            is_wide = max(operand.data.shape[1] for operand in pair) > _WIDE
            if is_wide and MOST_FEATURES < self._rows <= _MOST_EXACT_ROWS:
                yield _exact_pair(pair, null)
        swept = [operand.data.shape[1] for operand in pair if self._sweep and is_swept(operand)]
        views: list[View] = (
            ["values", "ranks"] if 0 < max(swept, default=0) <= MOST_FEATURES else ["values"]
        )
        of_xs = self._bank if len(xs) == 1 else self._new_bank
        # A bank of several columns starts with an eigenproblem, which threads cannot share.
        by_side = min(operand.data.shape[1] for operand in pair) > 1 and self._rows <= _FEW_ROWS
        for view in views:
            banks = partial(of_xs, xs, view, kind), partial(self._bank, (y,), view, kind)
            on_x, on_y = (in_order if by_side and view == "values" else map)(operator.call, banks)
            yield sweep_of(view, on_x, on_y, null, design.narrowest)


def _bank_of(
    operands: Sequence[Operand], sweep: bool, places: tuple[int, ...], view: View, design: Design
) -> Bank:
    own = [operands[k] for k in places]
    return bank_of(own, view, sweep, centring(design, own))


def _null_of(rows: int, draws: int, seed: int, design: Design) -> Null:
    match design.null:
        case "shifts":
            return Shifts(rows, draws, seed)
        case "flips":
            return Flips(design.units or Grouping.stretches(rows, rows), seed, design.are_stretches)
        case "between" if design.units:
            return Permutations(len(design.units), seed)
    if isinstance(design.aside, Grouping):
        return Strata(design.aside, seed)
    return Permutations(rows, seed)


def _exact_pair(pair: tuple[Operand, Operand], null: Permutations | Shifts) -> KernelPairs:
    (x, y), n = map(unit_kernel, pair), len(pair[0].data)

    @cache
    def statistics(draws: range) -> Floats:
        [(_, _, values)] = permuted_statistics([x], [y], np.ones((1, 1), bool), null, draws)
        return values.reshape(-1, 1, 1, 1)

    centre, deviation = np.zeros((1, 1, 1)), np.full((1, 1, 1), (2 / (n * (n - 3))) ** 0.5)
    if isinstance(null, Shifts):
        every = statistics(null.draws)
        centre, deviation = every.mean(axis=0), every.std(axis=0).clip(TIED)
    return KernelPairs("values", ((1,), (1,)), statistics, centre, deviation, deviation)
