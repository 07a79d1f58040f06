import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernelsweep as ks
import reference
from kernelsweep.backends.cpu import summing
from kernelsweep.dependence.exact import walk_over
from kernelsweep.dependence.route import Grid, inner_products
from kernelsweep.kernels.catalogue import KERNELS, Rbf
from kernelsweep.kernels.resolver import Operand
from kernelsweep.kernels.rules import RULES

datasets = st.builds(
    reference.hard_data,
    st.sampled_from(["plain", "heavy tails", "ties", "near copies"]),
    st.integers(20, 300),
    st.sampled_from([1, 2, 7, 129]),
    st.integers(0, 1000),
)
options = st.builds(
    lambda rule, per_dimension: {"sigma_x": rule, "sigma_y": rule, "per_dimension": per_dimension},
    st.sampled_from(RULES),
    st.booleans(),
)

pytestmark = pytest.mark.every_device


@given(datasets, options)
def test_symmetry_and_bounds(data, options):
    X, Y = data
    assert ks.cka(X, Y, **options) == pytest.approx(ks.cka(Y, X, **options), abs=1e-12)
    assert ks.cka(X, X, **options) == pytest.approx(1, abs=1e-12)
    assert 0 <= ks.cka(X, Y, **options) <= 1
    assert 0 < ks.ka(X, Y, **options) <= 1
    assert 0 <= ks.hsic(X, Y, **options) < 1


@given(datasets, options, st.integers(-180, 180), st.floats(-100, 100))
def test_units_do_not_matter(data, options, power, shift):
    X, Y = data
    moved = (X + shift) * 10.0**power
    assert ks.cka(moved, Y, **options) == pytest.approx(ks.cka(X, Y, **options), abs=1e-9)


@given(datasets, st.integers(0, 1000))
def test_row_order_does_not_matter(data, seed):
    X, Y = data
    order = np.random.default_rng(seed).permutation(len(X))
    shuffled = ks.cka(X[order], Y[order], unbiased=True)
    assert shuffled == pytest.approx(ks.cka(X, Y, unbiased=True), abs=1e-11)


def pair(X, Y, on_x, on_y):
    return Grid([Operand("X", X, on_x)], [Operand("Y", Y, on_y)])


@given(datasets, st.sampled_from([32, 64, 96]))
def test_tile_size_does_not_matter(data, tile_size):
    expected = inner_products([pair(*data, Rbf(3.0), Rbf(3.0))])[0].values
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summing, "_largest_tile", lambda *_: tile_size)
        found = inner_products([pair(*data, Rbf(3.0), Rbf(3.0))])[0].values
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("d", [3, 140])
def test_thread_count_changes_no_bit(d, monkeypatch):
    X, Y = reference.hard_data("heavy tails", 1900, d)
    found = set()
    for threads in "123":
        monkeypatch.setenv("KERNELSWEEP_THREADS", threads)
        found.add((ks.cka(X, Y, unbiased=True), ks.hsic(X, Y, percent=30)))
    assert len(found) == 1


def test_a_sweep_equals_its_members_to_the_bit():
    X, Y = reference.hard_data("heavy tails", 300)
    on_x = [Rbf(sigma=0.1), Rbf(sigma=9.0), Rbf(sigma=np.array([1.0, 2, 3]))]
    on_y = [Rbf(sigma=2.0), Rbf(gamma=3.0), KERNELS["poly"](), KERNELS["linear"]()]
    grids = [pair(X, Y, x, y) for x in on_x for y in on_y] * 2
    alone = [inner_products([grid])[0].values for grid in grids]
    np.testing.assert_array_equal([each.values for each in inner_products(grids)], alone)


def test_shards_add_up():
    [x], [y], *_ = pair(*reference.hard_data("plain", 1000), Rbf(1.0), Rbf(2.0))
    walk, _ = walk_over([[x, y]], [(0, 1)])
    row_sums, totals = zip(*(walk.sums(shard, 7) for shard in range(7)), strict=True)
    np.testing.assert_allclose(walk.products((sum(row_sums), sum(totals))), walk.products(), 1e-12)
