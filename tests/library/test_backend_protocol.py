"""A second back end, in plain NumPy, gives the same answers: nothing goes around the protocol."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kernelsweep as ks
import reference
from kernelsweep.backends import formulas
from kernelsweep.backends.choice import active
from kernelsweep.backends.cpu import engine, placement
from kernelsweep.backends.protocol import ArrayLibrary, Backend

METRICS = {"SQUARED_DISTANCE": "sqeuclidean", "DISTANCE": "euclidean", "MANHATTAN": "cityblock"}


def evaluate(profile, base):
    kind, rate, constant, limit, shift = profile
    t = -rate * base * np.log(2)
    if kind == formulas.POWER:
        return (rate * base + constant) ** limit - shift
    if kind == formulas.DAMPED:
        return (1 + t + constant * t * t) * np.exp(-t) - shift
    return {formulas.EXPONENTIAL: np.exp(-np.abs(t)), formulas.IDENTITY: base}[kind] - shift


def residual(residuals, k):
    placed = residuals.placed[residuals.sources[k]]
    offsets = residuals.offsets[k, : placed.rows]
    matrix = evaluate(residuals.profiles[k], placed.bases) - offsets - offsets[:, None]
    return matrix * (1 - np.eye(placed.rows))


def unit(kernel):
    return (residual(kernel.residuals, 0) - kernel.means - kernel.means[:, None]) * kernel.scale


class Dense:
    """It holds whole matrices."""

    pace, library, put, fetch, empty = 1, np, *map(staticmethod, (np.asarray, np.asarray, np.empty))

    def place(self, X, geometry, *, centred, summed=False):
        def against(rows):
            metric = METRICS.get(geometry.base.name)
            return cdist(rows, X, metric) if metric else rows @ X.T

        rows, columns = X.shape
        return SimpleNamespace(
            rows=rows, columns=columns, unit=1.0, against=against, bases=against(X)
        )

    def pilot(self, placed, step, out):
        anchors = placed.bases[::step][: len(out) - 2]
        out[:, : placed.rows] = [*anchors, placed.bases.diagonal(), np.zeros(placed.rows)]

    def sums(self, residuals, pairs, shard, shards, pairs_by_row):
        all_ = [residual(residuals, k) for k in range(len(residuals.sources))]
        totals = [np.vdot(R, R) for R in all_] + [np.vdot(all_[a], all_[b]) for a, b in pairs]
        products = [all_[a] * all_[b] for a, b in pairs if pairs_by_row]
        return np.sum(all_ + products, axis=2), np.array(totals) / 2

    def permuted_sums(self, xs, ys, wanted, rounds):
        [K], [L], first = map(unit, xs), map(unit, ys), np.array([0])
        sums = [np.triu(K * L[np.ix_(o, o)], 1).sum() for orders in rounds() for o in orders]
        yield first, first, np.reshape(sums, (-1, 1, 1))

    def memory_to_permute(self, rows, pairs):
        return 32 * rows**2

    def block(self, placed, profile, rows):
        return evaluate(profile, placed.bases if rows is None else placed.against(rows))

    matrix = block

    def block_times(self, placed, profile, rows, weights):
        return self.block(placed, profile, rows) @ weights

    def diagonal(self, placed, profile):
        return evaluate(profile, placed.bases.diagonal())

    def multiplier(self, placed, profile, stored):
        K = evaluate(profile, placed.bases)
        return SimpleNamespace(fits=bool, width=1, store=lambda: K, times=lambda V: V @ K)

    def census(self, placed, low, high):
        bases = placed.bases[np.triu_indices(placed.rows, 1)]
        counts = [(bases < low).sum(), (bases <= low).sum(), (bases <= high).sum()]
        return counts, [bases[(low < bases) & (bases < high)]]

    def pair_distances(self, placed, pairs):
        return placed.bases[tuple(pairs.T)]

    def neighbours(self, placed, ks, rows=None):
        return np.sort(placed.bases if rows is None else placed.bases[rows], axis=1)[:, ks]

    rough_neighbours = neighbours

    def nearest_distinct(self, placed):
        return np.where(placed.bases > 0, placed.bases, np.inf).min(axis=1)


X, Y = reference.hard_data("plain", 700)
CALLS = {
    "median": lambda: ks.estimate_sigma(X),
    "neighbours": lambda: ks.estimate_sigma(X, percent=20),
    "matrix": lambda: ks.kernel_matrix(X, X[:5], kernel="laplacian"),
    "cka": lambda: ks.cka(X, Y, kernel="matern", kernel_y="poly", unbiased=True),
    "ka": lambda: ks.ka(X, Y),
    "test": lambda: ks.independence_test(X, Y, kernel="distance", permutations=9).null,
    "pooled test": lambda: ks.independence_test(X, Y, permutations=9).evidence.z,
    "interval": lambda: ks.cka_interval(X, Y),
    "embedding": lambda: ks.KernelPCA(2).fit(X).transform(X[:9] + 1),
    "nystrom": lambda: ks.cka(X, Y, approximation="nystrom", n_features=30),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_answer_is_the_same(call, monkeypatch):
    expected = call()
    monkeypatch.setattr(placement.Tiled, "__init__", lambda *_: pytest.fail("it used the CPU's"))
    token = active.set(Dense())
    try:
        np.testing.assert_allclose(call(), expected, rtol=1e-5, atol=1e-7)
    finally:
        active.reset(token)


def test_each_has_every_member():
    from kernelsweep.backends.gpu.card import Card

    members = {*dir(Backend), *Backend.__annotations__, *ArrayLibrary.__annotations__}
    members = {name for name in members if not name.startswith("_")}
    assert members == {name for name in vars(Dense) if not name.startswith("_")}
    assert members <= set(vars(engine)) & set(vars(Card))
