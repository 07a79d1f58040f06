import numpy as np
import pytest
from scipy import stats

from kernelsweep.data import generators

SIZE = {"samples": 100_000, "dimensions": 2, "trial": 1, "seed": 0}


def sampled_information(draw, distribution, matrix):
    """The mean log ratio of the joint density to the product of the marginals."""
    joint = distribution(matrix).logpdf(np.hstack([draw.X, draw.Y]))
    x, y = distribution(matrix[:2, :2]).logpdf(draw.X), distribution(matrix[2:, 2:]).logpdf(draw.Y)
    return np.mean(joint - x - y)


@pytest.mark.parametrize("std", [1, 6, 11])
def test_gaussian_information_matches_the_sample(std):
    draw = generators.gaussian(std=std, **SIZE)
    covariance = np.cov(draw.X, draw.Y, rowvar=False)
    np.testing.assert_allclose(covariance.diagonal(), 1, atol=0.02)
    sampled = sampled_information(draw, lambda c: stats.multivariate_normal(cov=c), covariance)
    assert draw.mutual_information == pytest.approx(sampled, abs=0.01)


@pytest.mark.parametrize("nu", [1, 2, 7])
def test_student_t_information_matches_the_sample(nu):
    draw = generators.student_t(nu=nu, **SIZE)
    shape = generators._mixing(2, 1, 0) + 10 * np.eye(4)
    sampled = sampled_information(draw, lambda s: stats.multivariate_t(shape=s, df=nu), shape)
    assert draw.mutual_information == pytest.approx(sampled, abs=0.01)


def test_rings():
    draw = generators.rings(samples=200, noise=0.01, seed=0)
    assert draw.labels.tolist() == [0] * 100 + [1] * 100
    np.testing.assert_allclose(np.hypot(*draw.X.T), 1 - draw.labels, atol=0.05)


def test_a_stratified_sample_of_sorted_labels_has_every_class():
    labels = np.repeat(np.arange(10), 500)
    rows = generators.stratified_rows(labels, 1000, seed=0)
    assert len(set(rows)) == 1000
    assert np.bincount(labels[rows]).tolist() == [100] * 10
