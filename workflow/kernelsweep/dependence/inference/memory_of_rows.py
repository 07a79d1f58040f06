"""How far a variable's rows resemble the rows before them."""

import math
from collections.abc import Callable

import numpy as np

from kernelsweep.common.arrays import Floats, Rows, ranks
from kernelsweep.common.blocks import some_columns
from kernelsweep.features.weighted import indicators
from kernelsweep.kernels.resolver import Operand

_MOST_COLUMNS, _MOST_VALUES, _MOST_LABELS = 64, 1 << 21, 16


class Traces:
    """A variable as a few series of mean 0 and length 1: each column's ranks, and their distance
    from the middle, which shows a changing spread. Labels have one series each."""

    def __init__(self, operand: Operand, fitted: Callable[[Floats], Rows]) -> None:
        n = len(operand.data)
        if operand.kernel.reads == "labels":
            self.columns = series = indicators(operand.data[:, 0], _MOST_LABELS).values.astype(
                float
            )
        else:
            self.columns = some_columns(operand.data, min(max(_MOST_VALUES // n, 2), _MOST_COLUMNS))
            shares = ranks(np.ascontiguousarray(self.columns.T)).T
            series = np.hstack([shares, np.abs(shares - 0.5)])
        series = series - fitted(series)
        lengths = np.sqrt(np.square(series).sum(axis=0))
        self.series = (series / np.where(lengths > 1e-9, lengths, np.inf)).T.copy()
        spectra = np.fft.rfft(self.series, 1 << math.ceil(math.log2(1.5 * n)))
        power = np.square(spectra.real) + np.square(spectra.imag)
        self.correlations = np.fft.irfft(power)[:, 1 : n // 2 + 1].copy()
        self.chance = self._chance(power)

    def most_orderly(self) -> Floats:
        """The ranks of a few columns."""
        return np.asarray(self.series[np.argsort(self.chance[: self.columns.shape[1]])[:3]])

    def behind(self, trace: int) -> Floats:
        """The column that this series comes from."""
        return self.columns[:, trace % self.columns.shape[1]].astype(float)

    def _chance(self, power: Floats) -> Floats:
        """For each series, about how often independent rows would look as orderly.

        It looks at neighbours, at slow swings, and at every single lag, as for a period.
        """
        n, lags = self.series.shape[1], self.correlations
        # Two rare values that happen to be near each other make a correlation by themselves.
        lone = np.square(self.series).max(axis=1)
        nearest = (np.abs(lags[:, 0] + 1 / n) - np.maximum(lone - 4 / n, 0)) * math.sqrt(n)
        any_lag = (np.abs(lags).max(axis=1) - 2 * lone) * math.sqrt(n)
        bands = 2 ** np.arange(1, max(int(math.log2(n / 4)), 1) + 1)
        steps = power.shape[1] - 1
        shares = np.cumsum(power, axis=1)[:, bands * steps // n] / steps
        # Wilson and Hilferty's cube root makes a chi-square all but normal.
        slow = (np.cbrt(shares * n / bands) - 1 + 2 / (9 * bands)) * np.sqrt(4.5 * bands)
        tests = 3 * _tail(nearest), 3 * len(bands) * _tail(slow.max(axis=1)), 3 * n * _tail(any_lag)
        spreads = np.arange(len(lags)) >= self.columns.shape[1]
        return np.asarray(np.min(tests, axis=0) * self.columns.shape[1] * np.where(spreads, 5, 1))


def inflation(x: Traces, y: Traces) -> tuple[Floats, Floats]:
    """For each two series, Bartlett's factor 1 + 2·Σ ρx(k)·ρy(k); and their squared correlation.

    Correlated series share their chance autocorrelations too, and that part is taken out.
    """
    shared = np.square(x.series @ y.series.T)
    return 1 + 2 * x.correlations @ y.correlations.T - 0.75 * shared, shared


def lag_one(series: Floats) -> float:
    length = series @ series
    return float(series[1:] @ series[:-1] / length) if length > 1e-18 else 0.0


def _tail(z: Floats) -> Floats:
    return np.array([math.erfc(value / math.sqrt(2)) / 2 for value in z.tolist()])
