import numpy as np
import pytest

from kernelsweep.analyses.dependence import null_distribution
from kernelsweep.plotting import histograms, jointplot, kernel_matrix, scatter
from plots.drawn import AWKWARD, LONG, assert_legible, cells, legend, ordered, points, titles

R = np.random.default_rng
COLUMNS = {
    "normal": R(0).normal(size=400),
    "cauchy": R(1).standard_cauchy(400),
    "shifted cauchy": 1e4 + R(1).standard_cauchy(400),
    "flag": np.arange(400) < 60,
    "constant": np.ones(400),
    "offset": 1e9 + R(2).normal(size=400),
    "tiny": 1e-20 * R(3).normal(size=400),
    "counts": R(4).poisson(4, 400),
}


def test_histograms_count_every_value_of_awkward_columns():
    figure = histograms.draw(COLUMNS)
    for axes, (name, values) in zip(figure.axes, COLUMNS.items(), strict=True):
        counts, edges, _ = axes.patches[0].get_data()
        assert axes.get_xlabel().startswith(name)
        assert counts.sum() == 400
        assert np.array_equal(counts, np.histogram(values * 1.0, edges)[0])
        if "cauchy" in name:
            assert counts.max() < 200
            assert "asinh" in axes.get_xlabel()
    whole_numbers = figure.axes[-1].patches[0].get_data().values
    assert np.array_equal(whole_numbers, np.bincount(COLUMNS["counts"]))
    assert_legible(figure)


def test_jointplot_shows_every_point_and_lines_up_its_margins():
    x, y = COLUMNS["cauchy"], COLUMNS["flag"]
    figure = jointplot.draw(x, y, x_name=LONG, y_name=AWKWARD, title=LONG)
    (axes,) = figure.axes
    top, side = axes.child_axes
    assert np.array_equal(points(axes), ordered(np.c_[x, y]))
    assert axes.get_ylabel() == AWKWARD
    assert (top.get_xlim(), side.get_ylim()) == (axes.get_xlim(), axes.get_ylim())
    assert set(side.patches[0].get_path().vertices[:, 0]) == {0, 60, 340}
    assert_legible(figure)


def test_jointplot_counts_ties_between_discrete_columns():
    figure = jointplot.draw(COLUMNS["flag"], COLUMNS["constant"], x_name="x", y_name="y")
    (bubbles,) = figure.axes[0].collections
    assert bubbles.get_offsets().tolist() == [[0, 1], [1, 1]]
    assert np.divide(*bubbles.get_sizes()) == pytest.approx(340 / 60)
    assert legend(figure) == ["60", "85", "340"]


@pytest.mark.parametrize(("stretch", "equal"), [(2, True), (50, False)])
def test_scatter_has_equal_aspect_only_for_comparable_ranges(stretch, equal):
    x, y = R(0).random((2, 50))
    (axes,) = scatter.draw(x, stretch * y, x_name="x", y_name="y").axes
    width, height = np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert np.isclose(width, height) == equal


def test_scatter_keeps_labels_as_text():
    labels = [AWKWARD, "b", None, "b"]
    figure = scatter.draw(range(4), range(4), x_name="x", y_name="y", labels=labels)
    assert legend(figure) == [AWKWARD, "b", "no label"]
    second = figure.legends[0].legend_handles[1].get_color()
    assert points(figure.axes[0], second).tolist() == [[1, 1], [3, 3]]
    assert_legible(figure)


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="equally long"):
        scatter.draw([1, 2], [1], x_name="x", y_name="y")
    with pytest.raises(ValueError, match="1 labels for 2 points"):
        scatter.draw([1, 2], [1, 2], x_name="x", y_name="y", labels=["a"])


def test_kernel_matrices_each_have_a_colour_bar():
    matrix = R(0).random((30, 30))
    figure = kernel_matrix.draw({AWKWARD: matrix, "flat": np.ones((3, 3))})
    assert titles(figure) == [AWKWARD, "flat"]
    assert np.array_equal(cells(figure.axes[0]), matrix)
    assert figure.axes[0].child_axes[0].get_ylim() == (matrix.min(), matrix.max())
    assert_legible(figure)


@pytest.mark.parametrize("null", [R(0).normal(0, 0.01, 999), np.zeros(999)])
def test_null_distribution_reaches_a_distant_observed_value(null):
    figure = null_distribution.draw(null, 2.5, pvalue=0.001, statistic_name="HSIC")
    (axes,) = figure.axes
    assert axes.patches[0].get_data().values.sum() == 999
    assert axes.lines[0].get_xdata()[0] == 2.5 < axes.get_xlim()[1]
    assert legend(figure)[1] == "Observed: 2.5\np = 0.001"
    assert_legible(figure)
