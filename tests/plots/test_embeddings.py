import numpy as np
import pandas as pd
import pytest

from kernelsweep.analyses.embedding import embedding_3d, embedding_grid
from plots.drawn import assert_legible, legend, ordered, points, titles


def embedding(count=30, **columns):
    values = np.random.default_rng(0).normal(size=(count, 3))
    return pd.DataFrame(values, columns=["pc1", "pc2", "pc3"]).assign(**columns)


def single(table):
    return embedding_grid.draw(table, rows=[], columns=[])


def test_titles_leave_out_missing_settings_and_axes_give_the_variance():
    linear = embedding(kernel="linear", gamma=np.nan, ratio1=0.5, ratio2=0.25)
    table = pd.concat([linear, embedding(kernel="rbf", gamma=2.0)])
    figure = embedding_grid.draw(table, rows=[], columns=["kernel", "gamma"])
    assert titles(figure) == ["linear", "RBF, γ = 2"]
    assert [axes.get_ylabel() for axes in figure.axes] == ["PC 2 (25.0%)", "PC 2"]
    assert np.array_equal(points(figure.axes[0]), ordered(linear[["pc1", "pc2"]]))
    assert not figure.legends


def test_a_grid_leaves_absent_combinations_blank():
    settings = [(10, 0.5), (10, 8), ("exact", 8)]
    table = pd.concat(embedding(features=m, gamma=gamma) for m, gamma in settings)
    figure = embedding_grid.draw(table, rows=["features"], columns=["gamma"])
    assert titles(figure) == ["m = 10, γ = 0.5", "m = 10, γ = 8", "", "exact, γ = 8"]
    assert_legible(figure)


def test_a_long_row_wraps():
    table = pd.concat(embedding(gamma=gamma) for gamma in range(8))
    figure = embedding_grid.draw(table, rows=[], columns=["gamma"])
    assert len({axes.get_position().y0 for axes in figure.axes}) == 2


def test_one_component_is_drawn_against_the_row():
    table = embedding()[["pc1"]]
    (axes,) = single(table).axes
    assert np.array_equal(points(axes), np.c_[table.pc1, np.arange(1, 31)])


def test_numeric_looking_labels_are_in_natural_order():
    assert legend(single(embedding(4, label=["10", "2", "-1", "02.5"]))) == [
        "-1",
        "2",
        "02.5",
        "10",
    ]


def test_many_numbers_get_a_colour_bar():
    figure = single(embedding(300, label=np.arange(300).astype(str)))
    assert figure.axes[0].child_axes[0].get_ylim() == (0, 299)
    assert len(points(figure.axes[0])) == 300
    assert not figure.legends


def test_many_words_keep_the_commonest():
    figure = single(embedding(305, label=[f"w{i}" for i in range(300)] + ["common"] * 5))
    assert legend(figure) == ["common", *(f"w{i}" for i in range(9)), "other (291 classes)"]


def test_large_classes_take_turns_and_are_rasterised():
    (axes,) = single(embedding(60_000, label=np.repeat(np.arange(10), 6000))).axes
    assert len(points(axes)) == 60_000
    assert all(line.get_rasterized() for line in axes.lines)
    assert len({(line.get_color(), line.get_marker()) for line in axes.lines[-10:]}) == 10
    assert max(len(line.get_xdata()) for line in axes.lines) < 600


@pytest.mark.parametrize(("size", "labels"), [(1, 10), (1e-5, 100)])
def test_three_dimensions_fit_the_canvas(size, labels):
    table = embedding(100, label=np.arange(100) % labels, ratio3=0.031)
    table["pc3"] *= size
    figure = embedding_3d.draw(table, columns=[], title="Digits")
    (axes,) = figure.axes
    assert np.array_equal(points(axes), ordered(table[["pc1", "pc2", "pc3"]]))
    assert axes.get_zlabel() == "PC 3 (3.1%)"
    assert_legible(figure)
    for bar in axes.child_axes:
        assert axes.zaxis.label.get_window_extent().x1 < bar.bbox.x0
