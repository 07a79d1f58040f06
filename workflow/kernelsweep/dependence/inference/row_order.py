"""What the order of the rows means for a pair: nothing, a sorting, a series, cycles or a trend."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, is_graded
from kernelsweep.common.blocks import spaced
from kernelsweep.common.sorting import cycles, is_in_classes, is_sorted
from kernelsweep.dependence.confounders import Confounders
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.memory_of_rows import Traces, inflation, lag_one
from kernelsweep.dependence.inference.trends import follows, is_trend, shared_steps
from kernelsweep.dependence.question import Question

_FEWEST_ROWS = 10  # Fewer cannot show what they are.
_HARMFUL = 1.15  # Bartlett's factor.
_SERIAL_IN_CLASSES = 0.45  # Batches leave most real classes with some lag-1 correlation.
_SERIAL_IN_HIDDEN = 0.22
_CHANCE = 0.1
_HIDDEN = "a class that is not among their columns"


class Reading(NamedTuple):
    kind: Literal["independent", "sorted", "series", "cycles", "trend"]
    key: str = ""  # What the rows are sorted by; for a series, what they might be sorted by.
    factor: float = 1.0  # By which the order inflates the variance of a correlation.
    cycles: Grouping | None = None  # Through which `key` runs again and again.


class RowOrder:
    """Of one question's pairs, which are given as places among its grid's operands."""

    def __init__(self, question: Question, aside: Grouping | Confounders | None) -> None:
        self._question, self._aside = question, aside
        self._operands = question.grid.operands
        self._traces: Callable[[int], Traces] = cache(
            lambda k: Traces(self._operands[k], self._centred)
        )
        self._own_keys = cache(lambda k: list(self._keys_in(k)))
        self._cycles = cache(self._cycles_in)
        self._batched = cache(self._is_batched)

    def reading(self, a: int, b: int, *, declared_series: bool = False) -> Reading:
        if not (worst := self._worst(a, b)):
            return Reading("independent")
        x, y, (i, j), factor = self._traces(a), self._traces(b), *worst
        series, doubt = (x.series[i], y.series[j]), ""
        for k in () if declared_series or self._aside else (a, b):
            if runs := self._cycles(k):
                if runs.are_many:  # A shift by whole cycles would change nothing.
                    return Reading("cycles", self._operands[k].name, factor, runs)
                doubt = self._operands[k].name
        for name, key, holder in () if declared_series else self._keys(a, b):
            doubt = doubt or name
            if isinstance(key, Grouping):
                if self._classes_explain(key, series, factor, holder):
                    return Reading("sorted", name)
            elif follows(key, x.behind(i)) and follows(key, y.behind(j)):
                return Reading("sorted", name)
        for pair in () if self._aside else product(x.most_orderly(), y.most_orderly()):
            if steps := shared_steps(*pair):
                # Subjects have steps too, but more of them, so what is left is still serial.
                is_all = min(_lags_within(steps, pair)) < _SERIAL_IN_HIDDEN
                if (
                    is_all
                    and not declared_series
                    and self._classes_explain(steps, series, factor, None)
                ):
                    return Reading("sorted", _HIDDEN)
                return Reading("series", doubt or _HIDDEN, factor)
        groups = self._aside if isinstance(self._aside, Grouping) else None
        both = all(is_trend(each, groups) for each in series)
        return Reading("trend" if both else "series", doubt, factor)

    @cached_property
    def _is_orderly(self) -> bool:
        """Whether the table shows more order than its many columns would by chance."""
        grid, count = self._question.grid, len(self._operands)
        if len(self._operands[0].data) < _FEWEST_ROWS:
            return False
        sides = [range(len(grid.xs)), range(len(grid.xs), count)] if grid.ys else [range(count)]
        return count == 2 or all(
            any(self._traces(k).chance.min() * len(side) < _CHANCE for k in side)
            for side in sorted(sides, key=len)
        )

    def _worst(self, a: int, b: int) -> tuple[tuple[int, int], float] | None:
        """The two series that would harm a plain test most, if they would."""
        if not self._is_orderly or any(self._traces(k).chance.min() >= 3 * _CHANCE for k in (b, a)):
            return None
        x, y = self._traces(a), self._traces(b)
        factors, shared = inflation(x, y)
        # Two unrelated sides seldom both look orderly by chance. Two copies of one do.
        gate = np.where(np.minimum.outer(x.chance, y.chance) < 1e-6, 3 * _CHANCE, _CHANCE)
        clear = np.maximum.outer(x.chance, y.chance) < gate * (1.02 - shared) ** 2 + 0.001
        i, j = np.unravel_index(np.where(clear, factors, 0).argmax(), factors.shape)
        harmful = clear[i, j] and factors[i, j] > _HARMFUL
        return ((int(i), int(j)), float(factors[i, j])) if harmful else None

    def _keys(self, a: int, b: int) -> Iterator[tuple[str, Grouping | Floats, int | None]]:
        """What the table may be sorted by, and which of the pair holds that."""
        for k in a, b:
            yield from ((self._operands[k].name, key, k) for key in self._own_keys(k))
        yield from self._table_keys

    @cached_property
    def _table_keys(self) -> list[tuple[str, Grouping | Floats, None]]:
        aside = self._aside
        return [
            (name, Grouping(values) if is_in_classes(values) else values, None)
            for name, values in self._question.structure.keys.items()
            if not isinstance(aside, Grouping) or aside.varying(values[:, None]).any()
        ]

    def _keys_in(self, k: int) -> Iterator[Grouping | Floats]:
        data = self._question.originals[k]
        if self._operands[k].kernel.reads == "labels" or not is_graded(data).any():
            codes = data @ np.arange(1.0, data.shape[1] + 1) ** 0.5
            if is_in_classes(codes, np.inf):
                yield Grouping(codes)
        for column in spaced(data.T, 64) if self._operands[k].kernel.reads == "numbers" else ():
            in_order = is_sorted(column, tested=True)
            if is_in_classes(column, np.inf) if in_order else is_in_classes(column):
                yield Grouping(column)
            if in_order:
                yield column.astype(float)

    def _cycles_in(self, k: int) -> Grouping | None:
        columns = (
            spaced(self._question.originals[k].T, 64)
            if self._operands[k].kernel.reads == "numbers"
            else ()
        )
        return next((Grouping(found) for found in map(cycles, columns) if found is not None), None)

    def _classes_explain(
        self,
        classes: Grouping,
        series: tuple[Floats, Floats],
        factor: float,
        holder: int | None,
    ) -> bool:
        if holder is not None and len(self._operands) > 2 and self._batched(holder, classes):
            return True
        lags = _lags_within(classes, series)
        return max(lags) < _SERIAL_IN_CLASSES and 2 * lags[0] * lags[1] < (factor - 1) / 4

    def _is_batched(self, holder: int, classes: Grouping) -> bool:
        """Whether the classes explain the order of the typical column. That speaks for them all."""
        others = spaced(np.delete(np.arange(len(self._operands)), holder), 101).tolist()
        lags = _lags_within(classes, [self._traces(k).series[0] for k in others])
        return bool(np.quantile(lags, 0.9) < _SERIAL_IN_CLASSES)

    def _centred(self, series: Floats) -> Rows:
        return series - (self._aside.fitted(series) if self._aside else series.mean(axis=0))


def _lags_within(classes: Grouping, series: Sequence[Floats]) -> list[float]:
    columns = np.array(series).T
    return list(map(lag_one, (columns - classes.fitted(columns)).T))
