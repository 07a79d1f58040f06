import numpy as np
import pytest
from numpy.random import default_rng as R
from scipy import stats
from scipy.signal import lfilter

import kernelsweep as ks
import reference
from kernelsweep.dependence import exact

pytestmark = pytest.mark.every_device


def assert_near_reach(ends, scores, share):
    """The end that is nearer to 0 or 1 is the plain jackknife's, and the other lies beyond it."""
    *left, whole = scores
    reach = stats.t.ppf(0.95, len(left) - 1) * np.sqrt((len(left) - 1) * np.var(left))
    near, far = sorted([whole - ends[0], ends[1] - whole])
    assert near == pytest.approx(reach, rel=share) and far < 1.6 * near


@pytest.mark.parametrize("kind", ["plain", "ties", "offset"])
@pytest.mark.parametrize("kernel", [{"sigma": 2}, {"kernel": "linear"}, {"kernel": "distance"}])
def test_it_is_the_jackknife(kind, kernel):
    X, Y = reference.hard_data(kind, 45)
    K, L = (ks.kernel_matrix(side - side[0], **kernel) for side in (X, Y))
    kept = (np.ix_(*[np.arange(45) != k] * 2) for k in range(46))
    scores = [reference.scores(K[at], L[at])["cka_unbiased"] for at in kept]
    options = {"sigma_x": 2, "sigma_y": 2} if "sigma" in kernel else kernel
    assert_near_reach(ks.cka_interval(X, Y, level=0.9, **options), scores, 1e-7)


@pytest.mark.cpu_only
def test_it_counts_what_a_row_does_to_the_bandwidths():
    x, noise = R(0).normal(size=(2, 400))
    kept = (np.arange(400) != k for k in range(401))
    scores = [ks.cka(x[k], (4 * x + noise)[k], unbiased=True) for k in kept]
    assert_near_reach(ks.cka_interval(x, 4 * x + noise, level=0.9), scores, 0.15)


@pytest.mark.parametrize(
    ("n", "columns", "options"),
    [(3000, 1, {"gamma": 0.5}), (3000, 2, {"kernel": "linear"}), (10_000, 2, {"kernel": "poly"})],
)
@pytest.mark.cpu_only
def test_every_route_gives_the_interval_of_the_walk(n, columns, options, monkeypatch):
    X, Y = reference.hard_data("plain", n, columns)
    with monkeypatch.context() as patch:
        patch.setattr(exact, "_walked", lambda *_: pytest.fail("it walked"))
        found = ks.cka_interval(X, Y, **options)
    assert ks.cka_interval(X, Y, approximation="nystrom", **options) == pytest.approx(
        found, abs=1e-6
    )
    monkeypatch.setattr(exact, "_FORMS", ())
    monkeypatch.setattr(exact, "_linear_form", lambda *_: None)
    assert found == pytest.approx(ks.cka_interval(X, Y, **options), abs=1e-9)


def plain(rng, n):
    x, noise = rng.normal(size=(2, n))
    return x, x + noise, {}


def serial(rng, n):
    x, noise = lfilter([0.19**0.5], [1, -0.9], rng.normal(size=(2, n + 50)))[:, 50:]
    return x, x + noise, {}


def repeated(rng, n):
    x, noise = np.repeat(rng.normal(size=(2, n // 6)), 6, axis=1)
    return x, x + noise, {"groups": np.arange(n) // 6}


@pytest.mark.parametrize(("draw", "n"), [(plain, 50), (plain, 300), (serial, 600), (repeated, 300)])
@pytest.mark.cpu_only
def test_it_covers_the_true_score(draw, n):
    truth = ks.cka(*plain(R(0), 200_000)[:2], unbiased=True)
    draws = (draw(R(seed), n) for seed in range(150))
    low, high = np.transpose([ks.cka_interval(x, y, **more) for x, y, more in draws])
    assert 0.88 <= np.mean((low <= truth) & (truth <= high)) <= 0.995


def test_a_matrix_in_pieces_has_each_pair_s_interval(monkeypatch):
    layers = {k: R(0).normal(size=(60, 3)) + R(k).normal(size=(60, 3)) for k in range(1, 5)}
    expected = [
        [ks.cka_interval(a, b, kernel="linear") for b in layers.values()] for a in layers.values()
    ]
    for most in 1 << 24, 500:
        monkeypatch.setattr("kernelsweep.dependence.inference.intervals._MOST_VALUES", most)
        ends = ks.cka_matrix(layers, interval=True).attrs
        assert np.dstack([ends["low"], ends["high"]]) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (range(4), {}, "at least 5 rows"),
        (np.ones(9), {}, "X is constant"),
        (range(9), {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(ValueError, match=message):
        ks.cka_interval(x, R(0).normal(size=len(x)), **options)


def test_the_last_bits_of_tied_distances_do_not_move_it():
    X, Y = (side.round(1) for side in reference.hard_data("plain", 150, 1))
    assert ks.cka_interval(X * 3 + 0.7, Y) == pytest.approx(ks.cka_interval(X, Y), abs=1e-9)
