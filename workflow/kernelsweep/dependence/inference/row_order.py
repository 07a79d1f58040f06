"""What the order of the rows means for a pair: nothing, a sorting, a series, cycles or a trend."""

from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, is_graded
from kernelsweep.common.blocks import some_columns
from kernelsweep.common.lazy import lazy
from kernelsweep.common.sorting import FEW_CLASSES, cycles, is_in_classes, is_sorted
from kernelsweep.dependence.confounders import Confounders
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.memory_of_rows import Traces, inflation, lag_one
from kernelsweep.dependence.inference.trends import follows, is_trend, shared_steps
from kernelsweep.dependence.question import Question
from kernelsweep.kernels.resolver import Operand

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


class _History:
    """One variable down the rows. Most pairs need none of this, so each part waits to be asked."""

    def __init__(
        self, operand: Operand, original: Rows, aside: Grouping | Confounders | None
    ) -> None:
        self.name, self._operand, self._original, self._aside = (
            operand.name,
            operand,
            original,
            aside,
        )
        self._columns = some_columns(original, 64).T if operand.kernel.reads == "numbers" else ()

    @lazy
    def traces(self) -> Traces:
        return Traces(
            self._operand, self._aside.fitted if self._aside else lambda X: X.mean(axis=0)
        )

    @lazy
    def cycles(self) -> Grouping | None:
        found = (each for each in map(cycles, self._columns) if each is not None)
        return next(map(Grouping, found), None)

    @lazy
    def keys(self) -> list[Grouping | Floats]:
        """The ways in which the table may be sorted by this variable."""
        data, keys = self._original, list[Grouping | Floats]()
        if self._operand.kernel.reads == "labels" or not is_graded(data).any():
            codes = data @ np.arange(1.0, data.shape[1] + 1) ** 0.5
            keys += [Grouping(codes)] if is_in_classes(codes, np.inf) else []
        for column in self._columns:
            in_order = is_sorted(column, tested=True)
            if is_in_classes(column, np.inf if in_order else FEW_CLASSES):
                keys.append(Grouping(column))
            if in_order:
                keys.append(column.astype(float))
        return keys


class RowOrder:
    """Of one question's pairs, which are given as places among its grid's operands."""

    def __init__(self, question: Question, aside: Grouping | Confounders | None) -> None:
        self._question, self._aside = question, aside
        both = zip(question.grid.operands, question.originals, strict=True)
        self._variables = [_History(operand, original, aside) for operand, original in both]
        self._typical: dict[Grouping, bool] = {}

    def reading(self, a: int, b: int, *, declared_series: bool = False) -> Reading:
        pair = self._variables[a], self._variables[b]
        if not (worst := self._worst(*pair)):
            return Reading("independent")
        (x, y), (i, j), factor = (each.traces for each in pair), *worst
        series, doubt = (x.series[i], y.series[j]), ""
        for variable in () if declared_series or self._aside else pair:
            if runs := variable.cycles:
                if runs.are_many:  # A shift by whole cycles would change nothing.
                    return Reading("cycles", variable.name, factor, runs)
                doubt = variable.name
        own_keys = [(each.name, key, each) for each in pair for key in each.keys]
        for name, key, holder in () if declared_series else (*own_keys, *self._table_keys):
            doubt = doubt or name
            if isinstance(key, Grouping):
                if (holder and self._is_typical(holder, key)) or _explain(key, series, factor):
                    return Reading("sorted", name)
            elif follows(key, x.behind(i)) and follows(key, y.behind(j)):
                return Reading("sorted", name)
        for columns in () if self._aside else product(x.most_orderly(), y.most_orderly()):
            if steps := shared_steps(*columns):
                # Subjects have steps too, but more of them, so what is left is still serial.
                are_all = min(_lags_within(steps, columns)) < _SERIAL_IN_HIDDEN
                if are_all and not declared_series and _explain(steps, series, factor):
                    return Reading("sorted", _HIDDEN)
                return Reading("series", doubt or _HIDDEN, factor)
        groups = self._aside if isinstance(self._aside, Grouping) else None
        both = all(is_trend(each, groups) for each in series)
        return Reading("trend" if both else "series", doubt, factor)

    @lazy
    def _is_orderly(self) -> bool:
        """Whether the table shows more order than its many columns would by chance."""
        if len(self._question.originals[0]) < _FEWEST_ROWS:
            return False
        height = len(self._question.grid.xs)
        sides = filter(None, (self._variables[:height], self._variables[height:]))
        return len(self._variables) == 2 or all(
            any(each.traces.chance.min() * len(side) < _CHANCE for each in side)
            for side in sorted(sides, key=len)
        )

    def _worst(self, a: _History, b: _History) -> tuple[tuple[int, int], float] | None:
        """The two series that would harm a plain test most, if they would."""
        if not self._is_orderly or any(each.traces.chance.min() >= 3 * _CHANCE for each in (b, a)):
            return None
        x, y = a.traces, b.traces
        factors, shared = inflation(x, y)
        # Two unrelated sides seldom both look orderly by chance. Two copies of one do.
        gate = np.where(np.minimum.outer(x.chance, y.chance) < 1e-6, 3 * _CHANCE, _CHANCE)
        clear = np.maximum.outer(x.chance, y.chance) < gate * (1.02 - shared) ** 2 + 0.001
        i, j = np.unravel_index(np.where(clear, factors, 0).argmax(), factors.shape)
        harmful = clear[i, j] and factors[i, j] > _HARMFUL
        return ((int(i), int(j)), float(factors[i, j])) if harmful else None

    @lazy
    def _table_keys(self) -> list[tuple[str, Grouping | Floats, None]]:
        aside = self._aside
        return [
            (name, Grouping(values) if is_in_classes(values) else values, None)
            for name, values in self._question.structure.keys.items()
            if not isinstance(aside, Grouping) or aside.varying(values[:, None]).any()
        ]

    def _is_typical(self, holder: _History, classes: Grouping) -> bool:
        """Whether a variable's classes explain the order of most others. That speaks for all."""
        if classes not in self._typical:
            others = [each for each in self._variables if each is not holder]
            series = [each.traces.series[0] for each in others[:: 1 + len(others) // 100]]
            lag = np.quantile(_lags_within(classes, series), 0.9)
            self._typical[classes] = len(others) > 1 and bool(lag < _SERIAL_IN_CLASSES)
        return self._typical[classes]


def _explain(classes: Grouping, series: tuple[Floats, Floats], factor: float) -> bool:
    """Whether they leave both series mild, and account for most of the harm."""
    lags = _lags_within(classes, series)
    return max(lags) < _SERIAL_IN_CLASSES and 2 * lags[0] * lags[1] < (factor - 1) / 4


def _lags_within(classes: Grouping, series: Sequence[Floats]) -> list[float]:
    columns = np.array(series).T
    return list(map(lag_one, (columns - classes.fitted(columns)).T))
