"""Telling a trend from a series that returns, and both from a table that is merely sorted."""

from itertools import pairwise

import numpy as np

from kernelsweep.common.arrays import Floats
from kernelsweep.common.blocks import spaced
from kernelsweep.dependence.grouping import Grouping
from kernelsweep.dependence.inference.memory_of_rows import lag_one

_WAVES = 10
_MOSTLY_SLOW, _SOME_DRIFT, _CLEAR_DRIFT = 0.42, 0.1, 12
_UNIT_ROOT = 14  # Dickey and Fuller's statistic, which for a random walk is mostly below this.
_STRETCH, _MOST_STRETCHES = 12, 400
_MOST_STEPS, _STEPPED = 5, 0.4
_CLEAR_STEP, _BETTER = 18, 25  # Chi-squares: of one step, and of the steps against a curve.


def is_trend(series: Floats, groups: Grouping | None) -> bool:
    """Whether slow swings are much of it, a drift stands far above the rest, or it wanders."""
    parts = groups.members() if groups and not groups.are_many else [np.arange(len(series))]
    shares = sum(_wave_shares(series[rows]) for rows in parts if len(rows) > _WAVES)
    if not isinstance(shares, np.ndarray):
        shares = _wave_shares(series)
    drifts = shares[0] > max(_SOME_DRIFT, _CLEAR_DRIFT * shares[1:].mean())
    wanders = len(series) * (1 - lag_one(series)) < min(_UNIT_ROOT, len(series) / 10)
    return bool(shares[:2].sum() > _MOSTLY_SLOW or drifts or wanders)


def follows(key: Floats, values: Floats) -> bool:
    """Whether `values` are a smooth function of the sorted `key`, with independent noise or none.

    It fits a line, and a cubic, to each short stretch. They leave white noise with a lag-1
    correlation of −0.17 and −0.34, and a random walk with 0.25 and −0.14.
    """
    ties = np.diff(values)[np.diff(key) == 0]
    if np.count_nonzero(ties) >= 8 and ties.min() * ties.max() >= 0:  # Sorted by both.
        return True
    count = max(len(key) // _STRETCH, 1)
    rows = spaced(np.arange(count), _MOST_STRETCHES)[:, None] * (size := len(key) // count)
    xs, ys = (each[rows + np.arange(size)] - each[rows] for each in (key, values))
    xs, ys = (each / np.abs(each).max(axis=1, keepdims=True).clip(1e-300) for each in (xs, ys))

    def left(degree: int) -> Floats:
        powers = (xs - xs.mean(axis=1, keepdims=True))[..., None] ** np.arange(degree + 1)
        return np.asarray(ys - (powers @ (np.linalg.pinv(powers) @ ys[..., None]))[..., 0])

    def neighbours(rest: Floats) -> float:
        products = (rest[:, 1:] * rest[:, :-1]).sum(axis=1)
        return float(np.mean(products / (np.square(rest).sum(axis=1) + 1e-20)))

    line, rest = left(1), np.square(left(4)).sum(axis=1)
    if np.mean(rest < 1e-3 * np.square(line).sum(axis=1) + 1e-20) > 0.5:
        return True
    enough = len(rows) >= 16
    return neighbours(line) < max(0.05, 0.4 / len(rows) ** 0.5 - 0.15) or (
        enough and neighbours(left(3)) < -0.26
    )


def shared_steps(x: Floats, y: Floats) -> Grouping | None:
    """Classes that fit each series better than a slow curve, with an edge at which both jump."""
    n, both, edges = len(x), np.array([x, y]), [0, len(x)]
    while True:
        sizes = np.diff(edges)
        means = np.add.reduceat(both, edges[:-1], axis=1) / sizes
        left = (1 - np.square(means) @ sizes).clip(1e-12)
        gain, cut = max(_best_cut(both[:, top:bottom], top) for top, bottom in pairwise(edges))
        if n * gain < _CLEAR_STEP * left.mean() or len(sizes) > _MOST_STEPS:
            break
        edges = sorted([*edges, cut])
    smooth = np.array([1 - _wave_shares(each)[: len(sizes)].sum() for each in both])
    gains = n * np.log(smooth.clip(1e-12) / left)
    jumps = n * np.diff(means) ** 2 / left[:, None] / (1 / sizes[1:] + 1 / sizes[:-1])
    is_shared = (jumps.min(axis=0) > _CLEAR_STEP / 2).any()
    if is_shared and left.min() < 1 - _STEPPED and gains.min() > 0 and gains.sum() > _BETTER:
        return Grouping(np.repeat(np.arange(len(sizes)), sizes))
    return None


def _best_cut(both: Floats, top: int) -> tuple[float, int]:
    """What the best step explains, and where it is. It leaves at least 8 rows on each side."""
    n = both.shape[1]
    if not len(before := np.arange(8, n - 7)):
        return 0.0, top
    sums = np.cumsum(both - both.mean(axis=1, keepdims=True), axis=1)[:, before - 1]
    gains = np.square(sums).sum(axis=0) * n / (before * (n - before))
    return float(gains.max()), top + int(before[gains.argmax()])


def _wave_shares(series: Floats) -> Floats:
    """Its squared length along each of the slowest cosines."""
    phases = np.pi * (np.arange(len(series)) + 0.5) / len(series)
    sums = [np.cos(k * phases) @ series * (k < len(series)) for k in range(1, _WAVES + 1)]
    return np.asarray(np.square(sums) * 2 / len(series))
