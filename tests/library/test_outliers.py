import numpy as np
import pytest
from numpy.random import default_rng as R
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from kernelsweep.common.arrays import column_moments
from kernelsweep.common.outliers import resistant_moments


def ordinary_tables():
    rng, n = R(0), 500
    skewed = (
        rng.exponential(size=n),
        rng.lognormal(size=n),
        rng.standard_t(3, n),
        rng.poisson(0.3, n),
    )
    sparse = rng.random(n) < 0.01, (rng.random(n) < 0.06) * rng.lognormal(size=n), np.ones(n)
    public = (load().data for load in (load_breast_cancer, load_diabetes, load_wine))
    return [np.column_stack([*skewed, *sparse]), rng.normal(size=(12, 200)), *public]


@pytest.mark.parametrize("X", ordinary_tables())
def test_ordinary_columns_keep_their_mean_and_deviation_to_the_bit(X):
    assert np.array_equal(resistant_moments(X), column_moments(X))


@pytest.mark.parametrize("outliers", [[-999], [30], [1e300], [-999] * 12, [1e4, -1e6, 500]])
@pytest.mark.parametrize("kind", ["normal", "uniform", "binary"])
def test_outliers_do_not_count(outliers, kind):
    column = R(0).integers(2, size=200) if kind == "binary" else getattr(R(0), kind)(size=200)
    found = resistant_moments(np.append(column, outliers)[:, None].astype(float))
    assert np.ravel(found) == pytest.approx([column.mean(), column.std()])
